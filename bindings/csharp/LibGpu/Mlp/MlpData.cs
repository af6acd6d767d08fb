namespace LibGpu;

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

    /// <summary>What the reader assumed or skipped.</summary>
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
    /// <param name="words">The words that the values of text and category columns index.</param>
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
            (options ?? new()).ToNative(arena), out var handle).Check();
        return new MlpData(handle);
    }

    /// <summary>
    /// Reads a table in text, an array whose first axis is the samples (IDX, .npy, safetensors or raw .bin), or a
    /// folder laid out as MNIST's is.
    /// </summary>
    public static MlpData Read(string path, MlpDataOptions? options = null)
    {
        using var arena = new Arena();
        gpu_mlp_data_read(Require.Text(path), (options ?? new()).ToNative(arena), out var handle).CheckRead(path);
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
}
