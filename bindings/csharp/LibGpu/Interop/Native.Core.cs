namespace LibGpu.Interop;

// The functions of gpu/core.h.
internal static unsafe partial class Native
{
    [LibraryImport(Library)]
    public static partial byte* gpu_version();

    [LibraryImport(Library)]
    public static partial byte* gpu_last_error();

    [LibraryImport(Library)]
    public static partial Status gpu_device_count(out int count);

    [LibraryImport(Library)]
    public static partial Status gpu_device_get_info(int index, out gpu_device_info info, long struct_size);

    [LibraryImport(Library)]
    public static partial Status gpu_context_options_init(out gpu_context_options options, long struct_size);

    [LibraryImport(Library)]
    public static partial Status gpu_context_create(in gpu_context_options options, out ContextHandle context);

    [LibraryImport(Library)]
    public static partial void gpu_context_destroy(nint context);

    [LibraryImport(Library)]
    public static partial Status gpu_context_get_info(
        ContextHandle context, out gpu_context_info info, long struct_size);

    [LibraryImport(Library)]
    public static partial Status gpu_context_synchronize(ContextHandle context);

    [LibraryImport(Library)]
    public static partial Status gpu_context_order_after(ContextHandle context, nint stream);

    [LibraryImport(Library)]
    public static partial Status gpu_context_order_before(ContextHandle context, nint stream);

    [LibraryImport(Library)]
    public static partial Status gpu_context_trim(ContextHandle context);

    [LibraryImport(Library)]
    public static partial Status gpu_buffer_create(
        ContextHandle context, GpuMemoryKind kind, long bytes, out BufferHandle buffer);

    [LibraryImport(Library)]
    public static partial void gpu_buffer_destroy(nint buffer);

    [LibraryImport(Library)]
    public static partial nint gpu_buffer_data(BufferHandle buffer);

    [LibraryImport(Library)]
    public static partial Status gpu_memory_copy(ContextHandle context, void* to, void* from, long bytes);

    [LibraryImport(Library, StringMarshalling = StringMarshalling.Utf8)]
    public static partial Status gpu_file_check_writable(string path);

    [LibraryImport(Library, StringMarshalling = StringMarshalling.Utf8)]
    public static partial Status gpu_array_read(string path, out ArrayHandle array);

    [LibraryImport(Library)]
    public static partial void gpu_array_destroy(nint array);

    [LibraryImport(Library)]
    public static partial Status gpu_array_get_info(ArrayHandle array, out gpu_array_info info, long struct_size);

    [LibraryImport(Library, StringMarshalling = StringMarshalling.Utf8)]
    public static partial Status gpu_array_write(
        string path, long rank, ReadOnlySpan<long> shape, ReadOnlySpan<float> values);
}
