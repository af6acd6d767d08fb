namespace LibGpu;

public static unsafe partial class Gemm
{
    /// <summary>
    /// C = activation(A B + bias), where A is m by k and B is k by n, all row-major without gaps. The bias is empty, or
    /// has a value for each column.
    /// </summary>
    /// <exception cref="ArgumentException">A span does not fit the sizes, or C overlaps an input.</exception>
    public static void Linear(
        GpuContext context, long m, long n, long k, ReadOnlyGpuSpan<float> a, ReadOnlyGpuSpan<float> b,
        GpuSpan<float> c, ReadOnlyGpuSpan<float> bias = default, GemmActivation activation = GemmActivation.None,
        GemmOptions? options = null)
    {
        CheckFactor<float>(b, PackedFootprint(k, n), c, PackedFootprint(m, n), nameof(b));
        RunLayer(context, Packed<float>(m, n, k), a, b, c, bias, activation, options);
    }

    /// <summary>The same with weights as B, on their context.</summary>
    /// <exception cref="ArgumentException">A span does not fit the sizes, or C overlaps an input.</exception>
    public static void Linear(
        GemmWeights weights, long m, ReadOnlyGpuSpan<float> a, GpuSpan<float> c, ReadOnlyGpuSpan<float> bias = default,
        GemmActivation activation = GemmActivation.None, GemmOptions? options = null)
    {
        using var arena = new Arena();
        gpu_gemm_product product = Packed<float>(m, Require.NotNull(weights).Columns, weights.Rows);
        product.weights = arena.Borrow(weights.Handle);
        RunLayer(weights.Context, product, a, default, c, bias, activation, options);
    }

    private static Footprint PackedFootprint(long rows, long columns) => new(rows, columns, columns, 0, 1);

    private static void RunLayer(
        GpuContext context, gpu_gemm_product product, ReadOnlyGpuSpan<float> a, ReadOnlyGpuSpan<float> b,
        GpuSpan<float> c, ReadOnlyGpuSpan<float> bias, GemmActivation activation, GemmOptions? options)
    {
        Footprint output = PackedFootprint(product.m, product.n);
        output.RequireWithin(c.Length, nameof(c));
        CheckFactor<float>(a, PackedFootprint(product.m, product.k), c, output, nameof(a));
        if (bias.Length != 0 && bias.Length != product.n)
            throw new ArgumentException($"It has {bias.Length} values, but C has {product.n} columns.", nameof(bias));
        CheckFactor<float>(bias, PackedFootprint(1, bias.Length), c, output, nameof(bias));
        using Lease lease = bias.Lease(Require.NotNull(context));
        fixed (float* first = &bias.First)
        {
            product.bias = bias.Length == 0 ? null : first;
            product.activation = activation;
            Launch(context, product, a, b, c, options);
        }
    }
}
