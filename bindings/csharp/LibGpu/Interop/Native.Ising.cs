namespace LibGpu.Interop;

// The functions of gpu/ising.h.
internal static unsafe partial class Native
{
    [LibraryImport(Library)]
    public static partial Status gpu_ising_problem_create_dense(
        IsingKind kind, IsingSense sense, long variables, ReadOnlySpan<double> matrix, ReadOnlySpan<double> linear,
        double offset, out IsingProblemHandle problem);

    [LibraryImport(Library)]
    public static partial Status gpu_ising_problem_create_dense_int8(
        IsingKind kind, IsingSense sense, long variables, ReadOnlySpan<sbyte> matrix, ReadOnlySpan<double> linear,
        double offset, out IsingProblemHandle problem);

    [LibraryImport(Library)]
    public static partial Status gpu_ising_problem_create_sparse(
        IsingKind kind, IsingSense sense, long variables, long terms, ReadOnlySpan<long> rows,
        ReadOnlySpan<long> columns, ReadOnlySpan<double> weights, ReadOnlySpan<double> linear, double offset,
        out IsingProblemHandle problem);

    [LibraryImport(Library)]
    public static partial Status gpu_ising_read_options_init(out gpu_ising_read_options options, long struct_size);

    [LibraryImport(Library, StringMarshalling = StringMarshalling.Utf8)]
    public static partial Status gpu_ising_problem_read(
        string path, in gpu_ising_read_options options, out IsingProblemHandle problem);

    [LibraryImport(Library, StringMarshalling = StringMarshalling.Utf8)]
    public static partial Status gpu_ising_problem_write(IsingProblemHandle problem, string path);

    [LibraryImport(Library, StringMarshalling = StringMarshalling.Utf8)]
    public static partial Status gpu_ising_problem_generate(
        string family, long variables, double degree, ulong seed, out IsingProblemHandle problem);

    [LibraryImport(Library)]
    public static partial void gpu_ising_problem_destroy(nint problem);

    [LibraryImport(Library)]
    public static partial Status gpu_ising_problem_get_info(
        IsingProblemHandle problem, out gpu_ising_problem_info info, long struct_size);

    [LibraryImport(Library)]
    public static partial Status gpu_ising_solution_evaluate(
        IsingProblemHandle problem, ReadOnlySpan<sbyte> values, long count, out double objective);

    [LibraryImport(Library, StringMarshalling = StringMarshalling.Utf8)]
    public static partial Status gpu_ising_solution_read(
        IsingProblemHandle problem, string path, byte** names, Span<sbyte> values, long count);

    [LibraryImport(Library, StringMarshalling = StringMarshalling.Utf8)]
    public static partial Status gpu_ising_solution_write(
        IsingProblemHandle problem, string path, ReadOnlySpan<sbyte> values, long count);

    [LibraryImport(Library)]
    public static partial Status gpu_ising_options_init(out gpu_ising_options options, long struct_size);

    [LibraryImport(Library)]
    public static partial Status gpu_ising_solve(
        ContextHandle context, IsingProblemHandle problem, in gpu_ising_options options, out IsingResultHandle result);

    [LibraryImport(Library)]
    public static partial void gpu_ising_result_destroy(nint result);

    [LibraryImport(Library)]
    public static partial Status gpu_ising_result_get_info(
        IsingResultHandle result, out gpu_ising_result_info info, long struct_size);

    [LibraryImport(Library)]
    public static partial Status gpu_ising_result_get_solution(
        IsingResultHandle result, long index, Span<sbyte> values, long count, out double objective);

    [LibraryImport(Library, StringMarshalling = StringMarshalling.Utf8)]
    public static partial Status gpu_ising_result_write_plot(IsingResultHandle result, string path, string? title);

    [LibraryImport(Library)]
    public static partial Status gpu_ising_replicas_create(
        ContextHandle context, IsingProblemHandle problem, in gpu_ising_options options,
        out IsingReplicasHandle replicas);

    [LibraryImport(Library)]
    public static partial void gpu_ising_replicas_destroy(nint replicas);

    [LibraryImport(Library)]
    public static partial Status gpu_ising_replicas_get_info(
        IsingReplicasHandle replicas, out gpu_ising_replicas_info info, long struct_size);

    [LibraryImport(Library)]
    public static partial Status gpu_ising_replicas_run(
        IsingReplicasHandle replicas, delegate* unmanaged<gpu_progress*, nint, int> progress, nint user_data);

    [LibraryImport(Library)]
    public static partial Status gpu_ising_replicas_get_positions(
        IsingReplicasHandle replicas, Span<float> values, long count);

    [LibraryImport(Library)]
    public static partial Status gpu_ising_replicas_set_positions(
        IsingReplicasHandle replicas, ReadOnlySpan<float> values, long count);

    [LibraryImport(Library)]
    public static partial Status gpu_ising_replicas_get_momenta(
        IsingReplicasHandle replicas, Span<float> values, long count);

    [LibraryImport(Library)]
    public static partial Status gpu_ising_replicas_set_momenta(
        IsingReplicasHandle replicas, ReadOnlySpan<float> values, long count);

    [LibraryImport(Library)]
    public static partial Status gpu_ising_replicas_get_objectives(
        IsingReplicasHandle replicas, Span<double> objectives, long count);

    [LibraryImport(Library)]
    public static partial Status gpu_ising_replicas_get_solution(
        IsingReplicasHandle replicas, long replica, Span<sbyte> values, long count);
}
