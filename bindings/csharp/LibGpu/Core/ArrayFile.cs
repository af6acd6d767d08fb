namespace LibGpu;

/// <summary>A file's numbers as float32 in managed memory.</summary>
public sealed unsafe class ArrayFile
{
    private ArrayFile(in gpu_array_info info)
    {
        Shape = Copy.Values(info.shape, info.rank);
        Values = Copy.Values(info.values, Shape.Aggregate(1L, (size, length) => size * length));
        Warnings = Copy.Lines(info.warnings);
    }

    /// <summary>The length of each axis.</summary>
    public ImmutableArray<long> Shape { get; }

    /// <summary>The numbers, row-major.</summary>
    public ImmutableArray<float> Values { get; }

    /// <summary>What the reader skipped.</summary>
    public ImmutableArray<string> Warnings { get; }

    /// <summary>Reads .npy, IDX, safetensors with one array, or a table in text, which has rank 2.</summary>
    public static ArrayFile Read(string path)
    {
        gpu_array_read(Require.Text(path), out var handle).CheckRead(path);
        return Take(handle);
    }

    /// <summary>The same, for a table whose first row could be either data or a header.</summary>
    public static ArrayFile Read(string path, ArrayHeader header)
    {
        gpu_array_read_with_header(Require.Text(path), header, out var handle).CheckRead(path);
        return Take(handle);
    }

    private static ArrayFile Take(ArrayHandle handle)
    {
        using (handle)
        {
            gpu_array_get_info(handle, out var info, sizeof(gpu_array_info)).Check();
            return new ArrayFile(info);
        }
    }

    /// <summary>
    /// Writes row-major values as .npy, .safetensors, .csv or .tsv by the extension, and otherwise as text with spaces.
    /// </summary>
    public static void Write(string path, ReadOnlySpan<float> values, ReadOnlySpan<long> shape)
    {
        Require.Text(path);
        Require.Shape(values.Length, shape, nameof(values));
        gpu_array_write(path, shape.Length, shape, values).Check();
    }
}
