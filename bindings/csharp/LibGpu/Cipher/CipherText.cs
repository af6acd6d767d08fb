using System.Text;

namespace LibGpu;

/// <summary>
/// A ciphertext with its layout: plain, numeric or IVTFF. It never changes and belongs to no context.
/// </summary>
public sealed unsafe class CipherText : IDisposable
{
    private readonly CipherTextHandle handle;

    private CipherText(CipherTextHandle handle)
    {
        this.handle = handle;
        using Lease lease = handle.Lease();
        gpu_cipher_text_get_info(handle, out var info, sizeof(gpu_cipher_text_info)).Check();
        Length = info.length;
        Symbols = Copy.Texts(info.symbols, info.symbol_count);
        SymbolKind = info.symbol_kind;
        Spaces = info.spaces;
        Warnings = Copy.Lines(info.warnings);
    }

    /// <summary>Its length in symbols.</summary>
    public long Length { get; }

    /// <summary>Its different symbols.</summary>
    public ImmutableArray<string> Symbols { get; }

    /// <summary>What was taken for a symbol.</summary>
    public CipherSymbols SymbolKind { get; }

    /// <summary>What the spaces were taken to mean.</summary>
    public CipherSpaces Spaces { get; }

    /// <summary>What the reader assumed or skipped.</summary>
    public ImmutableArray<string> Warnings { get; }

    private CipherTextHandle Handle => handle.Live(this);

    /// <summary>A ciphertext from a string.</summary>
    public static CipherText Create(
        string content, CipherSymbols symbols = CipherSymbols.Auto, CipherSpaces spaces = CipherSpaces.Auto) =>
        Create(content, new CipherTextOptions { Symbols = symbols, Spaces = spaces });

    /// <summary>A ciphertext from a file.</summary>
    public static CipherText Read(
        string path, CipherSymbols symbols = CipherSymbols.Auto, CipherSpaces spaces = CipherSpaces.Auto) =>
        Read(path, new CipherTextOptions { Symbols = symbols, Spaces = spaces });

    /// <summary>A ciphertext from a string.</summary>
    public static CipherText Create(string content, CipherTextOptions options)
    {
        using var arena = new Arena();
        Require.Text(content);
        gpu_cipher_text_options native = Require.NotNull(options).PlainOptions(arena);
        gpu_cipher_text_create_with_options(content, native, out var handle).Check();
        return new CipherText(handle);
    }

    /// <summary>A ciphertext from a file.</summary>
    public static CipherText Read(string path, CipherTextOptions options)
    {
        using var arena = new Arena();
        Require.Text(path);
        gpu_cipher_text_options native = Require.NotNull(options).PlainOptions(arena);
        gpu_cipher_text_read_with_options(path, native, out var handle).CheckRead(path);
        return new CipherText(handle);
    }

    /// <summary>Gives its statistics and its likely families.</summary>
    /// <param name="model">The plaintext's language; null for any built-in one.</param>
    public CipherAnalysis Analyze(CipherModel? model = null)
    {
        gpu_cipher_analyze(Handle, CipherModel.HandleOf(model), out var analysis).Check();
        using (analysis)
            return new CipherAnalysis(analysis);
    }

    /// <summary>Searches for the family and key that make the text most like a language.</summary>
    /// <param name="context">The device.</param>
    /// <param name="model">The language; null for any built-in one.</param>
    /// <param name="options">Null for the defaults.</param>
    /// <param name="progress">Its value is the best score.</param>
    /// <param name="cancellationToken">Stops the search.</param>
    /// <exception cref="OperationCanceledException{TResult}">
    /// It holds the best <see cref="CipherSolveResult"/> so far.
    /// </exception>
    public CipherSolveResult Solve(
        GpuContext context, CipherModel? model = null, CipherSolveOptions? options = null,
        IProgress<GpuProgress>? progress = null, CancellationToken cancellationToken = default)
    {
        using var arena = new Arena();
        using var watcher = new Watcher(progress, null, cancellationToken);
        gpu_cipher_solve_options native = (options ?? new()).ToNative(arena, watcher);
        using var call = Require.NotNull(context).Handle.Enter();
        Status status = gpu_cipher_solve(call.Context, Handle, CipherModel.HandleOf(model), native, out var found);
        using (found)
            return watcher.Finish(status, found, static made => new CipherSolveResult(made));
    }

    /// <summary>Applies a key, keeping the layout. A symbol that the key lacks becomes _.</summary>
    public string Translate(CipherKey key) => Translate(key, out _);

    /// <summary>Applies a key, and counts the different symbols that it lacks.</summary>
    public string Translate(CipherKey key, out int unknownSymbolCount)
    {
        gpu_cipher_text_translate(Handle, Require.NotNull(key).Handle, default, 0, out long size, out _).Check();
        var plaintext = new byte[size];
        gpu_cipher_text_translate(Handle, key.Handle, plaintext, size, out _, out long unknown).Check();
        unknownSymbolCount = checked((int)unknown);
        return Encoding.UTF8.GetString(plaintext.AsSpan(..^1));
    }

    /// <inheritdoc/>
    public void Dispose() => handle.Dispose();
}
