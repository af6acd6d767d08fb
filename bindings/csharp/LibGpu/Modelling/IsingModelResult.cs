namespace LibGpu;

/// <summary>A value for each variable of an <see cref="IsingModel"/>.</summary>
public sealed class IsingAnswer
{
    private readonly IsingModel model;

    internal IsingAnswer(
        IsingModel model, double objective, ImmutableArray<long> values, ImmutableArray<double> violations) =>
        (this.model, Objective, Values, Violations) = (model, objective, values, violations);

    /// <summary>The model's own objective, without penalties.</summary>
    public double Objective { get; }

    /// <summary>The variables' values, in the order that they were added.</summary>
    public ImmutableArray<long> Values { get; }

    /// <summary>By how much each constraint misses its bounds; 0 where it holds.</summary>
    public ImmutableArray<double> Violations { get; }

    /// <summary>Whether every constraint holds.</summary>
    public bool IsFeasible => Violations.All(violation => violation == 0);

    /// <summary>A variable's value.</summary>
    public long this[IsingVariable variable] => Terms.ValueAt(Values, Terms.IndexOf(Require.NotNull(variable), model));

    /// <summary>An expression's value.</summary>
    public double Evaluate(QuadraticExpression expression) =>
        new Terms(model).Expand(Require.NotNull(expression)).Evaluate(Values);
}

/// <summary>What the search of an <see cref="IsingModel"/> found.</summary>
public sealed unsafe class IsingModelResult
{
    internal IsingModelResult(IsingModel model, IsingAnswersHandle handle)
    {
        gpu_ising_answers_get_info(handle, out var info, sizeof(gpu_ising_answers_info)).Check();
        (long variables, long constraints) = (info.variables, info.constraints);
        Answers = Copy.List(info.count, rank =>
        {
            gpu_ising_answers_get_answer(handle, rank, out var answer, sizeof(gpu_ising_answer)).Check();
            return new IsingAnswer(
                model, answer.objective, Copy.Values(answer.values, variables),
                Copy.Values(answer.violations, constraints));
        });
        BitCount = checked((int)info.bits);
        Elapsed = Copy.Time(info.seconds);
        Warnings = Copy.Lines(info.warnings);
        Ending = info.ending;
        TargetReached = info.target_reached != 0;
    }

    /// <summary>The best answer, which is feasible if any is.</summary>
    public IsingAnswer Best => Answers[0];

    /// <summary>At least one. Feasible answers come first, and the others follow by their violation.</summary>
    public ImmutableArray<IsingAnswer> Answers { get; }

    /// <summary>The size of the QUBO.</summary>
    public int BitCount { get; }

    /// <summary>How long the search took.</summary>
    public TimeSpan Elapsed { get; }

    /// <summary>What the user should know.</summary>
    public ImmutableArray<string> Warnings { get; }

    /// <summary>Why the search ended.</summary>
    public IsingEnding Ending { get; }

    /// <summary>Whether there was a target, and a feasible answer reached it.</summary>
    public bool TargetReached { get; }
}
