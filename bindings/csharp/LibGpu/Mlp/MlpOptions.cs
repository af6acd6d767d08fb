namespace LibGpu;

/// <summary>The update rule of training.</summary>
public enum MlpOptimizer
{
    /// <summary>Plain gradient descent.</summary>
    Sgd = 0,

    /// <summary>Gradient descent with momentum.</summary>
    Momentum = 1,

    /// <summary>Adam, with weight decay as in AdamW.</summary>
    Adam = 2,
}

/// <summary>How the learning rate falls from epoch to epoch, towards 0 after the last.</summary>
public enum MlpSchedule
{
    /// <summary>It stays.</summary>
    Constant = 0,

    /// <summary>Along a line.</summary>
    Linear = 1,

    /// <summary>Along half a cosine.</summary>
    Cosine = 2,
}

/// <summary>How numbers are standardised.</summary>
public enum MlpScaling
{
    /// <summary><see cref="Shared"/> for pixels, and otherwise <see cref="Columns"/>.</summary>
    Auto = 0,

    /// <summary>A mean and deviation for each column.</summary>
    Columns = 1,

    /// <summary>One mean and deviation for all columns.</summary>
    Shared = 2,

    /// <summary>They stay as they are.</summary>
    None = 3,
}

/// <summary>The code that trains.</summary>
public enum MlpKernel
{
    /// <summary>The fastest that fits.</summary>
    Auto = 0,

    /// <summary>Whole steps in one kernel.</summary>
    Fused = 1,

    /// <summary>The tensor and GEMM engines, for any network.</summary>
    General = 2,
}

/// <summary>The settings of training. Null stands for the default, or for the resumed model's setting.</summary>
public sealed record MlpOptions
{
    /// <summary>The hidden layers' widths; by default one of 1,024. With none, the model is linear.</summary>
    public IReadOnlyList<int>? Hidden { get; init; }

    /// <summary>10 by default. Those that a resumed model has had count too.</summary>
    public int? Epochs { get; init; }

    /// <summary>The samples of one step; 32 by default.</summary>
    public int? BatchSize { get; init; }

    /// <summary>Only this many first rows are used.</summary>
    public long? RowLimit { get; init; }

    /// <summary>SGD by default.</summary>
    public MlpOptimizer? Optimizer { get; init; }

    /// <summary>Constant by default.</summary>
    public MlpSchedule? Schedule { get; init; }

    /// <summary>0.01 by default, or 0.001 for Adam.</summary>
    public double? LearningRate { get; init; }

    /// <summary>Of <see cref="MlpOptimizer.Momentum"/>, and Adam's beta1; 0.9 by default.</summary>
    public double? Momentum { get; init; }

    /// <summary>Added to the gradient, or for Adam decoupled.</summary>
    public double? WeightDecay { get; init; }

    /// <summary>The share of each class kept out of training; by default 0.2, or 0 with test data.</summary>
    public double? Holdout { get; init; }

    /// <summary>Sets the first weights, the rows held back and their order.</summary>
    public ulong? Seed { get; init; }

    /// <summary>False keeps the rows' order in every epoch.</summary>
    public bool? Shuffle { get; init; }

    /// <summary>How numbers are standardised.</summary>
    public MlpScaling? Scaling { get; init; }

    /// <summary>Of the general kernel's products.</summary>
    public GpuPrecision? Precision { get; init; }

    /// <summary>The code that trains.</summary>
    public MlpKernel? Kernel { get; init; }

    /// <summary>Data to measure each epoch on.</summary>
    public MlpData? Test { get; init; }

    /// <summary>A model to go on from, with its weights, optimizer, scaling, classes and settings.</summary>
    public MlpModel? Resume { get; init; }

    /// <summary>
    /// The model is kept in this file as it trains. If it exists, it takes the place of <see cref="Resume"/>.
    /// </summary>
    public string? CheckpointPath { get; init; }

    internal static unsafe MlpOptions From(in gpu_mlp_options native) => new()
    {
        Hidden = [.. Copy.Values(native.hidden, native.hidden_count).Select(width => checked((int)width))],
        Epochs = checked((int)native.epochs),
        BatchSize = checked((int)native.batch),
        RowLimit = native.limit == 0 ? null : native.limit,
        Optimizer = native.optimizer,
        Schedule = native.schedule,
        LearningRate = Copy.Optional(native.learning_rate),
        Momentum = native.momentum,
        WeightDecay = native.weight_decay,
        Holdout = Copy.Optional(native.holdout),
        Seed = native.seed,
        Shuffle = native.shuffle != 0,
        Scaling = native.scaling,
        Precision = native.precision,
        Kernel = native.kernel,
    };

    internal unsafe gpu_mlp_options ToNative(Arena arena, Watcher watcher)
    {
        gpu_mlp_options_init(out var native, sizeof(gpu_mlp_options)).Check();
        if (Resume is not null)
        {
            arena.Borrow(Resume.Handle); // The settings point to it.
            gpu_mlp_model_get_options(Resume.Handle, out native, sizeof(gpu_mlp_options)).Check();
        }
        if (Hidden is not null)
        {
            long[] widths = [.. Hidden];
            native.hidden_count = widths.Length;
            native.hidden = arena.Pin<long>(widths);
        }
        native.epochs = Epochs ?? native.epochs;
        native.batch = BatchSize ?? native.batch;
        native.limit = RowLimit ?? native.limit;
        native.optimizer = Optimizer ?? native.optimizer;
        native.schedule = Schedule ?? native.schedule;
        native.learning_rate = LearningRate ?? native.learning_rate;
        native.momentum = Momentum ?? native.momentum;
        native.weight_decay = WeightDecay ?? native.weight_decay;
        native.holdout = Holdout ?? native.holdout;
        native.seed = Seed ?? native.seed;
        native.shuffle = (Shuffle ?? native.shuffle != 0) ? 1 : 0;
        native.scaling = Scaling ?? native.scaling;
        native.precision = Precision ?? native.precision;
        native.kernel = Kernel ?? native.kernel;
        native.test = arena.Borrow(Test?.Handle);
        native.checkpoint_path = arena.Text(CheckpointPath);
        native.progress = watcher.OnProgress;
        native.on_epoch = watcher.OnEpoch;
        native.user_data = watcher.UserData;
        return native;
    }
}
