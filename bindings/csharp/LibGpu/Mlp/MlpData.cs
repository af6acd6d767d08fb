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

    /// <summary>It does, but the names are not used, so the columns are taken in their order.</summary>
    Skip = 3,
}

/// <summary>The decimal mark of numbers such as 1,200.</summary>
public enum MlpDecimal
{
    /// <summary>The table or the model must settle it.</summary>
    Auto = 0,

    /// <summary>1,200 is twelve hundred.</summary>
    Point = 1,

    /// <summary>1.200 is twelve hundred.</summary>
    Comma = 2,
}

/// <summary>The order of dates such as 01/02/03.</summary>
public enum MlpDateOrder
{
    /// <summary>The column or the model must settle it.</summary>
    Auto = 0,

    /// <summary>Day, month, year.</summary>
    Dmy = 1,

    /// <summary>Month, day, year.</summary>
    Mdy = 2,

    /// <summary>Year, month, day.</summary>
    Ymd = 3,
}

/// <summary>What the values of a column in memory stand for.</summary>
public enum MlpColumnKind
{
    /// <summary>Themselves.</summary>
    Number = 0,

    /// <summary>Seconds since 1970 in UTC.</summary>
    Time = 1,

    /// <summary>Places among the words, which are read as a file's cells are.</summary>
    Text = 2,

    /// <summary>Places among the words, which are only names.</summary>
    Category = 3,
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

    /// <summary>The decimal mark, where the table leaves it open.</summary>
    public MlpDecimal DecimalMark { get; init; }

    /// <summary>The order of day, month and year, where a column leaves it open.</summary>
    public MlpDateOrder DateOrder { get; init; }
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

    /// <summary>Copies float64 samples, which are scaled before they are rounded to float32.</summary>
    public static MlpData Create(ReadOnlyMemory<double> values, int columnCount, ReadOnlySpan<long> labels = default) =>
        CreateWide(values.Span, columnCount, labels);

    /// <summary>Copies a matrix of float64 with a row for each sample, and perhaps a label for each.</summary>
    public static MlpData Create(double[,] values, ReadOnlySpan<long> labels = default) =>
        CreateWide(Require.Elements(values), values.GetLength(1), labels);

    /// <summary>Copies int64 samples, which are scaled before they are rounded to float32.</summary>
    public static MlpData Create(ReadOnlyMemory<long> values, int columnCount, ReadOnlySpan<long> labels = default) =>
        CreateWide(values.Span, columnCount, labels);

    /// <summary>Copies a matrix of int64 with a row for each sample, and perhaps a label for each.</summary>
    public static MlpData Create(long[,] values, ReadOnlySpan<long> labels = default) =>
        CreateWide(Require.Elements(values), values.GetLength(1), labels);

    /// <summary>Copies a table whose columns are of several kinds.</summary>
    /// <param name="values">Row-major. NaN is a missing value.</param>
    /// <param name="kinds">One for each column.</param>
    /// <param name="words">What the values of text and categories are places in.</param>
    /// <param name="labels">One for each row; or empty, to find them in the table as in a file's.</param>
    /// <param name="names">Null, or one for each column.</param>
    /// <param name="options">These may pick columns, and settle how text is read.</param>
    public static MlpData CreateTable(
        ReadOnlySpan<double> values, ReadOnlySpan<MlpColumnKind> kinds, string[] words,
        ReadOnlySpan<long> labels = default, string[]? names = null, MlpDataOptions? options = null)
    {
        long rows = Require.Rows(values.Length, kinds.Length, nameof(values));
        Require.Length(names?.Length ?? kinds.Length, kinds.Length, nameof(names));
        using var arena = new Arena();
        gpu_mlp_data_create_table(
            rows, kinds.Length, values, kinds, Require.NotNull(words).Length, arena.Texts(words),
            Require.LengthOrEmpty(labels, rows), names is null ? null : arena.Texts(names),
            ToNative(options ?? new(), arena), out var handle).Check();
        return new MlpData(handle);
    }

    /// <summary>
    /// Reads a table in text, an array whose first axis is the samples (IDX, .npy, safetensors or raw .bin), or a
    /// folder laid out as MNIST's is.
    /// </summary>
    public static MlpData Read(string path, MlpDataOptions? options = null)
    {
        using var arena = new Arena();
        gpu_mlp_data_read(Require.Text(path), ToNative(options ?? new(), arena), out var handle).CheckRead(path);
        return new MlpData(handle);
    }

    /// <inheritdoc/>
    public void Dispose() => handle.Dispose();

    private static MlpData CreateWide(ReadOnlySpan<double> values, int columnCount, ReadOnlySpan<long> labels)
    {
        long rows = Require.Rows(values.Length, columnCount, nameof(values));
        gpu_mlp_data_create_float64(
            rows, columnCount, values, Require.LengthOrEmpty(labels, rows), null, out var handle).Check();
        return new MlpData(handle);
    }

    private static MlpData CreateWide(ReadOnlySpan<long> values, int columnCount, ReadOnlySpan<long> labels)
    {
        long rows = Require.Rows(values.Length, columnCount, nameof(values));
        gpu_mlp_data_create_int64(
            rows, columnCount, values, Require.LengthOrEmpty(labels, rows), null, out var handle).Check();
        return new MlpData(handle);
    }

    private static gpu_mlp_data_options ToNative(MlpDataOptions options, Arena arena)
    {
        gpu_mlp_data_options_init(out var native, sizeof(gpu_mlp_data_options)).Check();
        native.labels_path = arena.Text(options.LabelsPath);
        native.label_column = arena.Text(options.LabelColumn);
        native.category_columns = arena.Text(Join(options.CategoryColumns), nameof(options.CategoryColumns));
        native.ignore_columns = arena.Text(Join(options.IgnoreColumns), nameof(options.IgnoreColumns));
        native.header = options.Header;
        native.test_part = options.TestPart ? 1 : 0;
        native.decimal_mark = options.DecimalMark;
        native.date_order = options.DateOrder;
        return native;
    }

    // The library splits the list at its commas.
    private static string? Join(IReadOnlyList<string>? columns) =>
        columns is null ? null : string.Join(',', columns.Select(column => Require.Text(column).Contains(',')
            ? throw new ArgumentException($"The column \"{column}\" has a comma in its name. Give its number.")
            : column));
}
