using System.Numerics;

namespace LibGpu;

/// <summary>The matrix product, in float32, float64 and complex64.</summary>
/// <remarks>
/// Each matrix may be an array, a span or a <see cref="GpuBuffer{T}"/>, and none is copied on the way to the library.
/// With all three on the GPU, a call only queues the work. Otherwise it returns when C is complete, and host matrices
/// pass through the GPU in tiles. C must not overlap A or B.
/// </remarks>
public static unsafe partial class Gemm
{
    /// <summary>The product of two matrices, as a new one.</summary>
    public static float[,] Multiply(GpuContext context, float[,] a, float[,] b, GemmOptions? options = null) =>
        Product(a, b, (m, n, k, c) =>
            Multiply(context, m, n, k, Require.Elements(a), Require.Elements(b), Require.Elements(c), options));

    /// <summary>C = A B, where A is m by k and B is k by n, all row-major without gaps.</summary>
    public static void Multiply(
        GpuContext context, long m, long n, long k, ReadOnlyGpuSpan<float> a, ReadOnlyGpuSpan<float> b,
        GpuSpan<float> c, GemmOptions? options = null) =>
        Sgemm(
            context, MatrixLayout.RowMajor, false, false, m, n, k, 1, a, Math.Max(k, 1), b, Math.Max(n, 1), 0, c,
            Math.Max(n, 1), options);

    /// <summary>
    /// C = alpha op(A) op(B) + beta C, where op(A) is m by k and op(B) is k by n, with CBLAS's arguments. With beta 0,
    /// C is not read, and with alpha 0, neither are A and B.
    /// </summary>
    /// <exception cref="ArgumentException">A span is too short for the sizes, or C overlaps A or B.</exception>
    public static void Sgemm(
        GpuContext context, MatrixLayout layout, bool transposeA, bool transposeB, long m, long n, long k, float alpha,
        ReadOnlyGpuSpan<float> a, long lda, ReadOnlyGpuSpan<float> b, long ldb, float beta, GpuSpan<float> c, long ldc,
        GemmOptions? options = null) =>
        SgemmStridedBatched(
            context, layout, transposeA, transposeB, m, n, k, alpha, a, lda, 0, b, ldb, 0, beta, c, ldc, 0, 1, options);

    /// <summary>
    /// <see cref="Sgemm"/> for a batch of products, whose matrices lie a stride of floats apart. A stride of 0 shares A
    /// or B.
    /// </summary>
    /// <exception cref="ArgumentException">A span is too short for the sizes, or C overlaps A or B.</exception>
    public static void SgemmStridedBatched(
        GpuContext context, MatrixLayout layout, bool transposeA, bool transposeB, long m, long n, long k, float alpha,
        ReadOnlyGpuSpan<float> a, long lda, long strideA, ReadOnlyGpuSpan<float> b, long ldb, long strideB, float beta,
        GpuSpan<float> c, long ldc, long strideC, long batches, GemmOptions? options = null) =>
        Run(
            context, layout, Turn(transposeA), Turn(transposeB), m, n, k, alpha, a, lda, strideA, b, ldb, strideB, beta,
            c, ldc, strideC, batches, options);

    /// <summary>The product of two matrices, as a new one.</summary>
    public static double[,] Multiply(GpuContext context, double[,] a, double[,] b, GemmOptions? options = null) =>
        Product(a, b, (m, n, k, c) =>
            Multiply(context, m, n, k, Require.Elements(a), Require.Elements(b), Require.Elements(c), options));

    /// <summary>C = A B, where A is m by k and B is k by n, all row-major without gaps.</summary>
    public static void Multiply(
        GpuContext context, long m, long n, long k, ReadOnlyGpuSpan<double> a, ReadOnlyGpuSpan<double> b,
        GpuSpan<double> c, GemmOptions? options = null) =>
        Dgemm(
            context, MatrixLayout.RowMajor, false, false, m, n, k, 1, a, Math.Max(k, 1), b, Math.Max(n, 1), 0, c,
            Math.Max(n, 1), options);

