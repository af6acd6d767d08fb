namespace LibGpu;

/// <summary>Which letter each symbol stands for. It never changes and belongs to no context.</summary>
public sealed unsafe class CipherKey : IDisposable
{
    private readonly CipherKeyHandle handle;

    private CipherKey(CipherKeyHandle handle)
    {
        this.handle = handle;
        using Lease lease = handle.Lease();
        gpu_cipher_key_get_info(handle, out var info, sizeof(gpu_cipher_key_info)).Check();
        Letters = Copy.Texts(info.symbols, info.count).Zip(Copy.Texts(info.letters, info.count))
            .ToDictionary(StringComparer.Ordinal).AsReadOnly();
    }

    /// <summary>Each symbol's letter, which is "" for none.</summary>
    public IReadOnlyDictionary<string, string> Letters { get; }

    internal CipherKeyHandle Handle => handle.Live(this);

    /// <summary>A key from symbols and their letters.</summary>
    public static CipherKey Create(IEnumerable<KeyValuePair<string, string>> letters)
    {
        KeyValuePair<string, string>[] pairs = [.. Require.NotNull(letters)];
        using var arena = new Arena();
        gpu_cipher_key_create(
            pairs.Length, arena.Texts([.. pairs.Select(pair => pair.Key)], nameof(letters)),
            arena.Texts([.. pairs.Select(pair => pair.Value)], nameof(letters)), out var handle).Check();
        return new CipherKey(handle);
    }

    /// <summary>Reads a JSON object of symbols and letters, or lines of a symbol and its letter.</summary>
    public static CipherKey Read(string path)
    {
        gpu_cipher_key_read(Require.Text(path), out var handle).CheckRead(path);
        return new CipherKey(handle);
    }

    /// <summary>Writes it as JSON.</summary>
    public void Write(string path) => gpu_cipher_key_write(Handle, Require.Text(path)).Check();

    /// <summary>Frees the key. The keys in a result are small, and may be left to the collector.</summary>
    public void Dispose() => handle.Dispose();

    /// <summary>A key that is part of a result, which it keeps alive.</summary>
    internal static CipherKey Within(Handle result, nint key) =>
        new(Interop.Handle.Borrow<CipherKeyHandle>(key, result));
}
