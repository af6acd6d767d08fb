namespace LibGpu;

/// <summary>One solution of an <see cref="IsingProblem"/>.</summary>
public sealed class IsingSolution
{
    internal IsingSolution(IsingResultHandle result, int rank, long variables)
    {
        var values = new sbyte[variables];
        gpu_ising_result_get_solution(result, rank, values, variables, out double objective).Check();
        Values = Copy.Freeze(values);
        Objective = objective;
    }

    /// <summary>One for each variable: 0 or 1 for a QUBO, and otherwise -1 or 1.</summary>
    public ImmutableArray<sbyte> Values { get; }

    /// <summary>The objective, computed from the original coefficients in float64.</summary>
    public double Objective { get; }
}

/// <summary>What a search found. Only <see cref="WritePlot"/> stops working after Dispose.</summary>
public sealed class IsingResult : IDisposable
{
    private readonly IsingResultHandle handle;

    internal unsafe IsingResult(IsingResultHandle handle)
    {
        this.handle = handle;
        gpu_ising_result_get_info(handle, out var info, sizeof(gpu_ising_result_info)).Check();
        long variables = info.variables;
        Solutions = Copy.List(info.solutions, rank => new IsingSolution(handle, rank, variables));
        Elapsed = Copy.Time(info.seconds);
        TimeToBest = Copy.Time(info.seconds_to_best);
        Replicas = checked((int)info.replicas);
        Steps = info.steps;
        Kernel = Copy.Text(info.kernel);
        Method = Copy.Text(info.method);
        Warnings = Copy.Lines(info.warnings);
        Ending = info.ending;
        TargetReached = info.target_reached != 0;
    }

    /// <summary>The best solution.</summary>
    public IsingSolution Best => Solutions[0];

    /// <summary>At least one, the best first. A cut and its complement count as one.</summary>
    public ImmutableArray<IsingSolution> Solutions { get; }

    /// <summary>How long the search took.</summary>
    public TimeSpan Elapsed { get; }

    /// <summary>When it found the best solution.</summary>
    public TimeSpan TimeToBest { get; }

    /// <summary>How many searches ran side by side.</summary>
    public int Replicas { get; }

    /// <summary>The steps of all runs together.</summary>
    public long Steps { get; }

    /// <summary>The name of the kernel that ran.</summary>
    public string Kernel { get; }

    /// <summary>What found the best solution, in a few words.</summary>
    public string Method { get; }

    /// <summary>What the user should know, such as a setting that is unstable.</summary>
    public ImmutableArray<string> Warnings { get; }

    /// <summary>Why the search ended.</summary>
    public IsingEnding Ending { get; }

    /// <summary>Whether there was a target, and it was reached.</summary>
    public bool TargetReached { get; }

    /// <summary>Writes the best objective over time as SVG.</summary>
    public void WritePlot(string path, string? title = null) =>
        gpu_ising_result_write_plot(handle.Live(this), Require.Text(path), Require.OptionalText(title)).Check();

    /// <inheritdoc/>
    public void Dispose() => handle.Dispose();
}
