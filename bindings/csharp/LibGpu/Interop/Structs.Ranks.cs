namespace LibGpu.Interop;

internal unsafe struct gpu_collectives
{
    public long struct_size;
    public int rank;
    public int ranks;
    public delegate* unmanaged<nint, long, int, nint, int> broadcast;
    public delegate* unmanaged<nint, nint, long, nint, int> all_gather;
    public delegate* unmanaged<float*, long, nint, int> all_reduce;
    public nint user_data;
}
