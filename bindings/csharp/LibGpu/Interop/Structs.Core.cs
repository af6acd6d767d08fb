namespace LibGpu.Interop;

// The structs of gpu/core.h.

internal unsafe struct gpu_device_info
{
    public long struct_size;
    public fixed byte id[32];
    public fixed byte name[256];
    public fixed byte features[32];
    public GpuBackend backend;
    public int processors;
    public long memory;
}

internal unsafe struct gpu_context_options
{
    public long struct_size;
    public byte* device;
    public int threads;
    public int portable_kernels;
    public long memory_limit;
    public nint stream;
    public long adopt_stream;
}

internal unsafe struct gpu_context_info
{
    public long struct_size;
    public byte* device;
    public byte* device_name;
    public GpuBackend backend;
    public int threads;
    public nint stream;
    public long memory_in_use;
    public long memory_cached;
    public long memory_peak;
}

[StructLayout(LayoutKind.Sequential)] // The default, stated so that the compiler knows that C sets the fields.
internal struct gpu_progress
{
    public long struct_size;
    public double fraction;
    public double seconds;
    public double value;
}

internal unsafe struct gpu_array_info
{
    public long struct_size;
    public long rank;
    public long* shape;
    public float* values;
    public byte* warnings;
}
