namespace LibGpu.Tests;

internal static class GemmTests
{
    private const int M = 13, N = 9, K = 21;

    public static void DoublesKeepTheirDigits(GpuContext context)
    {
        double[,] row = { { 4097, 1 } }, column = { { 4097 }, { 2 } };
        Equal(16785411.0, Gemm.Multiply(context, row, column)[0, 0]);
        double[] a = [4097, 3], c = new double[2];
        Gemm.DgemmStridedBatched(
            context, MatrixLayout.RowMajor, false, true, 1, 1, 1, 1, a, 1, 1, a, 1, 0, 0, c, 1, 1, 2);
        Same([16785409.0, 12291], c);
    }

    public static void EveryLayoutAndBatchMatchesALoop(GpuContext context)
    {
        const int Leading = 24, Stride = Leading * Leading, Batches = 3;
        float[] a = Floats(Stride * Batches, 1), b = Floats(Stride, 2), start = Floats(Stride * Batches, 3);
        foreach (int form in Upto(8))
        {
            (bool byRows, bool transposeA, bool transposeB) = ((form & 1) != 0, (form & 2) != 0, (form & 4) != 0);
            int At(int row, int column, bool transposed) =>
                byRows != transposed ? (row * Leading) + column : (column * Leading) + row;
            double[] expected = [.. start];
            foreach ((int batch, int i, int j) in from batch in Upto(Batches)
                                                  from i in Upto(M)
                                                  from j in Upto(N)
                                                  select (batch * Stride, i, j))
            {
                double sum = Upto(K).Sum(p => (double)a[batch + At(i, p, transposeA)] * b[At(p, j, transposeB)]);
                expected[batch + At(i, j, false)] = (2 * sum) + (0.5 * start[batch + At(i, j, false)]);
            }

            MatrixLayout layout = byRows ? MatrixLayout.RowMajor : MatrixLayout.ColumnMajor;
            float[] all = [.. start], one = start[..Stride];
            Gemm.SgemmStridedBatched(
                context, layout, transposeA, transposeB, M, N, K, 2, a, Leading, Stride, b, Leading, 0, 0.5f, all,
                Leading, Stride, Batches);
            Gemm.Sgemm(context, layout, transposeA, transposeB, M, N, K, 2, a, Leading, b, Leading, 0.5f, one, Leading);
            Near(expected, all);
            Near(expected[..Stride], one);
        }
    }

    public static void BuffersAndAlgorithmsMatchALoop(GpuContext context)
    {
        float[] a = Floats(M * K, 4), b = Floats(K * N, 5);
        IEnumerable<double> expected =
            from i in Upto(M) from j in Upto(N) select Upto(K).Sum(p => (double)a[(i * K) + p] * b[(p * N) + j]);
        using var onDevice = new GpuBuffer<float>(context, a);
        using var pinned = new GpuBuffer<float>(context, b, GpuMemoryKind.Host);
        // cuBLAS and Hopper are not on every machine with a GPU.
        GemmAlgorithm[] special = [GemmAlgorithm.Cublas, GemmAlgorithm.Split];
        foreach (GemmAlgorithm algorithm in Enum.GetValues<GemmAlgorithm>().Except(special))
        {
            using var c = new GpuBuffer<float>(context, new float[5 + (M * N)]);
            void Multiply() =>
                Gemm.Multiply(context, M, N, K, onDevice, pinned, c.Slice(5), new() { Algorithm = algorithm });
            if (context.Backend == GpuBackend.Cpu && algorithm != GemmAlgorithm.Auto)
            {
                Throws<ArgumentException>(Multiply, Gemm.GetName(algorithm));
                continue;
            }
            Multiply();
            Near([0, 0, 0, 0, 0, .. expected], c.ToArray(), what: algorithm.ToString());
        }
    }

    public static void MatricesMultiply(GpuContext context)
    {
        float[,] a = { { 1, 2, 3 }, { 4, 5, 6 } }, b = { { 1 }, { 0 }, { -2 } };
        Same([-5, -8], Gemm.Multiply(context, a, b, new() { Precision = GpuPrecision.Tf32 }).Cast<float>());
        Same([0, 0], Gemm.Multiply(context, new float[2, 0], new float[0, 1]).Cast<float>());
        Throws<ArgumentException>(() => Gemm.Multiply(context, a, a), "3 columns");
        Throws<ArgumentException>(() => Gemm.Multiply(context, a, b, new() { Streams = -1 }), "streams");
        Equal("gmem_coalesced", Gemm.GetName(GemmAlgorithm.GmemCoalesced));
        Throws<ArgumentOutOfRangeException>(() => Gemm.GetName((GemmAlgorithm)99));
    }

