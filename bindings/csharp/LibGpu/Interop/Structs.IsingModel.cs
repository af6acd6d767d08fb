namespace LibGpu.Interop;

// The structs of gpu/ising_model.h.

internal struct gpu_ising_model_info
{
    public long struct_size;
    public IsingSense sense;
    public int reserved;
    public long variables;
    public long constraints;
}

internal unsafe struct gpu_ising_answers_info
{
    public long struct_size;
    public long count;
    public long variables;
    public long constraints;
    public long bits;
    public double seconds;
    public byte* warnings;
    public IsingEnding ending;
    public int target_reached;
}

internal unsafe struct gpu_ising_answer
{
    public long struct_size;
    public double objective;
    public long* values;
    public double* violations;
    public int feasible;
    public int reserved;
}
