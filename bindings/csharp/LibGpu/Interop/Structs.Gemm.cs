namespace LibGpu.Interop;

// The structs of gpu/gemm.h.

internal struct gpu_gemm_options
{
    public long struct_size;
    public GemmAlgorithm algorithm;
    public GpuPrecision precision;
    public long streams;
}
