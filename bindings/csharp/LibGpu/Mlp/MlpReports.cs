namespace LibGpu;

/// <summary>One pass over the training data. What was not measured is null.</summary>
public sealed record MlpEpoch
{
    private MlpEpoch()
    {
    }

    /// <summary>The epoch's number, counted from 1.</summary>
    public int Number { get; private init; }

    /// <summary>The mean training loss. Each batch's is measured before its step.</summary>
    public double Loss { get; private init; }

    /// <summary>The loss on the test data or on the rows held back.</summary>
    public double? TestLoss { get; private init; }

    /// <summary>The accuracy on the same rows, from 0 to 1.</summary>
    public double? TestAccuracy { get; private init; }

    /// <summary>In regression, the coefficient of determination on the same rows.</summary>
    public double? TestR2 { get; private init; }

    /// <summary>The speed of training, which files do not keep.</summary>
    public double? SamplesPerSecond { get; private init; }

    internal static MlpEpoch From(in gpu_mlp_epoch epoch) => new()
    {
        Number = checked((int)epoch.number),
        Loss = epoch.loss,
        TestLoss = Copy.Optional(epoch.test_loss),
        TestAccuracy = Copy.Optional(epoch.test_accuracy),
        TestR2 = Copy.Optional(epoch.test_r2),
        SamplesPerSecond = Copy.Optional(epoch.samples_per_second),
    };
}

/// <summary>The call that trained a model.</summary>
public sealed class MlpTrainingReport
{
    internal unsafe MlpTrainingReport(in gpu_mlp_model_info info)
    {
        TestRowCount = info.test_rows;
        Steps = info.steps;
        Kernel = Copy.Text(info.kernel);
        Elapsed = Copy.Time(info.seconds);
        PreparingTime = Copy.Time(info.preparing_seconds);
        TransferTime = Copy.Time(info.transfer_seconds);
        TrainingTime = Copy.Time(info.training_seconds);
        TestingTime = Copy.Time(info.testing_seconds);
        Warnings = Copy.Lines(info.warnings);
    }

    /// <summary>The rows that each epoch was measured on.</summary>
    public long TestRowCount { get; }

    /// <summary>The number of updates.</summary>
    public long Steps { get; }

    /// <summary>The name of the kernel that ran.</summary>
    public string Kernel { get; }

    /// <summary>The sum of the four other times.</summary>
    public TimeSpan Elapsed { get; }

    /// <summary>The time spent on encoding and scaling the data.</summary>
    public TimeSpan PreparingTime { get; }

    /// <summary>The time spent on copies to and from the device.</summary>
    public TimeSpan TransferTime { get; }

    /// <summary>The time spent on the steps.</summary>
    public TimeSpan TrainingTime { get; }

    /// <summary>The time spent on measuring the epochs.</summary>
    public TimeSpan TestingTime { get; }

    /// <summary>What the user should know, such as a column that was left out.</summary>
    public ImmutableArray<string> Warnings { get; }
}
