namespace LibGpu;

/// <summary>A model's answers for some data. Only <see cref="Write"/> stops working after Dispose.</summary>
public sealed class MlpPredictions : IDisposable
{
    private readonly MlpPredictionsHandle handle;

    internal unsafe MlpPredictions(MlpPredictionsHandle handle)
    {
        this.handle = handle;
        using Lease lease = handle.Lease();
        gpu_mlp_predictions_get_info(handle, out var info, sizeof(gpu_mlp_predictions_info)).Check();
        long* predicted = info.predicted;
        Predicted = Copy.List(info.classes > 0 ? info.rows : 0, row => (int)predicted[row]);
        TargetCount = checked((int)info.targets);
        Values = Copy.Values(info.values, info.rows * info.targets);
        KeptNames = Copy.Texts(info.kept_names, info.kept_columns);
        KeptCells = Copy.Texts(info.kept_cells, info.rows * info.kept_columns);
        gpu_mlp_predictions_get_score(handle, out var score, sizeof(gpu_mlp_score)).Check();
        Score = MlpScore.From(score);
        ClassCount = checked((int)info.classes);
        Probabilities = Copy.Values(info.probabilities, info.rows * info.classes);
        LabeledRowCount = info.labelled;
        Accuracy = Copy.Optional(info.accuracy);
        Loss = Copy.Optional(info.loss);
        Confusion = Copy.Values(info.confusion, info.classes * info.classes);
        Elapsed = Copy.Time(info.seconds);
        Warnings = Copy.Lines(info.warnings);
    }

    /// <summary>For each row, an index into <see cref="MlpModel.ClassNames"/>.</summary>
    public ImmutableArray<int> Predicted { get; }

    /// <summary>The number of the model's classes.</summary>
    public int ClassCount { get; }

    /// <summary>At <c>[row * ClassCount + class]</c>.</summary>
    public ImmutableArray<float> Probabilities { get; }

    /// <summary>How many numbers a regression predicts for each row.</summary>
    public int TargetCount { get; }

    /// <summary>Those numbers, at <c>[row * TargetCount + target]</c>.</summary>
    public ImmutableArray<double> Values { get; }

    /// <summary>The columns of <see cref="MlpDataOptions.KeepColumns"/>.</summary>
    public ImmutableArray<string> KeptNames { get; }

    /// <summary>Their cells, at <c>[row * KeptNames.Length + column]</c>.</summary>
    public ImmutableArray<string> KeptCells { get; }

    /// <summary>How good the answers are; null without labels.</summary>
    public MlpScore? Score { get; }

    /// <summary>The rows that have a label.</summary>
    public long LabeledRowCount { get; }

    /// <summary>From 0 to 1; null without labels. A class that the model lacks counts as wrong.</summary>
    public double? Accuracy { get; }

    /// <summary>As <see cref="MlpScore.Loss"/>; null without labels.</summary>
    public double? Loss { get; }

    /// <summary>Counts of rows at <c>[true class * ClassCount + predicted class]</c>; empty without labels.</summary>
    public ImmutableArray<long> Confusion { get; }

    /// <summary>How long predicting took.</summary>
    public TimeSpan Elapsed { get; }

    /// <summary>What the user should know, such as a category that training never saw.</summary>
    public ImmutableArray<string> Warnings { get; }

    /// <summary>Writes each row's answers and kept cells as CSV, or by that extension as TSV.</summary>
    public void Write(string path) => gpu_mlp_predictions_write(handle.Live(this), Require.Text(path)).Check();

    /// <inheritdoc/>
    public void Dispose() => handle.Dispose();
}
