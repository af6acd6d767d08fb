namespace LibGpu;

public sealed partial record MlpDataOptions
{
    /// <summary>The columns whose numbers name categories. No name may hold a comma.</summary>
    public IReadOnlyList<string>? CategoryColumns { get; init; }

    /// <summary>The columns to leave out. No name may hold a comma.</summary>
    public IReadOnlyList<string>? IgnoreColumns { get; init; }

    /// <summary>The columns that predictions carry along, such as identifiers. No name may hold a comma.</summary>
    public IReadOnlyList<string>? KeepColumns { get; init; }

    internal unsafe gpu_mlp_data_options ToNative(Arena arena)
    {
        gpu_mlp_data_options native = PlainOptions(arena);
        native.category_columns = arena.Text(Join(CategoryColumns), nameof(CategoryColumns));
        native.ignore_columns = arena.Text(Join(IgnoreColumns), nameof(IgnoreColumns));
        native.keep_columns = arena.Text(Join(KeepColumns), nameof(KeepColumns));
        return native;
    }

    // The library splits the list at its commas.
    private static string? Join(IReadOnlyList<string>? columns) =>
        columns is null ? null : string.Join(',', columns.Select(column => Require.Text(column).Contains(',')
            ? throw new ArgumentException($"The column \"{column}\" has a comma in its name. Give its number.")
            : column));
}
