namespace LibGpu;

/// <summary>
/// A network or an ensemble, with its scaling, categories, classes and training state. It never changes and
/// belongs to no context, so threads may share it.
/// </summary>
public sealed unsafe class MlpModel : IDisposable
{
    private readonly MlpModelHandle handle;

    private MlpModel(MlpModelHandle handle, bool trained)
    {
        this.handle = handle;
        using Lease lease = handle.Lease();
        gpu_mlp_model_get_info(handle, out var info, sizeof(gpu_mlp_model_info)).Check();
        Widths = [.. Copy.Values(info.widths, info.layers + 1).Select(width => checked((int)width))];
        ClassNames = Copy.Texts(info.class_names, info.classes);
        FeatureCount = checked((int)info.features);
        LabelColumn = info.label_column < 0 ? null : checked((int)info.label_column);
        LabelName = Copy.Text(info.label_name);
        TrainingRowCount = info.training_rows;
        MemberCount = checked((int)info.members);
        TargetNames = Copy.Texts(info.target_names, info.targets);
        IsFinished = info.is_finished != 0;
        TakesOnlyNumbers = info.takes_only_numbers != 0;
        var names = Copy.Texts(info.importance_names, info.important_columns);
        var columns = Copy.Values(info.importance_columns, info.important_columns);
        Importances = [.. Copy.Values(info.importances, info.important_columns)
            .Select((value, place) => new MlpImportance(checked((int)columns[place]), names[place], value))];
        gpu_mlp_model_get_score(handle, out var score, sizeof(gpu_mlp_score)).Check();
        Score = MlpScore.From(score);
        Report = trained ? new MlpTrainingReport(info) : null;
        Epochs = Copy.List(info.epochs, index =>
        {
            gpu_mlp_model_get_epoch(handle, index, out var epoch, sizeof(gpu_mlp_epoch)).Check();
            return MlpEpoch.From(epoch);
        });
    }

    /// <summary>The number of inputs, each hidden layer's width, and the number of outputs.</summary>
    public ImmutableArray<int> Widths { get; }

    /// <summary>The classes, in the order of the outputs.</summary>
    public ImmutableArray<string> ClassNames { get; }

    /// <summary>The numbers that it predicts; empty in classification. A name may be empty.</summary>
    public ImmutableArray<string> TargetNames { get; }

    /// <summary>The networks of an ensemble, or 0 for a single network.</summary>
    public int MemberCount { get; }

    /// <summary>False if training was stopped, and can be resumed.</summary>
    public bool IsFinished { get; }

    /// <summary>Whether no feature is a category, a date or text, as <see cref="PredictRow"/> needs.</summary>
    public bool TakesOnlyNumbers { get; }

    /// <summary>How good it is on rows that it was not trained on; null if it was not tested.</summary>
    public MlpScore? Score { get; }

    /// <summary>The most important column comes first. It is empty for images and very wide tables.</summary>
    public ImmutableArray<MlpImportance> Importances { get; }

    /// <summary>The columns that it reads. A category has several inputs.</summary>
    public int FeatureCount { get; }

    /// <summary>The training table's column of labels, or null if they were given separately.</summary>
    public int? LabelColumn { get; }

    /// <summary>That column's heading, or empty.</summary>
    public string LabelName { get; }

    /// <summary>The rows that it was trained on.</summary>
    public long TrainingRowCount { get; }

    /// <summary>The epochs that it has finished.</summary>
    public ImmutableArray<MlpEpoch> Epochs { get; }

    /// <summary>The call that trained it; null for a model from a file.</summary>
    public MlpTrainingReport? Report { get; }

    internal MlpModelHandle Handle => handle.Live(this);

