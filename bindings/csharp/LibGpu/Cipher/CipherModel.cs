namespace LibGpu;

/// <summary>A language's n-grams. It never changes and belongs to no context, so threads may share it.</summary>
public sealed unsafe class CipherModel : IDisposable
{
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

    private delegate Status Factory(long count, byte** texts, long order, string? credit, out CipherModelHandle model);

    /// <summary>The length of its longest n-grams.</summary>
    public int Order { get; }

    /// <summary>Its alphabet.</summary>
    public ImmutableArray<string> Letters { get; }

    /// <summary>The size of the texts that it was made from.</summary>
    public long CorpusLetterCount { get; }

    /// <summary>The credit for those texts, or empty.</summary>
    public string Credit { get; }

    internal CipherModelHandle Handle => handle.Live(this);

    /// <summary>The English model that is part of the library. Keep it, since its table is made on first use.</summary>
    public static CipherModel CreateEnglish()
    {
        gpu_cipher_model_create_english(out var handle).Check();
        return new CipherModel(handle);
    }

    /// <summary>Counts the n-grams of texts, up to an order from 2 to 5. The credit is kept in the model.</summary>
    public static CipherModel Create(IEnumerable<string> texts, int order = 5, string? credit = null) =>
        Create(gpu_cipher_model_create, texts, nameof(texts), order, credit);

    /// <summary>Counts the n-grams of files, up to an order from 2 to 5. The credit is kept in the model.</summary>
    public static CipherModel CreateFromFiles(IEnumerable<string> paths, int order = 5, string? credit = null) =>
        Create(gpu_cipher_model_create_from_files, paths, nameof(paths), order, credit);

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

    private static CipherModel Create(Factory create, IEnumerable<string> items, string name, int order, string? credit)
    {
        string[] all = [.. Require.NotNull(items, name)];
        using var arena = new Arena();
        create(all.Length, arena.Texts(all, name), order, Require.OptionalText(credit), out var handle).Check();
        return new CipherModel(handle);
    }
}
