namespace LibGpu.Interop;

// The structs of gpu/ising.h.

internal unsafe struct gpu_ising_read_options
{
    public long struct_size;
    public IsingKind kind;
    public IsingSense sense;
    public byte* format;
    public long instance;
}

internal unsafe struct gpu_ising_problem_info
{
    public long struct_size;
    public IsingKind kind;
    public IsingSense sense;
    public long variables;
    public long couplings;
    public byte* formula;
    public byte* format;
    public byte* warnings;
    public byte** names;
}

internal unsafe struct gpu_ising_options
{
    public long struct_size;
    public IsingAlgorithm algorithm;
    public int exact_up_to;
    public long replicas;
    public long steps;
    public double dt;
    public double xi;
    public double delta;
    public double heat;
    public double control;
    public ulong seed;
    public double time_limit;
    public double target;
    public long top;
    public sbyte* start;
    public long start_count;
    public byte* checkpoint_path;
    public delegate* unmanaged<gpu_progress*, nint, int> progress;
    public nint user_data;
}

internal unsafe struct gpu_ising_result_info
{
    public long struct_size;
    public double objective;
    public long solutions;
    public long variables;
    public double seconds;
    public double seconds_to_best;
    public long replicas;
    public long steps;
    public byte* kernel;
    public byte* method;
    public byte* warnings;
    public IsingEnding ending;
    public int target_reached;
}

internal unsafe struct gpu_ising_replicas_info
{
    public long struct_size;
    public long replicas;
    public long variables;
    public long steps;
    public byte* kernel;
    public byte* warnings;
}
