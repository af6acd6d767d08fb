namespace LibGpu;

public sealed partial record MlpOptions
{
    /// <summary>The hidden layers' widths; by default one of 1,024. With none, the model is linear.</summary>
    public IReadOnlyList<int>? Hidden { get; init; }

    /// <summary>Data to measure each epoch on.</summary>
    public MlpData? Test { get; init; }

    /// <summary>A model to go on from, with its weights, optimizer, scaling, classes and settings.</summary>
    public MlpModel? Resume { get; init; }

    internal static unsafe MlpOptions From(in gpu_mlp_options native)
    {
        MlpOptions all = FromPlainOptions(native) with
        {
            Hidden = [.. Copy.Values(native.hidden, native.hidden_count).Select(width => checked((int)width))],
            ClassWeights = native.class_weights is null ? null : Copy.Text(native.class_weights),
        };
        return all.Recipe == MlpRecipe.Original ? all : all.WithoutNetwork();
    }

    private MlpOptions WithoutNetwork() => WithoutPlainNetwork() with { Hidden = null };

    internal unsafe gpu_mlp_options ToNative(Arena arena, Watcher watcher)
    {
        gpu_mlp_options_init(out var native, sizeof(gpu_mlp_options)).Check();
        if (Resume is not null)
        {
            arena.Borrow(Resume.Handle); // The settings point to it.
            gpu_mlp_model_get_options(Resume.Handle, out native, sizeof(gpu_mlp_options)).Check();
        }
        native = PlainOptions(arena, native);
        if (this != WithoutNetwork())
        {
            // The library cannot see that an option was given if its value is the default.
            native.recipe = MlpRecipe.Original;
        }
        if (Members > 0 && (Optimizer == MlpOptimizer.Sgd || Schedule is not null))
        {
            throw new ArgumentException("an ensemble's members have their own optimizer and schedule");
        }
        if (Hidden is not null)
        {
            long[] widths = [.. Hidden];
            native.hidden_count = widths.Length;
            native.hidden = arena.Pin<long>(widths);
        }
        native.test = arena.Borrow(Test?.Handle);
        native.progress = watcher.OnProgress;
        native.on_epoch = watcher.OnEpoch;
        native.user_data = watcher.UserData;
        return native;
    }
}
