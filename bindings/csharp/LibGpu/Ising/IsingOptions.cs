namespace LibGpu;

/// <summary>The settings of a search. A number that is left null is chosen from the problem.</summary>
public sealed record IsingOptions
{
    /// <summary>The rule.</summary>
    public IsingAlgorithm Algorithm { get; init; }

    /// <summary>Problems with no more variables are enumerated: 20 by default, 24 at most, 0 for none.</summary>
    public int? ExactUpTo { get; init; }

    /// <summary>How many searches run side by side.</summary>
    public int? Replicas { get; init; }

    /// <summary>Of one run. Without a time limit or a target, the search is then that one run.</summary>
    public long? Steps { get; init; }

    /// <summary>The time step.</summary>
    public double? Dt { get; init; }

    /// <summary>Multiplies the problem's own weights.</summary>
    public double? Xi { get; init; }

    /// <summary>The detuning, which the pump works against.</summary>
    public double? Delta { get; init; }

    /// <summary>Of <see cref="IsingAlgorithm.Heated"/>: each step adds Heat · Dt times the old momentum.</summary>
    public double? Heat { get; init; }

    /// <summary>Of <see cref="IsingAlgorithm.Generalized"/>: how much a spin's position slows its pump.</summary>
    public double? Control { get; init; }

    /// <summary>Without a time limit, a seed gives one answer on one kind of device, with any threads.</summary>
    public ulong Seed { get; init; }

    /// <summary>All of it is used, unless the target is reached.</summary>
    public TimeSpan? TimeLimit { get; init; }

    /// <summary>Stops the search at an objective this good.</summary>
    public double? Target { get; init; }

    /// <summary>How many of the best distinct solutions to return.</summary>
    public int Top { get; init; } = 1;

    /// <summary>A solution to search from, or empty. The result is never worse. Not for models.</summary>
    public ReadOnlyMemory<sbyte> Start { get; init; }

    /// <summary>The search goes on from this file if it exists, and keeps it up to date. Not for models.</summary>
    public string? CheckpointPath { get; init; }

    internal unsafe gpu_ising_options ToNative(Arena arena, Watcher? watcher)
    {
        gpu_ising_options_init(out var native, sizeof(gpu_ising_options)).Check();
        native.algorithm = Algorithm;
        native.exact_up_to = ExactUpTo ?? native.exact_up_to;
        native.replicas = Replicas ?? native.replicas;
        native.steps = Steps ?? native.steps;
        native.dt = Dt ?? native.dt;
        native.xi = Xi ?? native.xi;
        native.delta = Delta ?? native.delta;
        native.heat = Heat ?? native.heat;
        native.control = Control ?? native.control;
        native.seed = Seed;
        native.time_limit = Require.Seconds(TimeLimit);
        native.target = Target ?? native.target;
        native.top = Top;
        native.start = arena.Pin(Start);
        native.start_count = Start.Length;
        native.checkpoint_path = arena.Text(CheckpointPath);
        native.progress = watcher is null ? null : watcher.OnProgress;
        native.user_data = watcher?.UserData ?? 0;
        return native;
    }
}

/// <summary>How to read a problem's file. By default everything is found from its content.</summary>
public sealed record IsingReadOptions
{
    /// <summary>What the file holds.</summary>
    public IsingKind Kind { get; init; }

    /// <summary>Which way is better.</summary>
    public IsingSense Sense { get; init; }

    /// <summary>The name of a format, such as "gset" or "edges".</summary>
    public string? Format { get; init; }

    /// <summary>From 1, in a file that holds several problems.</summary>
    public int? Instance { get; init; }

    /// <summary>The two ends of an edge list and perhaps its weight, by heading or from 0: "from,to,km".</summary>
    public string? Columns { get; init; }

    /// <summary>Whether the first row of an edge list or a table holds headings.</summary>
    public ArrayHeader Header { get; init; }
}
