namespace LibGpu;

public sealed partial class Tensor
{
    /// <summary>
    /// Whether a gradient flows through it. Setting it makes a float32 tensor a leaf, which collects a gradient, or a
    /// plain tensor again.
    /// </summary>
    public bool RequiresGrad
    {
        get
        {
            using var call = Enter();
            return GetInfo().requires_grad != 0;
        }
        set
        {
            using var call = Enter();
            gpu_tensor_set_requires_grad(Handle, value ? 1 : 0).Check();
        }
    }

    /// <summary>Adds the gradient of sum(grad * this) to each leaf behind it.</summary>
    /// <param name="grad">It may be null for a tensor with one element.</param>
    /// <param name="retainGraph">Keeps the values that were saved, for another pass.</param>
    /// <exception cref="ArgumentException">
    /// One of those values was changed in place. No leaf is changed then.
    /// </exception>
    public void Backward(Tensor? grad = null, bool retainGraph = false)
    {
        using var call = Enter();
        gpu_tensor_backward(Handle, OptionalOperand(grad), retainGraph ? 1 : 0).Check();
    }

    /// <summary>A new view of a leaf's gradient, or null while it has none.</summary>
    public Tensor? GetGrad()
    {
        using var call = Enter();
        gpu_tensor_get_grad(Handle, out var view).Check();
        if (!view.IsInvalid)
            return new(Context, Status.Ok, view, isView: true);
        view.Dispose();
        return null;
    }

    /// <summary>Clears a leaf's gradient.</summary>
    public void ZeroGrad()
    {
        using var call = Enter();
        gpu_tensor_zero_grad(Handle).Check();
    }
}