    /// <summary>
    /// C = alpha op(A) op(B) + beta C, where op(A) is m by k and op(B) is k by n, with CBLAS's arguments. With beta 0,
    /// C is not read, and with alpha 0, neither are A and B.
    /// </summary>
    /// <exception cref="ArgumentException">A span is too short for the sizes, or C overlaps A or B.</exception>
    public static void Dgemm(
        GpuContext context, MatrixLayout layout, bool transposeA, bool transposeB, long m, long n, long k,
        double alpha, ReadOnlyGpuSpan<double> a, long lda, ReadOnlyGpuSpan<double> b, long ldb, double beta,
        GpuSpan<double> c, long ldc, GemmOptions? options = null) =>
        DgemmStridedBatched(
            context, layout, transposeA, transposeB, m, n, k, alpha, a, lda, 0, b, ldb, 0, beta, c, ldc, 0, 1, options);

    /// <summary>
    /// <see cref="Dgemm"/> for a batch of products, whose matrices lie a stride of doubles apart. A stride of 0 shares
    /// A or B.
    /// </summary>
    /// <exception cref="ArgumentException">A span is too short for the sizes, or C overlaps A or B.</exception>
    public static void DgemmStridedBatched(
        GpuContext context, MatrixLayout layout, bool transposeA, bool transposeB, long m, long n, long k,
        double alpha, ReadOnlyGpuSpan<double> a, long lda, long strideA, ReadOnlyGpuSpan<double> b, long ldb,
        long strideB, double beta, GpuSpan<double> c, long ldc, long strideC, long batches,
        GemmOptions? options = null) =>
        Run(
            context, layout, Turn(transposeA), Turn(transposeB), m, n, k, alpha, a, lda, strideA, b, ldb, strideB, beta,
            c, ldc, strideC, batches, options);

    /// <summary><see cref="Sgemm"/> in complex64, where a transposed factor may be conjugated too.</summary>
    /// <exception cref="ArgumentException">A span is too short for the sizes, or C overlaps A or B.</exception>
    public static void Cgemm(
        GpuContext context, MatrixLayout layout, MatrixTranspose transposeA, MatrixTranspose transposeB,
        long m, long n, long k,
        Complex alpha, ReadOnlyGpuSpan<Complex64> a, long lda, ReadOnlyGpuSpan<Complex64> b, long ldb, Complex beta,
        GpuSpan<Complex64> c, long ldc, GemmOptions? options = null) =>
        CgemmStridedBatched(
            context, layout, transposeA, transposeB, m, n, k, alpha, a, lda, 0, b, ldb, 0, beta, c, ldc, 0, 1, options);

    /// <summary>
    /// <see cref="Cgemm"/> for a batch of products, whose matrices lie a stride of complex values apart. A stride of 0
    /// shares A or B.
    /// </summary>
    /// <exception cref="ArgumentException">A span is too short for the sizes, or C overlaps A or B.</exception>
    public static void CgemmStridedBatched(
        GpuContext context, MatrixLayout layout, MatrixTranspose transposeA, MatrixTranspose transposeB,
        long m, long n, long k,
        Complex alpha, ReadOnlyGpuSpan<Complex64> a, long lda, long strideA, ReadOnlyGpuSpan<Complex64> b, long ldb,
        long strideB, Complex beta, GpuSpan<Complex64> c, long ldc, long strideC, long batches,
        GemmOptions? options = null) =>
        Run(
            context, layout, transposeA, transposeB, m, n, k, alpha, a, lda, strideA, b, ldb, strideB, beta, c, ldc,
            strideC, batches, options);

    /// <summary>
    /// Whether a batch of row-major products of <typeparamref name="T"/> is expected to need less of the GPU's time
    /// than it would with cuBLAS.
    /// </summary>
    public static bool BeatsCublas<T>(GpuContext context, long m, long n, long k, long batches = 1) where T : unmanaged
    {
        gpu_gemm_product product = Packed<T>(m, n, k);
        product.rank = product.indirect = 1;
        product.batches = &batches;
        using var call = Require.NotNull(context).Handle.Enter();
        gpu_gemm_beats_cublas(call.Context, product, out int faster).Check();
        return faster != 0;
    }

    /// <summary>An algorithm's name on the command line, such as "gmem_coalesced".</summary>
    public static string GetName(GemmAlgorithm algorithm) =>
        Copy.Text(gpu_gemm_algorithm_name(algorithm)) is { Length: > 0 } name
            ? name
            : throw new ArgumentOutOfRangeException(nameof(algorithm), algorithm, "It is no algorithm.");

