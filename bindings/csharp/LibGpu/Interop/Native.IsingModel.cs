namespace LibGpu.Interop;

// The functions of gpu/ising_model.h.
internal static unsafe partial class Native
{
    [LibraryImport(Library)]
    public static partial Status gpu_ising_model_create(IsingSense sense, out IsingModelHandle model);

    [LibraryImport(Library)]
    public static partial void gpu_ising_model_destroy(nint model);

    [LibraryImport(Library)]
    public static partial Status gpu_ising_model_get_info(
        IsingModelHandle model, out gpu_ising_model_info info, long struct_size);

    [LibraryImport(Library)]
    public static partial Status gpu_ising_model_add_variables(
        IsingModelHandle model, long count, long lower, long upper, out long first);

    [LibraryImport(Library)]
    public static partial Status gpu_ising_model_add_linear(
        IsingModelHandle model, long terms, ReadOnlySpan<long> variables, ReadOnlySpan<double> weights, double offset);

    [LibraryImport(Library)]
    public static partial Status gpu_ising_model_add_quadratic(
        IsingModelHandle model, long terms, ReadOnlySpan<long> rows, ReadOnlySpan<long> columns,
        ReadOnlySpan<double> weights);

    [LibraryImport(Library)]
    public static partial Status gpu_ising_model_add_constraint(
        IsingModelHandle model, long terms, ReadOnlySpan<long> variables, ReadOnlySpan<double> weights, double lower,
        double upper, out long index);

    [LibraryImport(Library)]
    public static partial Status gpu_ising_model_evaluate(
        IsingModelHandle model, ReadOnlySpan<long> values, long value_count, out double objective,
        Span<double> violations, long violation_count);

    [LibraryImport(Library)]
    public static partial Status gpu_ising_model_to_problem(IsingModelHandle model, out IsingProblemHandle problem);

    [LibraryImport(Library)]
    public static partial Status gpu_ising_model_decode(
        IsingModelHandle model, ReadOnlySpan<sbyte> bits, long bit_count, Span<long> values, long value_count);

    [LibraryImport(Library)]
    public static partial Status gpu_ising_model_solve(
        ContextHandle context, IsingModelHandle model, in gpu_ising_options options, out IsingAnswersHandle answers);

    [LibraryImport(Library)]
    public static partial void gpu_ising_answers_destroy(nint answers);

    [LibraryImport(Library)]
    public static partial Status gpu_ising_answers_get_info(
        IsingAnswersHandle answers, out gpu_ising_answers_info info, long struct_size);

    [LibraryImport(Library)]
    public static partial Status gpu_ising_answers_get_answer(
        IsingAnswersHandle answers, long index, out gpu_ising_answer answer, long struct_size);
}
