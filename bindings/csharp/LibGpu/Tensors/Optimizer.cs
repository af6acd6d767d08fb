namespace LibGpu;

/// <summary>Updates leaves from their gradients.</summary>
public sealed unsafe class Optimizer : IDisposable
{
    private readonly OptimizerHandle handle;
    private readonly ContextHandle context;
    private double learningRate;

    /// <summary>Takes distinct contiguous leaves of one context, and keeps their memory alive.</summary>
    public Optimizer(IEnumerable<Tensor> parameters, OptimizerOptions? options = null)
    {
        using var arena = new Arena();
        gpu_optimizer_options native = (options ?? new()).PlainOptions(arena);
        learningRate = native.learning_rate;
        Tensor[] leaves = Tensor.AtLeastOne(parameters, nameof(parameters));
        nint* handles = Tensor.Borrow(arena, leaves, nameof(parameters));
        using var call = leaves[0].Enter();
        gpu_optimizer_create(leaves.Length, handles, native, out handle).Check();
        context = call.Context;
        handle.BelongTo(context);
    }

    /// <summary>The size of a step. A change is never recorded, and holds for all replays from then on.</summary>
    public double LearningRate
    {
        get => learningRate;
        set
        {
            using var call = context.Enter();
            gpu_optimizer_set_learning_rate(handle.Live(this), value).Check();
            learningRate = value;
        }
    }

    /// <summary>Updates each parameter that has a gradient.</summary>
    public void Step()
    {
        using var call = context.Enter();
        gpu_optimizer_step(handle.Live(this)).Check();
    }

    /// <summary>Clears the parameters' gradients, which otherwise add up.</summary>
    public void ZeroGrad()
    {
        using var call = context.Enter();
        gpu_optimizer_zero_grad(handle.Live(this)).Check();
    }

    /// <summary>Saves the running means, the step counts and the learning rate, but not the parameters.</summary>
    public void Write(string path)
    {
        using var call = context.Enter();
        gpu_optimizer_write(handle.Live(this), Require.Text(path)).Check();
    }

    /// <summary>Restores a saved state. The algorithm, and the parameters' shapes and order, must be the same.</summary>
    public void Read(string path)
    {
        using var call = context.Enter();
        gpu_optimizer_read(handle.Live(this), Require.Text(path)).CheckRead(path);
        gpu_optimizer_get_learning_rate(handle, out learningRate).Check();
    }

    /// <inheritdoc/>
    public void Dispose() => handle.Dispose();
}
