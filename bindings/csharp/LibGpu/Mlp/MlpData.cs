namespace LibGpu;

/// <summary>Whether a table's first row names its columns.</summary>
public enum MlpHeader
{
    /// <summary>It is found from the content.</summary>
    Auto = 0,

    /// <summary>It does.</summary>
    Yes = 1,

    /// <summary>It is data.</summary>
    No = 2,
}

/// <summary>How to read training data.</summary>
/// <remarks>A column is given by its name, its number from 0 or from -1 at the end, or as "first" or "last".</remarks>
public sealed record MlpDataOptions
{
    /// <summary>Null to find the labels beside the samples, or in the table.</summary>
    public string? LabelsPath { get; init; }

    /// <summary>Null to find it.</summary>
    public string? LabelColumn { get; init; }

    /// <summary>Those whose numbers are only names. None may hold a comma.</summary>
    public IReadOnlyList<string>? CategoryColumns { get; init; }

    /// <summary>Those to leave out. None may hold a comma.</summary>
    public IReadOnlyList<string>? IgnoreColumns { get; init; }

    /// <summary>Whether the first row names the columns.</summary>
    public MlpHeader Header { get; init; }

    /// <summary>Reads a folder's test files, where it has any.</summary>
    public bool TestPart { get; init; }
}

/// <summary>
/// Samples, perhaps with labels. They never change and belong to no context, so threads may share them.
/// </summary>
public sealed unsafe class MlpData : IDisposable
{
    private readonly MlpDataHandle handle;

    private MlpData(MlpDataHandle handle)
    {
        this.handle = handle;
        using Lease lease = handle.Lease();
        gpu_mlp_data_get_info(handle, out var info, sizeof(gpu_mlp_data_info)).Check();
        RowCount = info.rows;
        ColumnCount = info.columns;
        HasTestPart = info.has_test_part != 0;
        Warnings = Copy.Lines(info.warnings);
    }

    /// <summary>The number of samples.</summary>
    public long RowCount { get; }

    /// <summary>The number of columns, with a table's labels.</summary>
    public long ColumnCount { get; }

    /// <summary>Whether it is the training part of a folder that has test files too.</summary>
    public bool HasTestPart { get; }

    /// <summary>What the reader assumed or passed over.</summary>
    public ImmutableArray<string> Warnings { get; }

    internal MlpDataHandle Handle => handle.Live(this);

    /// <summary>Copies samples from memory.</summary>
    /// <param name="values">Row-major. NaN is a missing value.</param>
    /// <param name="columnCount">The length of a row.</param>
    /// <param name="labels">Empty, or for each row an integer up to 2⁵³ in size.</param>
    public static MlpData Create(ReadOnlySpan<float> values, int columnCount, ReadOnlySpan<long> labels = default)
    {
        long rows = Require.Rows(values.Length, columnCount, nameof(values));
        gpu_mlp_data_create(
            rows, columnCount, values, Require.LengthOrEmpty(labels, rows), null, out var handle).Check();
        return new MlpData(handle);
    }

    /// <summary>Copies a matrix with a row for each sample, and perhaps a label for each.</summary>
    public static MlpData Create(float[,] values, ReadOnlySpan<long> labels = default) =>
        Create(Require.Elements(values), values.GetLength(1), labels);

    /// <summary>
    /// Reads a table in text, an array whose first axis is the samples (IDX, .npy, safetensors or raw .bin), or a
    /// folder laid out as MNIST's is.
    /// </summary>
    public static MlpData Read(string path, MlpDataOptions? options = null)
    {
        options ??= new();
        using var arena = new Arena();
        gpu_mlp_data_options_init(out var native, sizeof(gpu_mlp_data_options)).Check();
        native.labels_path = arena.Text(options.LabelsPath);
        native.label_column = arena.Text(options.LabelColumn);
        native.category_columns = arena.Text(Join(options.CategoryColumns), nameof(options.CategoryColumns));
        native.ignore_columns = arena.Text(Join(options.IgnoreColumns), nameof(options.IgnoreColumns));
        native.header = options.Header;
        native.test_part = options.TestPart ? 1 : 0;
        gpu_mlp_data_read(Require.Text(path), native, out var handle).CheckRead(path);
        return new MlpData(handle);
    }

    /// <inheritdoc/>
    public void Dispose() => handle.Dispose();

    // The library splits the list at its commas.
    private static string? Join(IReadOnlyList<string>? columns) =>
        columns is null ? null : string.Join(',', columns.Select(column => Require.Text(column).Contains(',')
            ? throw new ArgumentException($"The column \"{column}\" has a comma in its name. Give its number.")
            : column));
}