    /// <summary>Trains an ensemble, or the single network that the options describe.</summary>
    /// <param name="context">The device.</param>
    /// <param name="data">Samples with labels.</param>
    /// <param name="options">Null for the defaults.</param>
    /// <param name="progress">Its value is the epoch's mean loss so far.</param>
    /// <param name="epochProgress">Is told of each epoch as it ends.</param>
    /// <param name="cancellationToken">Stops the training.</param>
    /// <exception cref="OperationCanceledException{TResult}">It holds an <see cref="MlpModel"/> to resume.</exception>
    /// <exception cref="ArgumentException">A setting is wrong, or the loss is no longer finite.</exception>
    public static MlpModel Train(
        GpuContext context, MlpData data, MlpOptions? options = null, IProgress<GpuProgress>? progress = null,
        IProgress<MlpEpoch>? epochProgress = null, CancellationToken cancellationToken = default)
    {
        using var arena = new Arena();
        using var watcher = new Watcher(progress, epochProgress, cancellationToken);
        gpu_mlp_options native = (options ?? new()).ToNative(arena, watcher);
        using var call = Require.NotNull(context).Handle.Enter();
        Status status = gpu_mlp_train(call.Context, Require.NotNull(data).Handle, native, out var model);
        return watcher.Finish(status, model, static made => new MlpModel(made, trained: true));
    }

    /// <summary>Reads safetensors: a model of this library, or PyTorch's state dictionary of such a network.</summary>
    public static MlpModel Read(string path)
    {
        gpu_mlp_model_read(Require.Text(path), out var handle).CheckRead(path);
        return new MlpModel(handle, trained: false);
    }

    /// <summary>The model's answers for some data, and how good they are if it has labels.</summary>
    /// <remarks>Columns are matched by name if both tables have headers, and otherwise by position.</remarks>
    public MlpPredictions Predict(GpuContext context, MlpData data)
    {
        using var call = Require.NotNull(context).Handle.Enter();
        gpu_mlp_predict(call.Context, Handle, Require.NotNull(data).Handle, out var predictions).Check();
        return new MlpPredictions(predictions);
    }

    /// <summary>Answers one row of numbers within microseconds, on the calling thread.</summary>
    /// <param name="values">One for each feature. NaN is a missing value.</param>
    /// <param name="answers">Gets each class's probability, or each target's value.</param>
    public void PredictRow(ReadOnlySpan<double> values, Span<double> answers) =>
        gpu_mlp_predict_row(Handle, values, values.Length, answers, answers.Length).Check();

    /// <summary>
    /// The options that it was trained with, set to resume from it. With these, the same data and the same device,
    /// further training gives exactly the result of a run that was never interrupted.
    /// </summary>
    public MlpOptions GetResumeOptions()
    {
        using Lease lease = Handle.Lease();
        gpu_mlp_model_get_options(handle, out var native, sizeof(gpu_mlp_options)).Check();
        return MlpOptions.From(native) with { Resume = this };
    }

    /// <summary>A copy of a single network's layer, from 0. Its weights are [Widths[layer + 1], Widths[layer]].</summary>
    public (float[,] Weights, float[] Bias) GetLayer(int layer)
    {
        ArgumentOutOfRangeException.ThrowIfNegative(layer);
        ArgumentOutOfRangeException.ThrowIfGreaterThanOrEqual(layer, Widths.Length - 1);
        var weights = new float[Widths[layer + 1], Widths[layer]];
        var bias = new float[Widths[layer + 1]];
        gpu_mlp_model_get_layer(Handle, layer, Require.Elements(weights), weights.Length, bias, bias.Length).Check();
        return (weights, bias);
    }

    /// <summary>Writes safetensors, which PyTorch can load too.</summary>
    public void Write(string path) => gpu_mlp_model_write(Handle, Require.Text(path)).Check();

    /// <summary>Writes the curves of loss and of accuracy or R² as SVG.</summary>
    public void WritePlot(string path) => gpu_mlp_model_write_plot(Handle, Require.Text(path)).Check();

    /// <inheritdoc/>
    public void Dispose() => handle.Dispose();
}
