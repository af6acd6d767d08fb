namespace LibGpu;

/// <summary>
/// The different words of a list, a list with counts, a text or IVTFF. It never changes and belongs to no context.
/// </summary>
public sealed unsafe class CipherWords : IDisposable
{
    private readonly CipherWordsHandle handle;

    private CipherWords(CipherWordsHandle handle)
    {
        this.handle = handle;
        using Lease lease = handle.Lease();
        gpu_cipher_words_get_info(handle, out var info, sizeof(gpu_cipher_words_info)).Check();
        Words = Copy.Texts(info.words, info.count);
        Sets = Copy.Values(info.sets, info.count);
        Letters = Copy.Texts(info.letters, info.letter_count);
        Warnings = Copy.Lines(info.warnings);
    }

    /// <summary>The words, the commonest first.</summary>
    public ImmutableArray<string> Words { get; }

    /// <summary>Each word's letters, with bit i for letter i.</summary>
    public ImmutableArray<ulong> Sets { get; }

    /// <summary>The alphabet, of at most 64 letters.</summary>
    public ImmutableArray<string> Letters { get; }

    /// <summary>What the reader assumed or skipped.</summary>
    public ImmutableArray<string> Warnings { get; }

    private CipherWordsHandle Handle => handle.Live(this);

    /// <summary>The words of a string.</summary>
    public static CipherWords Create(string content, CipherWordsOptions? options = null)
    {
        using var arena = new Arena();
        gpu_cipher_words_options native = (options ?? new()).PlainOptions(arena);
        gpu_cipher_words_create(Require.Text(content), native, out var handle).Check();
        return new CipherWords(handle);
    }

    /// <summary>The words of a file.</summary>
    public static CipherWords Read(string path, CipherWordsOptions? options = null)
    {
        using var arena = new Arena();
        gpu_cipher_words_options native = (options ?? new()).PlainOptions(arena);
        gpu_cipher_words_read(Require.Text(path), native, out var handle).CheckRead(path);
        return new CipherWords(handle);
    }

    /// <summary>Searches for the key that puts the most words in a lexicon, and does the same against decoys.</summary>
    /// <remarks>The progress's value is the most hits.</remarks>
    /// <exception cref="OperationCanceledException{TResult}">
    /// It holds the best <see cref="CipherMatchResult"/> so far.
    /// </exception>
    public CipherMatchResult Match(
        GpuContext context, CipherWords lexicon, CipherMatchOptions? options = null,
        IProgress<GpuProgress>? progress = null, CancellationToken cancellationToken = default) =>
        Run(context, lexicon, new GivenKeys(), options, progress, cancellationToken);

    /// <summary>
    /// Scores given keys in place of a search. Each has, for every one of <see cref="Letters"/>, a place in the
    /// lexicon's alphabet.
    /// </summary>
    /// <inheritdoc cref="Match"/>
    public CipherMatchResult MatchKeys(
        GpuContext context, CipherWords lexicon, ReadOnlyGpuSpan<byte> keys, CipherMatchOptions? options = null,
        IProgress<GpuProgress>? progress = null, CancellationToken cancellationToken = default)
    {
        using Lease lease = keys.Lease(Require.NotNull(context));
        fixed (byte* first = &keys.First)
        {
            var given = new GivenKeys(CountKeys(keys.Length, nameof(keys)), Keys: (nint)first);
            return Run(context, lexicon, given, options, progress, cancellationToken);
        }
    }

    /// <summary>
    /// Scores given binary matrices in place of a search. Each has, for every one of <see cref="Letters"/>, a set of
    /// the lexicon's letters.
    /// </summary>
    /// <inheritdoc cref="Match"/>
    public CipherMatchResult MatchMatrices(
        GpuContext context, CipherWords lexicon, ReadOnlyGpuSpan<ulong> matrices, CipherMatchOptions? options = null,
        IProgress<GpuProgress>? progress = null, CancellationToken cancellationToken = default)
    {
        long count = CountKeys(matrices.Length, nameof(matrices));
        using Lease lease = matrices.Lease(Require.NotNull(context));
        fixed (ulong* first = &matrices.First)
            return Run(context, lexicon, new(count, Matrices: (nint)first), options, progress, cancellationToken);
    }

    /// <summary>Scores the keys in a file in place of a search: JSON, a line of letters for each, or .npy.</summary>
    /// <inheritdoc cref="Match"/>
    public CipherMatchResult MatchKeyFile(
        GpuContext context, CipherWords lexicon, string path, CipherMatchOptions? options = null,
        IProgress<GpuProgress>? progress = null, CancellationToken cancellationToken = default) =>
        Run(context, lexicon, new GivenKeys(Path: Require.Text(path)), options, progress, cancellationToken);

    /// <inheritdoc/>
    public void Dispose() => handle.Dispose();

    // With no keys the library would search, which is not what was asked.
    private long CountKeys(long length, string name) =>
        length > 0 ? Require.Rows(length, Letters.Length, name) : throw new ArgumentException("It is empty.", name);

    private CipherMatchResult Run(
        GpuContext context, CipherWords lexicon, GivenKeys given, CipherMatchOptions? options,
        IProgress<GpuProgress>? progress, CancellationToken cancellationToken)
    {
        using var arena = new Arena();
        using var watcher = new Watcher(progress, null, cancellationToken);
        gpu_cipher_match_options native = (options ?? new()).PlainOptions(arena);
        native.progress = watcher.OnProgress;
        native.user_data = watcher.UserData;
        native.key_count = given.Count;
        native.keys = (byte*)given.Keys;
        native.matrices = (ulong*)given.Matrices;
        native.keys_path = arena.Text(given.Path);
        using var call = Require.NotNull(context).Handle.Enter();
        Status status = gpu_cipher_match(call.Context, Handle, Require.NotNull(lexicon).Handle, native, out var found);
        using (found)
            return watcher.Finish(status, found, made => new CipherMatchResult(made, Words.Length));
    }

    private readonly record struct GivenKeys(long Count = 0, nint Keys = 0, nint Matrices = 0, string? Path = null);
}
