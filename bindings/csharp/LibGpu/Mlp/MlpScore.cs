namespace LibGpu;

/// <summary>How much a model relies on a column.</summary>
/// <param name="Column">Its number in the training data.</param>
/// <param name="Name">Its heading, or empty.</param>
/// <param name="Value">How much the squared error grows when it is shuffled, as a share of the baseline's.</param>
public readonly record struct MlpImportance(int Column, string Name, double Value);

/// <summary>How good a model is on some labelled rows. A figure that does not apply is null.</summary>
public sealed class MlpScore
{
    private unsafe MlpScore(in gpu_mlp_score score)
    {
        RowCount = score.rows;
        Loss = Copy.Optional(score.loss);
        Accuracy = Copy.Optional(score.accuracy);
        BalancedAccuracy = Copy.Optional(score.balanced_accuracy);
        Auc = Copy.Optional(score.auc);
        Rmse = Copy.Optional(score.rmse);
        R2 = Copy.Optional(score.r2);
        Baseline = score.baseline;
        BeatsBaseline = score.beats_baseline != 0;
        FromFolds = score.from_folds != 0;
        TargetRmse = Copy.Values(score.target_rmse, score.targets);
        TargetR2 = Copy.Values(score.target_r2, score.targets);
    }

    /// <summary>The rows that were measured.</summary>
    public long RowCount { get; }

    /// <summary>The cross-entropy, or half the squared error of the standardised targets.</summary>
    public double? Loss { get; }

    /// <summary>From 0 to 1.</summary>
    public double? Accuracy { get; }

    /// <summary>The mean of the classes' recalls.</summary>
    public double? BalancedAccuracy { get; }

    /// <summary>The mean area under the ROC curve of each class against the rest.</summary>
    public double? Auc { get; }

    /// <summary>The root of the mean squared error over all targets.</summary>
    public double? Rmse { get; }

    /// <summary>The mean of the targets' coefficients of determination.</summary>
    public double? R2 { get; }

    /// <summary>The accuracy of the rows' commonest class, or the RMSE of their mean.</summary>
    public double Baseline { get; }

    /// <summary>Whether the model leads the baseline by more than chance would explain.</summary>
    public bool BeatsBaseline { get; }

    /// <summary>Whether each row was answered only by the members of an ensemble that held it back.</summary>
    public bool FromFolds { get; }

    /// <summary>The RMSE of each target.</summary>
    public ImmutableArray<double> TargetRmse { get; }

    /// <summary>The coefficient of determination of each target.</summary>
    public ImmutableArray<double> TargetR2 { get; }

    internal static MlpScore? From(in gpu_mlp_score score) => score.rows == 0 ? null : new(score);
}
