namespace LibGpu;

/// <summary>
/// A float32 matrix that is copied to a context's device and split for its tensor cores once, to be the B of many
/// products.
/// </summary>
public sealed unsafe class GemmWeights : IDisposable
{
    private readonly GemmWeightsHandle handle;

    /// <summary>Copies a matrix without gaps, from the host or the GPU.</summary>
    /// <exception cref="ArgumentException">The span is too short for the sizes.</exception>
    public GemmWeights(
        GpuContext context, long rows, long columns, ReadOnlyGpuSpan<float> values,
        MatrixLayout layout = MatrixLayout.RowMajor)
    {
        bool byRows = layout == MatrixLayout.RowMajor;
        long leading = Math.Max(byRows ? columns : rows, 1);
        Footprint.Of(byRows, rows, columns, leading, 0, 1).RequireWithin(values.Length, nameof(values));
        using Lease lease = values.Lease(Require.NotNull(context));
        using var call = context.Handle.Enter();
        fixed (float* first = &values.First)
            gpu_gemm_weights_create(call.Context, layout, rows, columns, first, leading, out handle).Check();
        handle.BelongTo(call.Context);
        (Context, Rows, Columns) = (context, rows, columns);
    }

    /// <summary>The context that it was made on.</summary>
    public GpuContext Context { get; }

    /// <summary>The k of its products.</summary>
    public long Rows { get; }

    /// <summary>The n of its products.</summary>
    public long Columns { get; }

    internal GemmWeightsHandle Handle => handle.Live(this);

    /// <summary>Returns the memory to the pool, once no call is using it.</summary>
    public void Dispose() => handle.Dispose();
}
