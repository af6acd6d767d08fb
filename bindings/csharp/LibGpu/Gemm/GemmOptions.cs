namespace LibGpu;

/// <summary>The settings of a matrix product.</summary>
public sealed record GemmOptions
{
    /// <summary>The way to multiply.</summary>
    public GemmAlgorithm Algorithm { get; init; } = GemmAlgorithm.Auto;

    /// <summary>Only <see cref="GemmAlgorithm.Auto"/> and <see cref="GemmAlgorithm.Cublas"/> take TF32.</summary>
    public GpuPrecision Precision { get; init; }

    /// <summary>Host matrices are cut into this many panels, each copied on its own stream; null chooses.</summary>
    public int? Streams { get; init; }

    internal static unsafe gpu_gemm_options ToNative(GemmOptions? options)
    {
        gpu_gemm_options_init(out var native, sizeof(gpu_gemm_options)).Check();
        native.algorithm = options?.Algorithm ?? native.algorithm;
        native.precision = options?.Precision ?? native.precision;
        native.streams = options?.Streams ?? native.streams;
        return native;
    }
}
