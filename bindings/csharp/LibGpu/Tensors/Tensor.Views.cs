namespace LibGpu;

public sealed unsafe partial class Tensor
{
    private delegate Status Rearrangement(TensorHandle a, long rank, ReadOnlySpan<long> axes, out TensorHandle result);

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

    /// <summary>The tensors one after another along an axis.</summary>
    public static Tensor Concatenate(IEnumerable<Tensor> tensors, int axis = 0)
    {
        Tensor[] parts = AtLeastOne(tensors, nameof(tensors));
        using var arena = new Arena();
        nint* handles = Borrow(arena, parts, nameof(tensors));
        using var call = parts[0].Enter();
        return new(parts[0].Context, gpu_tensor_concatenate(parts.Length, handles, axis, out var result), result);
    }

    /// <summary>Another shape, in which one length may be -1 for what is left. It copies only where it must.</summary>
    public Tensor Reshape(params long[] shape) => Rearrange(gpu_tensor_reshape, Require.NotNull(shape));

    /// <summary>A view whose axis i is <c>axes[i]</c> of this tensor.</summary>
    public Tensor Permute(params int[] axes) => Rearrange(gpu_tensor_permute, Widen(Require.NotNull(axes)));

    /// <summary>A view broadcast to a shape, in which -1 keeps a length. It cannot be written.</summary>
    public Tensor Expand(params long[] shape) => Rearrange(gpu_tensor_expand, Require.NotNull(shape));

    /// <summary>A view with two axes exchanged: by default those of a matrix or a batch of them.</summary>
    public Tensor Transpose(int firstAxis = -2, int secondAxis = -1)
    {
        using var call = Enter();
        return new(Context, gpu_tensor_transpose(Handle, firstAxis, secondAxis, out var view), view, isView: true);
    }

    /// <summary>
    /// A view of Python's start:stop:step, with a positive step. Negative ends count from the end, and both are clamped
    /// to the axis.
    /// </summary>
    public Tensor Slice(int axis, long start, long stop, long step = 1)
    {
        using var call = Enter();
        return new(Context, gpu_tensor_slice(Handle, axis, start, stop, step, out var view), view, isView: true);
    }

    /// <summary>A view through which no gradient flows.</summary>
    public Tensor Detach() => Apply(gpu_tensor_detach, isView: true);

    /// <summary>Copies of the whole tensor, one after another along an axis.</summary>
    public Tensor Repeat(int axis, long count)
    {
        using var call = Enter();
        return new(Context, gpu_tensor_repeat(Handle, axis, count, out var result), result);
    }

    /// <summary>
    /// NumPy's take_along_axis. The indices are int64, with this tensor's rank, and its length or 1 on every other
    /// axis. So indices of [rows, 1] along axis 1 pick one entry of each row, and along axis 0 they pick whole rows.
    /// </summary>
    public Tensor TakeAlongAxis(int axis, Tensor indices)
    {
        using var call = Enter();
        return new(Context, gpu_tensor_select(Handle, axis, Operand(indices), out var result), result);
    }

    /// <summary>Sets the entries that <see cref="TakeAlongAxis"/> would pick.</summary>
    public void PutAlongAxis(int axis, Tensor indices, float value)
    {
        using var call = Enter();
        gpu_tensor_select_set(Handle, axis, Operand(indices), value).Check();
    }

    internal static Tensor[] AtLeastOne(IEnumerable<Tensor> tensors, string name) =>
        Require.NotNull(tensors, name).ToArray() is { Length: > 0 } all
            ? all
            : throw new ArgumentException("At least one tensor is needed.", name);

    private static long[] Widen(ReadOnlySpan<int> axes) => [.. axes];

    private Tensor Rearrange(Rearrangement operation, long[] axes)
    {
        using var call = Enter();
        return new(Context, operation(Handle, axes.Length, axes, out var view), view, isView: true);
    }
}
