namespace LibGpu;

/// <summary>An array as a file holds it.</summary>
/// <param name="Shape">The length of each axis.</param>
/// <param name="StoredType">Such as "float64", or "text" for a table.</param>
/// <param name="IsReadable">False for a type such as float8. The file's other arrays can still be read.</param>
/// <param name="HasIntegers">Whether integers are stored, or a table holds only whole numbers.</param>
public sealed record StoredArray(ImmutableArray<long> Shape, string StoredType, bool IsReadable, bool HasIntegers);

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

    /// <summary>The same, for a table whose first row could be either data or a header.</summary>
    public static TensorFile Read(string path, ArrayHeader header)
    {
        gpu_tensor_file_read_with_header(Require.Text(path), header, out var handle).CheckRead(path);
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
    /// <param name="type">Float32 rounds, and int64 refuses a fraction. Auto rounds no integer.</param>
    public Tensor GetTensor(GpuContext context, string? name = null, TensorType type = TensorType.Auto)
    {
        Require.OptionalText(name);
        using var call = Tensor.Enter(context);
        Status status = gpu_tensor_file_get_tensor(handle.Live(this), call.Context, name, type, out var result);
        return new(context, status, result);
    }

    /// <summary>An array's shape and type. With no name, those of the file's only array.</summary>
    public StoredArray Describe(string? name = null)
    {
        Require.OptionalText(name);
        using Lease lease = handle.Live(this).Lease();
        gpu_tensor_file_get_array(handle, name, out var array, sizeof(gpu_tensor_file_array)).Check();
        return new(
            Copy.Values(array.shape, array.rank), Copy.Text(array.stored_type), array.readable != 0,
            array.of_integers != 0);
    }

    /// <summary>An array's values in float64, row-major.</summary>
    public double[] GetDoubles(string? name = null)
    {
        StoredArray array = Describe(name);
        var values = new double[array.Shape.Aggregate(array.IsReadable ? 1L : 0L, (count, length) => count * length)];
        gpu_tensor_file_get_float64(handle.Live(this), name, values, values.Length).Check();
        return values;
    }

    /// <summary>Writes row-major float64 values in a format of <see cref="ArrayFile.Write"/>.</summary>
    public static void WriteDoubles(string path, ReadOnlySpan<double> values, ReadOnlySpan<long> shape)
    {
        Require.Shape(values.Length, shape, nameof(values));
        gpu_array_write_float64(Require.Text(path), shape.Length, shape, values).Check();
    }

    /// <inheritdoc/>
    public void Dispose() => handle.Dispose();
}
