namespace LibGpu;

public static unsafe partial class Gemm
{
    /// <summary>
    /// The products of two row-major arrays of float, double or <see cref="Complex64"/> without gaps. The last two
    /// axes of each shape are a matrix's, and the others are broadcast as in NumPy.
    /// </summary>
    /// <returns>The shape of C.</returns>
    /// <exception cref="ArgumentException">The shapes do not fit each other or the spans, or C overlaps A or B.</exception>
    public static long[] MultiplyBroadcast<T>(
        GpuContext context, ReadOnlyGpuSpan<T> a, ReadOnlySpan<long> shapeOfA, ReadOnlyGpuSpan<T> b,
        ReadOnlySpan<long> shapeOfB, GpuSpan<T> c, GemmOptions? options = null) where T : unmanaged
    {
        if (shapeOfA.Length < 2 || shapeOfB.Length < 2 || shapeOfA[^1] != shapeOfB[^2])
            throw new ArgumentException("The shapes must end in m by k and k by n.");
        int rank = Math.Max(shapeOfA.Length, shapeOfB.Length) - 2;
        long[] shape = [.. new long[rank], shapeOfA[^2], shapeOfB[^1]];
        for (int back = 3; back <= shape.Length; back++)
        {
            (long left, long right) = (SizeOf(shapeOfA, back), SizeOf(shapeOfB, back));
            if (left != right && left != 1 && right != 1)
                throw new ArgumentException($"Batches of {left} and of {right} cannot be broadcast.");
            shape[^back] = left == 1 ? right : left;
        }

        long[] ofC = StridesOf(shape, rank, c.Length, nameof(c), out long used);
        long[] ofA = StridesOf(shapeOfA, rank, a.Length, nameof(a), out long usedOfA);
        long[] ofB = StridesOf(shapeOfB, rank, b.Length, nameof(b), out long usedOfB);
        c.View.Slice(0, used).RequireApartFrom(a.Slice(0, usedOfA));
        c.View.Slice(0, used).RequireApartFrom(b.Slice(0, usedOfB));
        using var arena = new Arena();
        gpu_gemm_product product = Packed<T>(shape[^2], shape[^1], shapeOfA[^1]);
        product.rank = rank;
        product.batches = arena.Pin<long>(shape);
        product.strides_a = arena.Pin<long>(ofA);
        product.strides_b = arena.Pin<long>(ofB);
        product.strides_c = arena.Pin<long>(ofC);
        Launch(context, product, a, b, c, options);
        return shape;
    }

    /// <summary>
    /// C[i] = A[i] B[i] as one batch, for buffers of float, double or <see cref="Complex64"/> that each hold one
    /// row-major matrix without gaps.
    /// </summary>
    /// <exception cref="ArgumentException">The lists differ in length, or a buffer is too short for the sizes.</exception>
    public static void MultiplyEach<T>(
        GpuContext context, long m, long n, long k, IReadOnlyList<GpuBuffer<T>> a, IReadOnlyList<GpuBuffer<T>> b,
        IReadOnlyList<GpuBuffer<T>> c, GemmOptions? options = null) where T : unmanaged
    {
        ArgumentNullException.ThrowIfNull(context);
        using var arena = new Arena();
        nint[] Addresses(IReadOnlyList<GpuBuffer<T>> buffers, long rows, long columns, string name) =>
        [
            .. Require.NotNull(buffers, name).Select(buffer =>
            {
                PackedFootprint(rows, columns).RequireWithin(Require.NotNull(buffer, name).Length, name);
                using Lease checkedForContext = ((ReadOnlyGpuSpan<T>)buffer).Lease(context);
                arena.Borrow(buffer.Handle);
                return buffer.Address;
            }),
        ];
        nint[] left = Addresses(a, m, k, nameof(a)), right = Addresses(b, k, n, nameof(b));
        nint[] results = Addresses(c, m, n, nameof(c));
        if (left.Length != results.Length || right.Length != results.Length)
            throw new ArgumentException("The three lists must have one length.");
        long batches = results.Length;
        gpu_gemm_product product = Packed<T>(m, n, k);
        product.rank = product.indirect = 1;
        product.batches = &batches;
        Launch<nint>(context, product, left, right, results, options);
    }

    private static long SizeOf(ReadOnlySpan<long> shape, int back) => back <= shape.Length ? shape[^back] : 1;

    /// <summary>Along the result's batch axes, where the array's own axes of size 1 get a stride of 0.</summary>
    private static long[] StridesOf(ReadOnlySpan<long> shape, int rank, long length, string name, out long used)
    {
        long[] strides = new long[rank + 2];
        Int128 count = 1;
        for (int back = 1; back <= strides.Length; back++)
        {
            long size = SizeOf(shape, back);
            ArgumentOutOfRangeException.ThrowIfNegative(size, name);
            strides[^back] = size == 1 ? 0 : (long)count;
            count = Int128.Min(count * size, long.MaxValue);
        }
        if (count > length)
            throw new ArgumentException($"It has {length} elements, but its shape needs {count}.", name);
        used = (long)count;
        return strides;
    }
}
