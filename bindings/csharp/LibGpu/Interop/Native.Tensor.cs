namespace LibGpu.Interop;

// The functions of gpu/tensor.h, less the operations.
internal static unsafe partial class Native
{
    [LibraryImport(Library)]
    public static partial Status gpu_tensor_create(
        ContextHandle context, TensorType type, long rank, ReadOnlySpan<long> shape, void* values,
        out TensorHandle result);

    [LibraryImport(Library)]
    public static partial Status gpu_tensor_full(
        ContextHandle context, TensorType type, long rank, ReadOnlySpan<long> shape, double value,
        out TensorHandle result);

    [LibraryImport(Library)]
    public static partial Status gpu_tensor_random_uniform(
        ContextHandle context, long rank, ReadOnlySpan<long> shape, float low, float high, ulong seed,
        out TensorHandle result);

    [LibraryImport(Library)]
    public static partial Status gpu_tensor_random_normal(
        ContextHandle context, long rank, ReadOnlySpan<long> shape, float mean, float deviation, ulong seed,
        out TensorHandle result);

    [LibraryImport(Library)]
    public static partial void gpu_tensor_destroy(nint tensor);

    [LibraryImport(Library)]
    public static partial Status gpu_tensor_get_info(TensorHandle tensor, out gpu_tensor_info info, long struct_size);

    [LibraryImport(Library)]
    public static partial Status gpu_tensor_get_values(TensorHandle tensor, TensorType type, void* values, long count);

    [LibraryImport(Library)]
    public static partial Status gpu_tensor_set_values(TensorHandle tensor, TensorType type, void* values, long count);

    [LibraryImport(Library)]
    public static partial Status gpu_tensor_get_item(TensorHandle tensor, out double value);

    [LibraryImport(Library)]
    public static partial Status gpu_tensor_get_data(TensorHandle tensor, out nint data);

    [LibraryImport(Library)]
    public static partial Status gpu_tensor_fill(TensorHandle tensor, double value);

    [LibraryImport(Library)]
    public static partial Status gpu_tensor_assign(TensorHandle tensor, TensorHandle source);

    [LibraryImport(Library)]
    public static partial Status gpu_tensor_clone(TensorHandle a, out TensorHandle result);

    [LibraryImport(Library)]
    public static partial Status gpu_tensor_contiguous(TensorHandle a, out TensorHandle result);

    [LibraryImport(Library)]
    public static partial Status gpu_tensor_convert(TensorHandle a, TensorType type, out TensorHandle result);

    [LibraryImport(Library)]
    public static partial Status gpu_tensor_to_context(TensorHandle a, ContextHandle context, out TensorHandle result);

    [LibraryImport(Library)]
    public static partial Status gpu_tensor_set_requires_grad(TensorHandle tensor, int required);

    [LibraryImport(Library)]
    public static partial Status gpu_tensor_backward(TensorHandle tensor, TensorHandle grad, int retain_graph);

    [LibraryImport(Library)]
    public static partial Status gpu_tensor_get_grad(TensorHandle tensor, out TensorHandle result);

    [LibraryImport(Library)]
    public static partial Status gpu_tensor_zero_grad(TensorHandle tensor);

    [LibraryImport(Library)]
    public static partial Status gpu_context_set_grad_enabled(ContextHandle context, int enabled, out int previous);

    [LibraryImport(Library)]
    public static partial Status gpu_optimizer_options_init(out gpu_optimizer_options options, long struct_size);

    [LibraryImport(Library)]
    public static partial Status gpu_optimizer_create(
        long count, nint* parameters, in gpu_optimizer_options options, out OptimizerHandle optimizer);

    [LibraryImport(Library)]
    public static partial void gpu_optimizer_destroy(nint optimizer);

    [LibraryImport(Library)]
    public static partial Status gpu_optimizer_step(OptimizerHandle optimizer);

    [LibraryImport(Library)]
    public static partial Status gpu_optimizer_zero_grad(OptimizerHandle optimizer);

    [LibraryImport(Library)]
    public static partial Status gpu_optimizer_set_learning_rate(OptimizerHandle optimizer, double learning_rate);

    [LibraryImport(Library)]
    public static partial Status gpu_recording_begin(ContextHandle context);

    [LibraryImport(Library)]
    public static partial Status gpu_recording_end(ContextHandle context, out RecordingHandle recording);

    [LibraryImport(Library)]
    public static partial Status gpu_recording_replay(RecordingHandle recording);

    [LibraryImport(Library)]
    public static partial void gpu_recording_destroy(nint recording);

    [LibraryImport(Library, StringMarshalling = StringMarshalling.Utf8)]
    public static partial Status gpu_tensor_file_read(string path, out TensorFileHandle file);

    [LibraryImport(Library)]
    public static partial void gpu_tensor_file_destroy(nint file);

    [LibraryImport(Library)]
    public static partial Status gpu_tensor_file_get_info(
        TensorFileHandle file, out gpu_tensor_file_info info, long struct_size);

    [LibraryImport(Library, StringMarshalling = StringMarshalling.Utf8)]
    public static partial Status gpu_tensor_file_get_tensor(
        TensorFileHandle file, ContextHandle context, string? name, TensorType type, out TensorHandle result);

    [LibraryImport(Library, StringMarshalling = StringMarshalling.Utf8)]
    public static partial Status gpu_tensor_file_write(string path, long count, byte** names, nint* tensors);

    [LibraryImport(Library, StringMarshalling = StringMarshalling.Utf8)]
    public static partial Status gpu_tensor_read(
        ContextHandle context, string path, TensorType type, out TensorHandle result);

    [LibraryImport(Library, StringMarshalling = StringMarshalling.Utf8)]
    public static partial Status gpu_tensor_write(TensorHandle tensor, string path);

    [LibraryImport(Library)]
    public static partial Status gpu_tensor_to_dlpack(TensorHandle tensor, out nint result);

    [LibraryImport(Library)]
    public static partial Status gpu_tensor_from_dlpack(ContextHandle context, nint managed, out TensorHandle result);
}
