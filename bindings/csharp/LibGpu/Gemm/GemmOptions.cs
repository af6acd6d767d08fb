using System.Diagnostics.CodeAnalysis;

namespace LibGpu;

/// <summary>How a matrix lies in memory.</summary>
public enum MatrixLayout
{
    /// <summary>Row after row, as in a .NET array.</summary>
    RowMajor = 101,

    /// <summary>Column after column, as in Fortran.</summary>
    ColumnMajor = 102,
}

/// <summary>A way to multiply matrices. All but <see cref="Auto"/> need a CUDA context.</summary>
public enum GemmAlgorithm
{
    /// <summary>cuBLAS, loaded on first use.</summary>
    Cublas = 0,

    /// <summary>A thread for each entry.</summary>
    Basic = 1,

    /// <summary>The same, with a warp's loads adjacent.</summary>
    GmemCoalesced = 2,

    /// <summary>Tiles in shared memory.</summary>
    SharedMem = 3,

    /// <summary>The same, with 4 by 4 entries for each thread.</summary>
    SharedMemMultiOutput = 4,

    /// <summary>The same, with host matrices copied in turn with the product.</summary>
    SharedMemMultiOutput1Stream = 5,

    /// <summary>The same, with the copies overlapping the product.</summary>
    SharedMemMultiOutputMultiStream = 6,

    /// <summary>Plain float32 at full speed.</summary>
    Tuned = 7,

    /// <summary>Float32 accuracy on Hopper's tensor cores.</summary>
    Split = 8,

    /// <summary>The fastest that keeps the precision; OpenBLAS on the CPU.</summary>
    Auto = 9,
}

/// <summary>How exact the factors of a product stay.</summary>
public enum GpuPrecision
{
    /// <summary>They keep float32 accuracy.</summary>
    [SuppressMessage("Naming", "CA1720", Justification = "It is the name of the format.")]
    Float32 = 0,

    /// <summary>They may be rounded to 11 bits.</summary>
    Tf32 = 1,
}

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
