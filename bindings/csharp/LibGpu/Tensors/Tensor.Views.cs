namespace LibGpu;

public sealed partial class Tensor
{
    /// <summary>
    /// A view of ranges and positions along the leading axes, such as <c>t[1..^1, 0]</c>. A position drops its axis.
    /// Setting it copies values into that view.
    /// </summary>
    /// <exception cref="ArgumentOutOfRangeException">An index reaches outside its axis.</exception>
    public Tensor this[params TensorIndex[] indices]
    {
        get
        {
            if (Require.NotNull(indices).Length > Rank)
                throw new ArgumentException($"There are {indices.Length} indices for {Rank} axes.", nameof(indices));
            using var steps = new TensorScope();
            Tensor view = this;
            for (int axis = 0; axis < indices.Length; axis++)
            {
                (long start, long stop) = indices[axis].Resolve(Shape[axis]);
                view = view.Slice(axis, start, stop);
            }
            long[] kept = [.. view.Shape.Where((_, axis) => axis >= indices.Length || !indices[axis].IsPosition)];
            return steps.Keep(view == this || kept.Length < Rank ? view.Reshape(kept) : view);
        }
        set
        {
            ArgumentNullException.ThrowIfNull(value);
            using Tensor view = this[indices];
            view.CopyFrom(value);
        }
    }

    /// <summary>Views of equal parts of an axis.</summary>
    public Tensor[] Split(int axis, int parts) =>
        [SplitPart(axis, parts, 0), .. Enumerable.Range(1, parts - 1).Select(part => SplitPart(axis, parts, part))];

    internal static Tensor[] AtLeastOne(IEnumerable<Tensor> tensors, string name) =>
        Require.NotNull(tensors, name).ToArray() is { Length: > 0 } all
            ? all
            : throw new ArgumentException("At least one tensor is needed.", name);

    private static long[] Widen(ReadOnlySpan<int> axes) => [.. axes];
}
