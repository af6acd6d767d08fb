namespace LibGpu;

/// <summary>A language's n-grams. It never changes and belongs to no context, so threads may share it.</summary>
public sealed unsafe class CipherModel : IDisposable
{
    private static readonly CipherModelHandle None = new();

    private readonly CipherModelHandle handle;

    private CipherModel(CipherModelHandle handle)
    {
        this.handle = handle;
        using Lease lease = handle.Lease();
        gpu_cipher_model_get_info(handle, out var info, sizeof(gpu_cipher_model_info)).Check();
        Order = checked((int)info.order);
        Letters = Copy.Texts(info.letters, info.letter_count);
        CorpusLetterCount = info.corpus_letters;
        Credit = Copy.Text(info.credit);
    }

    private delegate Status Factory(long count, byte** texts, in gpu_cipher_model_options options, out CipherModelHandle model);

    /// <summary>The length of its longest n-grams.</summary>
    public int Order { get; }

    /// <summary>Its alphabet.</summary>
    public ImmutableArray<string> Letters { get; }

    /// <summary>The size of the texts that it was made from.</summary>
    public long CorpusLetterCount { get; }

    /// <summary>The credit for those texts, or empty.</summary>
    public string Credit { get; }

    internal CipherModelHandle Handle => handle.Live(this);

    /// <summary>A model that is part of the library. Keep it, since its table is made on first use.</summary>
    public static CipherModel CreateBuiltIn(CipherLanguage language)
    {
        gpu_cipher_model_create_built_in(language, out var handle).Check();
        return new CipherModel(handle);
    }

    /// <summary>The English model that is part of the library.</summary>
    public static CipherModel CreateEnglish() => CreateBuiltIn(CipherLanguage.En);

    /// <summary>Counts the n-grams of texts, up to an order from 2 to 5. The credit is kept in the model.</summary>
    public static CipherModel Create(IEnumerable<string> texts, int order = 5, string? credit = null) =>
        Create(texts, new CipherModelOptions { Order = order, Credit = credit });

    /// <summary>Counts the n-grams of files, up to an order from 2 to 5. The credit is kept in the model.</summary>
    public static CipherModel CreateFromFiles(IEnumerable<string> paths, int order = 5, string? credit = null) =>
        CreateFromFiles(paths, new CipherModelOptions { Order = order, Credit = credit });

    /// <summary>Counts the n-grams and words of texts.</summary>
    public static CipherModel Create(IEnumerable<string> texts, CipherModelOptions options) =>
        Create(gpu_cipher_model_create_with_options, texts, nameof(texts), options);

    /// <summary>Counts the n-grams and words of files.</summary>
    public static CipherModel CreateFromFiles(IEnumerable<string> paths, CipherModelOptions options) =>
        Create(gpu_cipher_model_create_from_files_with_options, paths, nameof(paths), options);

    /// <summary>Reads what <see cref="Write"/> wrote.</summary>
    public static CipherModel Read(string path)
    {
        gpu_cipher_model_read(Require.Text(path), out var handle).CheckRead(path);
        return new CipherModel(handle);
    }

    /// <summary>Writes the counts, compressed.</summary>
    public void Write(string path) => gpu_cipher_model_write(Handle, Require.Text(path)).Check();

    /// <inheritdoc/>
    public void Dispose() => handle.Dispose();

    /// <summary>It is a null pointer for no model.</summary>
    internal static CipherModelHandle HandleOf(CipherModel? model) => model?.Handle ?? None;

    private static CipherModel Create(Factory create, IEnumerable<string> items, string name, CipherModelOptions options)
    {
        string[] all = [.. Require.NotNull(items, name)];
        using var arena = new Arena();
        gpu_cipher_model_options native = Require.NotNull(options).PlainOptions(arena);
        create(all.Length, arena.Texts(all, name), native, out var handle).Check();
        return new CipherModel(handle);
    }
}
