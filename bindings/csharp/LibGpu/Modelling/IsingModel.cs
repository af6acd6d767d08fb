using static System.Runtime.InteropServices.CollectionsMarshal;

namespace LibGpu;

/// <summary>
/// Bounded integers with a quadratic objective and linear constraints, solved as a QUBO whose penalties the library
/// sets.
/// </summary>
/// <remarks>
/// It belongs to no context. Threads may share it, but it cannot be changed while it is being solved. A call that fails
/// adds nothing.
/// </remarks>
public sealed unsafe class IsingModel : IDisposable
{
    private readonly IsingModelHandle handle;
    private readonly object gate = new();
    private int solving;

    /// <summary>An empty model, whose objective is 0.</summary>
    public IsingModel(IsingSense sense = IsingSense.Minimize)
    {
        gpu_ising_model_create(sense, out handle).Check();
        Sense = GetInfo().sense;
    }

    /// <summary>Which way the objective is better.</summary>
    public IsingSense Sense { get; }

    /// <summary>The number of variables so far.</summary>
    public int VariableCount => checked((int)GetInfo().variables);

    /// <summary>The number of constraints so far.</summary>
    public int ConstraintCount => checked((int)GetInfo().constraints);

    private IsingModelHandle Handle => handle.Live(this);

    private IsingModelHandle HandleToChange =>
        solving == 0 ? Handle : throw new InvalidOperationException("A model cannot change while it is being solved.");

    /// <summary>Adds an integer within inclusive bounds, which lie within 2³¹ of 0. By default it is a bit.</summary>
    public IsingVariable AddVariable(long lower = 0, long upper = 1) => AddVariables(1, lower, upper)[0];

    /// <summary>Adds integers with the same inclusive bounds. By default they are bits.</summary>
    public IsingVariable[] AddVariables(int count, long lower = 0, long upper = 1)
    {
        ArgumentOutOfRangeException.ThrowIfNegative(count);
        var variables = new IsingVariable[count];
        long first;
        lock (gate)
            gpu_ising_model_add_variables(HandleToChange, count, lower, upper, out first).Check();
        for (int index = 0; index < count; index++)
            variables[index] = new IsingVariable(this, checked((int)(first + index)), lower, upper);
        return variables;
    }

    /// <summary>Adds an expression to the objective.</summary>
    public void AddObjective(QuadraticExpression expression)
    {
        Terms terms = NewTerms().Expand(Require.NotNull(expression));
        lock (gate)
        {
            gpu_ising_model_add_objective(
                HandleToChange, terms.Count, Terms.Degree, AsSpan(terms.Factors), AsSpan(terms.Weights)).Check();
        }
    }

    /// <summary>
    /// Adds a constraint, such as <c>x + 2 * y &lt;= 5</c>. It is kept exactly where its numbers are whole, and
    /// otherwise up to their rounding.
    /// </summary>
    /// <returns>Its index in <see cref="IsingAnswer.Violations"/>.</returns>
    public int AddConstraint(LinearConstraint constraint) => AddConstraints([Require.NotNull(constraint)]);

    /// <summary>Adds all of the constraints, or none.</summary>
    /// <returns>The index of the first in <see cref="IsingAnswer.Violations"/>.</returns>
    public int AddConstraints(IEnumerable<LinearConstraint> constraints)
    {
        var terms = NewTerms();
        List<double> lower = [], upper = [];
        List<long> rows = [];
        foreach (LinearConstraint constraint in Require.NotNull(constraints))
        {
            terms.Expand(Require.NotNull(constraint, nameof(constraints)).Expression);
            rows.AddRange(Enumerable.Repeat((long)lower.Count, terms.Count - rows.Count));
            lower.Add(constraint.Lower);
            upper.Add(constraint.Upper);
        }
        lock (gate)
        {
            gpu_ising_model_add_constraints(
                HandleToChange, lower.Count, AsSpan(lower), AsSpan(upper), terms.Count, AsSpan(rows), Terms.Degree,
                AsSpan(terms.Factors), AsSpan(terms.Weights), out long first).Check();
            return checked((int)first);
        }
    }

    /// <summary>Searches for the best feasible answer. Finding none is no error, so look at its IsFeasible.</summary>
    /// <param name="context">The device.</param>
    /// <param name="options">As for a problem. Only a feasible answer reaches the target.</param>
    /// <param name="progress">Its value is the best objective so far.</param>
    /// <param name="cancellationToken">Stops the search.</param>
    /// <exception cref="OperationCanceledException{TResult}">
    /// It holds the best <see cref="IsingModelResult"/> so far.
    /// </exception>
    public IsingModelResult Solve(
        GpuContext context, IsingOptions? options = null, IProgress<GpuProgress>? progress = null,
        CancellationToken cancellationToken = default)
    {
        lock (gate)
            solving++;
        try
        {
            using var arena = new Arena();
            using var watcher = new Watcher(progress, null, cancellationToken);
            gpu_ising_options native = (options ?? new()).ToNative(arena, watcher);
            using var call = Require.NotNull(context).Handle.Enter();
            Status status = gpu_ising_model_solve(call.Context, Handle, native, out var answers);
            using (answers)
                return watcher.Finish(status, answers, made => new IsingModelResult(this, made));
        }
        finally
        {
            lock (gate)
                solving--;
        }
    }

    /// <summary>The objective and the violations of some values, one for each variable.</summary>
    public IsingAnswer Evaluate(ReadOnlySpan<long> values)
    {
        lock (gate)
        {
            var violations = new double[ConstraintCount];
            gpu_ising_model_evaluate(
                Handle, values, values.Length, out double objective, violations, violations.Length).Check();
            return new IsingAnswer(this, objective, [.. values], Copy.Freeze(violations));
        }
    }

    /// <summary>
    /// The model as one QUBO, for other solvers. Its penalties are large enough that breaking a constraint with integer
    /// weights never pays.
    /// </summary>
    public IsingProblem ToProblem()
    {
        lock (gate)
            return new IsingProblem(gpu_ising_model_to_problem(Handle, out var problem), problem);
    }

    /// <summary>The answer that a solution of <see cref="ToProblem"/> stands for.</summary>
    public IsingAnswer Decode(ReadOnlySpan<sbyte> bits)
    {
        lock (gate)
        {
            var values = new long[VariableCount];
            gpu_ising_model_decode(Handle, bits, bits.Length, values, values.Length).Check();
            return Evaluate(values);
        }
    }

    /// <summary>Frees the model. Its answers stay usable.</summary>
    public void Dispose() => handle.Dispose();

    // A disposed model says so before anything is found wrong with an expression.
    private Terms NewTerms()
    {
        _ = Handle;
        return new Terms(this);
    }

    private gpu_ising_model_info GetInfo()
    {
        lock (gate)
        {
            gpu_ising_model_get_info(Handle, out var info, sizeof(gpu_ising_model_info)).Check();
            return info;
        }
    }
}