    public static void ShortSpansAreRefused(GpuContext context)
    {
        float[] a = new float[M * K], b = new float[K * N], c = new float[M * N];
        Equal("a", Throws<ArgumentException>(() => Gemm.Multiply(context, M, N, K, a.AsSpan(1), b, c)).ParamName);
        Equal("b", Throws<ArgumentException>(() => Gemm.Multiply(context, M, N, K, a, b.AsSpan(1), c)).ParamName);
        Equal("c", Throws<ArgumentException>(() => Gemm.Multiply(context, M, N, K, a, b, c.AsSpan(1))).ParamName);
        Throws<ArgumentException>(() => Gemm.Multiply(context, long.MaxValue, long.MaxValue, 4, a, b, c));
        Throws<ArgumentException>(() => Gemm.Multiply(context, -1, N, K, a, b, c), "negative");
        Throws<ArgumentException>(() => Gemm.SgemmStridedBatched(
            context, MatrixLayout.RowMajor, false, false, M, N, K, 1, a, K, 0, b, N, 0, 0, c, N, M * N, 2));
    }

    public static void JustTheOverlapsAreRefused()
    {
        using var context = new GpuContext("cpu");
        var random = new Random(6);
        float[] memory = new float[200], b = new float[9];
        int refused = 0;
        foreach (int trial in Upto(2000))
        {
            int m = random.Next(1, 4), n = random.Next(1, 4), k = random.Next(1, 4), batches = 1 + (trial % 2);
            int lda = random.Next(k, 9), ldc = random.Next(n, 9), atA = random.Next(30), atC = random.Next(30);
            int strideA = random.Next(30), strideC = (m * ldc) + random.Next(5);
            IEnumerable<int> Cells(int first, int width, int leading, int stride) =>
                from batch in Upto(batches)
                from row in Upto(m)
                from column in Upto(width)
                select first + (batch * stride) + (row * leading) + column;
            void Multiply() => Gemm.SgemmStridedBatched(
                context, MatrixLayout.RowMajor, false, false, m, n, k, 1, memory.AsSpan(atA), lda, strideA, b, n, 0, 0,
                memory.AsSpan(atC), ldc, strideC, batches);
            if (Cells(atA, k, lda, strideA).Intersect(Cells(atC, n, ldc, strideC)).Any())
            {
                Throws<ArgumentException>(Multiply, "overlaps");
                refused++;
            }
            else
            {
                Multiply();
            }
        }
        True(refused is > 200 and < 1800);
    }

    public static void ComplexFactorsMayBeConjugated(GpuContext context)
    {
        Complex64[] a = [new(1, 2), new(3, -1)], c = [new(1, 1)];
        Gemm.Cgemm(
            context, MatrixLayout.RowMajor, MatrixTranspose.Conjugate, MatrixTranspose.No, 1, 1, 2, new(0, 1), a, 1, a,
            1, 2, c, 1);
        Equal(new Complex64(2, 17), c[0]);
    }

    public static void BatchesAreBroadcastOrListed(GpuContext context)
    {
        float[] a = [1, 2, 3, 4], b = [1, 10, 100, 1000, 0, -1], c = new float[6];
        Same([2L, 3, 1, 1], Gemm.MultiplyBroadcast<float>(context, a, [2, 1, 1, 2], b, [3, 2, 1], c));
        Same([21f, 2100, -2, 43, 4300, -4], c);
        Throws<ArgumentException>(() => Gemm.MultiplyBroadcast<float>(context, a, [2, 1, 2], b, [3, 2, 1], c), "broadcast");
        Throws<ArgumentException>(() => Gemm.MultiplyBroadcast<float>(context, a, [3, 1, 2], b, [3, 2, 1], c), "needs 6");

        using GpuBuffer<double> x = new(context, [1.0, 2]), y = new(context, [3.0, 4]);
        using GpuBuffer<double> first = new(context, 1), second = new(context, 1);
        Gemm.MultiplyEach<double>(context, 1, 1, 2, [x, y], [y, y], [first, second]);
        Same([11.0, 25], [.. first.ToArray(), .. second.ToArray()]);
        Throws<ArgumentException>(() => Gemm.MultiplyEach<double>(context, 1, 1, 3, [x], [y], [first]), "need 3");
        True(!Gemm.BeatsCublas<double>(context, 2000, 2000, 2000));
    }

    public static void ALayerAddsItsBiasAndActivates(GpuContext context)
    {
        float[] a = [1, 2], b = [1, -10, 100, -1000], bias = [0.5f, 7], c = new float[2];
        Gemm.Linear(context, 1, 2, 2, a, b, c, bias);
        Same([201.5f, -2003], c);
        using var weights = new GemmWeights(context, 2, 2, b);
        Array.Clear(b);
        Gemm.Linear(weights, 1, a, c, bias, GemmActivation.Relu);
        Same([201.5f, 0], c);
        Throws<ArgumentException>(() => Gemm.Linear(weights, 1, a, c, new float[3]), "2 columns");
    }

    public static void NothingIsCopied(GpuContext context)
    {
        const int Size = 256;
        float[] a = Floats(Size * Size, 7), c = new float[Size * Size];
        Gemm.Multiply(context, Size, Size, Size, a, a, c);
        long before = GC.GetAllocatedBytesForCurrentThread();
        Gemm.Multiply(context, Size, Size, Size, a, a, c);
        True(GC.GetAllocatedBytesForCurrentThread() - before < 1024);
    }
}
