namespace LibGpu.Interop;

// The functions of gpu/ranks.h.
internal static unsafe partial class Native
{
    [LibraryImport(Library)]
    public static partial Status gpu_collectives_init(out gpu_collectives collectives, long struct_size);

    [LibraryImport(Library)]
    public static partial Status gpu_context_join_ranks(nint context, in gpu_collectives collectives);

    [LibraryImport(Library)]
    public static partial Status gpu_context_release_ranks(ContextHandle context);
}
