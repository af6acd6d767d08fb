namespace LibGpu;

/// <summary>The native library and the machine that it runs on.</summary>
/// <remarks>The environment variable <c>GPU_LIBRARY</c> names a file to load in place of the package's own.</remarks>
public static unsafe class Gpu
{
    /// <summary>The native library's version.</summary>
    public static Version Version => Version.Parse(Copy.Text(gpu_version()));

    /// <summary>The CPU, and then each CUDA GPU. A machine without a driver simply has no GPUs.</summary>
    public static ImmutableArray<GpuDevice> GetDevices()
    {
        gpu_device_count(out int count).Check();
        return Copy.List(count, index => new GpuDevice(index));
    }

    /// <summary>Fails as writing to a path would, and changes nothing. Call it before long work.</summary>
    /// <exception cref="IOException">The path cannot be written.</exception>
    public static void CheckWritable(string path) => gpu_file_check_writable(Require.Text(path)).Check();
}

/// <summary>A device that a <see cref="GpuContext"/> can be opened on.</summary>
public sealed record GpuDevice
{
    internal unsafe GpuDevice(int index)
    {
        gpu_device_get_info(index, out var info, sizeof(gpu_device_info)).Check();
        Id = Copy.Text(info.id);
        Name = Copy.Text(info.name);
        Features = Copy.Text(info.features);
        Backend = info.backend;
        ProcessorCount = info.processors;
        MemoryBytes = info.memory;
    }

    /// <summary>What selects it: "cpu" or "cuda:N".</summary>
    public string Id { get; }

    /// <summary>The maker's name for it.</summary>
    public string Name { get; }

    /// <summary>Its SIMD level or compute capability, such as "avx2" or "sm_90".</summary>
    public string Features { get; }

    /// <summary>Its kind.</summary>
    public GpuBackend Backend { get; }

    /// <summary>Its cores or multiprocessors.</summary>
    public int ProcessorCount { get; }

    /// <summary>The size of its memory.</summary>
    public long MemoryBytes { get; }
}

/// <summary>How far a long call has come. It is reported on the calling thread, about fifty times a second.</summary>
/// <param name="Fraction">Of the work or time allowed, from 0 to 1. A call may finish before 1.</param>
/// <param name="Elapsed">Since the call began.</param>
/// <param name="Value">The engine's running figure, such as the best objective; null before there is one.</param>
public readonly record struct GpuProgress(double Fraction, TimeSpan Elapsed, double? Value);
