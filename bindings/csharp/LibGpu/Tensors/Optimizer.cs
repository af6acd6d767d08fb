namespace LibGpu;

/// <summary>The settings of an <see cref="Optimizer"/>. Null stands for the default.</summary>
public sealed record OptimizerOptions
{
    /// <summary>SGD by default.</summary>
    public OptimizerAlgorithm Algorithm { get; init; }

    /// <summary>0.001 by default.</summary>
    public double? LearningRate { get; init; }

    /// <summary>The pull of the weights towards 0.</summary>
    public double WeightDecay { get; init; }

    /// <summary>Shrinks the weights apart from the gradient, as AdamW does.</summary>
    public bool DecoupledWeightDecay { get; init; }

    /// <summary>Of SGD.</summary>
    public double Momentum { get; init; }

    /// <summary>Of Adam; 0.9 by default.</summary>
    public double? Beta1 { get; init; }

    /// <summary>Of Adam; 0.999 by default.</summary>
    public double? Beta2 { get; init; }

    /// <summary>Of Adam; 1e-8 by default.</summary>
    public double? Epsilon { get; init; }
}

/// <summary>Updates leaves from their gradients.</summary>
public sealed unsafe class Optimizer : IDisposable
{
    private readonly OptimizerHandle handle;
    private readonly ContextHandle context;
    private double learningRate;

    /// <summary>Takes distinct contiguous leaves of one context, and keeps their memory alive.</summary>
    public Optimizer(IEnumerable<Tensor> parameters, OptimizerOptions? options = null)
    {
        options ??= new();
        gpu_optimizer_options_init(out var native, sizeof(gpu_optimizer_options)).Check();
        native.algorithm = options.Algorithm;
        native.learning_rate = learningRate = options.LearningRate ?? native.learning_rate;
        native.weight_decay = options.WeightDecay;
        native.decoupled_weight_decay = options.DecoupledWeightDecay ? 1 : 0;
        native.momentum = options.Momentum;
        native.beta1 = options.Beta1 ?? native.beta1;
        native.beta2 = options.Beta2 ?? native.beta2;
        native.epsilon = options.Epsilon ?? native.epsilon;

        Tensor[] leaves = Tensor.AtLeastOne(parameters, nameof(parameters));
        using var arena = new Arena();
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

    /// <inheritdoc/>
    public void Dispose() => handle.Dispose();
}
