namespace LibGpu;

/// <summary>Simulated bifurcation alone, with no restarts and no local search.</summary>
/// <remarks>
/// Positions and momenta are laid out as <c>[replica * VariableCount + variable]</c>, and a span must hold exactly all
/// of them. Positions lie from -1 to 1, and the spin of one is -1 below zero and otherwise 1.
/// </remarks>
public sealed unsafe class IsingReplicas : IDisposable
{
    private readonly IsingReplicasHandle handle;
    private readonly ContextHandle context;

    /// <summary>Starts from a small random state.</summary>
    /// <param name="context">The device.</param>
    /// <param name="problem">The problem.</param>
    /// <param name="options">
    /// Only the rule, its numbers, the replicas, the steps and the seed count. Annealing has no such state.
    /// </param>
    public IsingReplicas(GpuContext context, IsingProblem problem, IsingOptions? options = null)
    {
        using var arena = new Arena();
        gpu_ising_options native = (options ?? new()).ToNative(arena, null);
        using var call = Require.NotNull(context).Handle.Enter();
        gpu_ising_replicas_create(call.Context, Require.NotNull(problem).Handle, native, out handle).Check();
        this.context = call.Context;
        handle.BelongTo(call.Context);

        using Lease lease = handle.Lease();
        gpu_ising_replicas_get_info(handle, out var info, sizeof(gpu_ising_replicas_info)).Check();
        Count = checked((int)info.replicas);
        VariableCount = problem.VariableCount;
        Steps = info.steps;
        Kernel = Copy.Text(info.kernel);
        Warnings = Copy.Lines(info.warnings);
    }

    private delegate Status Reader<T>(IsingReplicasHandle replicas, Span<T> values, long count);

    private delegate Status Writer(IsingReplicasHandle replicas, ReadOnlySpan<float> values, long count);

    /// <summary>The number of replicas.</summary>
    public int Count { get; }

    /// <summary>The number of variables in each.</summary>
    public int VariableCount { get; }

    /// <summary>The steps of one run, which are 1,000 by default.</summary>
    public long Steps { get; }

    /// <summary>The name of the kernel.</summary>
    public string Kernel { get; }

    /// <summary>What the user should know, such as a setting that is unstable.</summary>
    public ImmutableArray<string> Warnings { get; }

    /// <summary>One run from the present state.</summary>
    /// <exception cref="OperationCanceledException">The state stays where it got to.</exception>
    public void Run(IProgress<GpuProgress>? progress = null, CancellationToken cancellationToken = default)
    {
        cancellationToken.ThrowIfCancellationRequested();
        using var watcher = new Watcher(progress, null, cancellationToken);
        using var call = context.Enter();
        watcher.Finish(gpu_ising_replicas_run(handle.Live(this), watcher.OnProgress, watcher.UserData));
    }

    /// <summary>Copies the positions out.</summary>
    public void GetPositions(Span<float> destination) => Read(gpu_ising_replicas_get_positions, destination);

    /// <summary>Replaces the positions.</summary>
    public void SetPositions(ReadOnlySpan<float> positions) => Write(gpu_ising_replicas_set_positions, positions);

    /// <summary>Copies the momenta out.</summary>
    public void GetMomenta(Span<float> destination) => Read(gpu_ising_replicas_get_momenta, destination);

    /// <summary>Replaces the momenta.</summary>
    public void SetMomenta(ReadOnlySpan<float> momenta) => Write(gpu_ising_replicas_set_momenta, momenta);

    /// <summary>The objective of each replica's spins, which for an Ising problem is its energy.</summary>
    public double[] GetObjectives()
    {
        var objectives = new double[Count];
        Read<double>(gpu_ising_replicas_get_objectives, objectives);
        return objectives;
    }

    /// <summary>One replica's spins, as a solution of the problem.</summary>
    public sbyte[] GetSolution(int replica)
    {
        var solution = new sbyte[VariableCount];
        using var call = context.Enter();
        gpu_ising_replicas_get_solution(handle.Live(this), replica, solution, solution.Length).Check();
        return solution;
    }

    /// <inheritdoc/>
    public void Dispose() => handle.Dispose();

    private void Read<T>(Reader<T> read, Span<T> values)
    {
        using var call = context.Enter();
        read(handle.Live(this), values, values.Length).Check();
    }

    private void Write(Writer write, ReadOnlySpan<float> values)
    {
        using var call = context.Enter();
        write(handle.Live(this), values, values.Length).Check();
    }
}
