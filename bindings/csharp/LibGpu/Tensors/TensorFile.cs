namespace LibGpu;

/// <summary>The arrays of a .npy, safetensors or IDX file, or a table in text, known by its content.</summary>
public sealed unsafe class TensorFile : IDisposable
{
    private readonly TensorFileHandle handle;

    private TensorFile(TensorFileHandle handle)
    {
        this.handle = handle;
        using Lease lease = handle.Lease();
        gpu_tensor_file_get_info(handle, out var info, sizeof(gpu_tensor_file_info)).Check();
        Names = Copy.Texts(info.names, info.count);
        Warnings = Copy.Lines(info.warnings);
    }

    /// <summary>The arrays' names, sorted. The one array of a format without names is "".</summary>
    public ImmutableArray<string> Names { get; }

    /// <summary>What the reader passed over.</summary>
    public ImmutableArray<string> Warnings { get; }

    /// <summary>Reads a file.</summary>
    public static TensorFile Read(string path)
    {
        gpu_tensor_file_read(Require.Text(path), out var handle).CheckRead(path);
        return new TensorFile(handle);
    }

    /// <summary>Writes named tensors of one context as safetensors.</summary>
    public static void Write(string path, IEnumerable<KeyValuePair<string, Tensor>> tensors)
    {
        Require.Text(path);
        KeyValuePair<string, Tensor>[] named = [.. Require.NotNull(tensors)];
        Tensor[] values = Tensor.AtLeastOne(named.Select(each => each.Value), nameof(tensors));
        using var arena = new Arena();
        byte** names = arena.Texts([.. named.Select(each => each.Key)], nameof(tensors));
        nint* handles = Tensor.Borrow(arena, values, nameof(tensors));
        using var call = values[0].Enter();
        gpu_tensor_file_write(path, values.Length, names, handles).Check();
    }

    /// <summary>An array as a new tensor.</summary>
    /// <param name="context">Where to put it.</param>
    /// <param name="name">Null for the file's only array.</param>
    /// <param name="type">A value that it cannot hold is an error.</param>
    public Tensor GetTensor(GpuContext context, string? name = null, TensorType type = TensorType.Auto)
    {
        Require.OptionalText(name);
        using var call = Tensor.Enter(context);
        Status status = gpu_tensor_file_get_tensor(handle.Live(this), call.Context, name, type, out var result);
        return new(context, status, result);
    }

    /// <inheritdoc/>
    public void Dispose() => handle.Dispose();
}
