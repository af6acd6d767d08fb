namespace LibGpu.Interop;

// The functions of gpu/gemm.h.
internal static unsafe partial class Native
{
    [LibraryImport(Library)]
    public static partial byte* gpu_gemm_algorithm_name(GemmAlgorithm algorithm);

    [LibraryImport(Library)]
    public static partial Status gpu_gemm_options_init(out gpu_gemm_options options, long struct_size);

    [LibraryImport(Library)]
    public static partial Status gpu_sgemm(
        ContextHandle context, MatrixLayout layout, Transpose transpose_a, Transpose transpose_b, long m, long n,
        long k, float alpha, float* a, long lda, float* b, long ldb, float beta, float* c, long ldc,
        in gpu_gemm_options options);

    [LibraryImport(Library)]
    public static partial Status gpu_sgemm_strided_batched(
        ContextHandle context, MatrixLayout layout, Transpose transpose_a, Transpose transpose_b, long m, long n,
        long k, float alpha, float* a, long lda, long stride_a, float* b, long ldb, long stride_b, float beta, float* c,
        long ldc, long stride_c, long batches, in gpu_gemm_options options);
}