    private static T[,] Product<T>(T[,] a, T[,] b, Action<int, int, int, T[,]> multiply)
    {
        (int m, int k, int n) = (Require.NotNull(a).GetLength(0), a.GetLength(1), Require.NotNull(b).GetLength(1));
        if (b.GetLength(0) != k)
            throw new ArgumentException($"a has {k} columns, but b has {b.GetLength(0)} rows.", nameof(b));
        var c = new T[m, n];
        multiply(m, n, k, c);
        return c;
    }

    private static MatrixTranspose Turn(bool transposed) => transposed ? MatrixTranspose.Yes : MatrixTranspose.No;

    /// <summary>One product of row-major matrices without gaps.</summary>
    private static gpu_gemm_product Packed<T>(long m, long n, long k)
    {
        gpu_gemm_product_init(out var product, sizeof(gpu_gemm_product)).Check();
        product.type = default(T) switch
        {
            float => GemmType.Float32,
            double => GemmType.Float64,
            Complex64 => GemmType.Complex64,
            _ => throw new ArgumentException($"A product is of float, double or Complex64, not {typeof(T).Name}."),
        };
        (product.m, product.n, product.k) = (m, n, k);
        (product.lda, product.ldb, product.ldc) = (Math.Max(k, 1), Math.Max(n, 1), Math.Max(n, 1));
        return product;
    }

    private static void Run<T>(
        GpuContext context, MatrixLayout layout, MatrixTranspose transposeA, MatrixTranspose transposeB,
        long m, long n, long k,
        Complex alpha, ReadOnlyGpuSpan<T> a, long lda, long strideA, ReadOnlyGpuSpan<T> b, long ldb, long strideB,
        Complex beta, GpuSpan<T> c, long ldc, long strideC, long batches, GemmOptions? options) where T : unmanaged
    {
        bool byRows = layout == MatrixLayout.RowMajor;
        var output = Footprint.Of(byRows, m, n, ldc, strideC, batches);
        output.RequireWithin(c.Length, nameof(c));
        if (alpha != Complex.Zero && m > 0 && n > 0)
        {
            bool rowsOfA = byRows == (transposeA == MatrixTranspose.No);
            bool rowsOfB = byRows == (transposeB == MatrixTranspose.No);
            CheckFactor<T>(a, Footprint.Of(rowsOfA, m, k, lda, strideA, batches), c, output, nameof(a));
            CheckFactor<T>(b, Footprint.Of(rowsOfB, k, n, ldb, strideB, batches), c, output, nameof(b));
        }

        gpu_gemm_product product = Packed<T>(m, n, k);
        (product.layout, product.transpose_a, product.transpose_b) = (layout, transposeA, transposeB);
        (product.lda, product.ldb, product.ldc) = (lda, ldb, ldc);
        (product.alpha, product.alpha_imaginary) = (alpha.Real, alpha.Imaginary);
        (product.beta, product.beta_imaginary) = (beta.Real, beta.Imaginary);
        product.rank = 1;
        product.batches = &batches;
        product.strides_a = &strideA;
        product.strides_b = &strideB;
        product.strides_c = &strideC;
        Launch(context, product, a, b, c, options);
    }

    /// <summary>The spans are known to be long enough.</summary>
    private static void Launch<T>(
        GpuContext context, gpu_gemm_product product, ReadOnlyGpuSpan<T> a, ReadOnlyGpuSpan<T> b, GpuSpan<T> c,
        GemmOptions? options) where T : unmanaged
    {
        ArgumentNullException.ThrowIfNull(context);
        using var arena = new Arena();
        gpu_gemm_options native = (options ?? new()).PlainOptions(arena);
        using Lease leaseA = a.Lease(context), leaseB = b.Lease(context), leaseC = c.View.Lease(context);
        using var call = context.Handle.Enter();
        fixed (T* x = &a.First, y = &b.First, z = &c.View.First)
        {
            (product.a, product.b, product.c) = ((nint)x, (nint)y, (nint)z);
            gpu_gemm_multiply(call.Context, product, native).Check();
        }
    }

    private static void CheckFactor<T>(
        ReadOnlyGpuSpan<T> factor, Footprint input, ReadOnlyGpuSpan<T> c, Footprint output, string name)
        where T : unmanaged
    {
        input.RequireWithin(factor.Length, name);
        if (output.Overlaps(input, c.OffsetOf(factor)))
            throw new ArgumentException("It overlaps c.", name);
    }
}
