namespace LibGpu.Interop;

// The operations of gpu/tensor.h.
internal static unsafe partial class Native
{
    [LibraryImport(Library)]
    public static partial Status gpu_tensor_add(TensorHandle a, TensorHandle b, out TensorHandle result);

    [LibraryImport(Library)]
    public static partial Status gpu_tensor_sub(TensorHandle a, TensorHandle b, out TensorHandle result);

    [LibraryImport(Library)]
    public static partial Status gpu_tensor_mul(TensorHandle a, TensorHandle b, out TensorHandle result);

    [LibraryImport(Library)]
    public static partial Status gpu_tensor_div(TensorHandle a, TensorHandle b, out TensorHandle result);

    [LibraryImport(Library)]
    public static partial Status gpu_tensor_pow(TensorHandle a, TensorHandle b, out TensorHandle result);

    [LibraryImport(Library)]
    public static partial Status gpu_tensor_add_into(TensorHandle a, TensorHandle b, TensorHandle @out);

    [LibraryImport(Library)]
    public static partial Status gpu_tensor_sub_into(TensorHandle a, TensorHandle b, TensorHandle @out);

    [LibraryImport(Library)]
    public static partial Status gpu_tensor_mul_into(TensorHandle a, TensorHandle b, TensorHandle @out);

    [LibraryImport(Library)]
    public static partial Status gpu_tensor_div_into(TensorHandle a, TensorHandle b, TensorHandle @out);

    [LibraryImport(Library)]
    public static partial Status gpu_tensor_add_in_place(TensorHandle a, TensorHandle b);

    [LibraryImport(Library)]
    public static partial Status gpu_tensor_sub_in_place(TensorHandle a, TensorHandle b);

    [LibraryImport(Library)]
    public static partial Status gpu_tensor_mul_in_place(TensorHandle a, TensorHandle b);

    [LibraryImport(Library)]
    public static partial Status gpu_tensor_div_in_place(TensorHandle a, TensorHandle b);

    [LibraryImport(Library)]
    public static partial Status gpu_tensor_add_scalar(TensorHandle a, float b, out TensorHandle result);

    [LibraryImport(Library)]
    public static partial Status gpu_tensor_sub_scalar(TensorHandle a, float b, out TensorHandle result);

    [LibraryImport(Library)]
    public static partial Status gpu_tensor_mul_scalar(TensorHandle a, float b, out TensorHandle result);

    [LibraryImport(Library)]
    public static partial Status gpu_tensor_div_scalar(TensorHandle a, float b, out TensorHandle result);

    [LibraryImport(Library)]
    public static partial Status gpu_tensor_pow_scalar(TensorHandle a, float b, out TensorHandle result);

    [LibraryImport(Library)]
    public static partial Status gpu_tensor_scalar_sub(float a, TensorHandle b, out TensorHandle result);

    [LibraryImport(Library)]
    public static partial Status gpu_tensor_scalar_div(float a, TensorHandle b, out TensorHandle result);

    [LibraryImport(Library)]
    public static partial Status gpu_tensor_sqrt(TensorHandle a, out TensorHandle result);

    [LibraryImport(Library)]
    public static partial Status gpu_tensor_exp(TensorHandle a, out TensorHandle result);

    [LibraryImport(Library)]
    public static partial Status gpu_tensor_log(TensorHandle a, out TensorHandle result);

    [LibraryImport(Library)]
    public static partial Status gpu_tensor_neg(TensorHandle a, out TensorHandle result);

    [LibraryImport(Library)]
    public static partial Status gpu_tensor_abs(TensorHandle a, out TensorHandle result);

    [LibraryImport(Library)]
    public static partial Status gpu_tensor_tanh(TensorHandle a, out TensorHandle result);

    [LibraryImport(Library)]
    public static partial Status gpu_tensor_sigmoid(TensorHandle a, out TensorHandle result);

    [LibraryImport(Library)]
    public static partial Status gpu_tensor_relu(TensorHandle a, out TensorHandle result);

    [LibraryImport(Library)]
    public static partial Status gpu_tensor_relu_backward(TensorHandle a, TensorHandle grad, out TensorHandle result);

    [LibraryImport(Library)]
    public static partial Status gpu_tensor_reshape(
        TensorHandle a, long rank, ReadOnlySpan<long> shape, out TensorHandle result);

    [LibraryImport(Library)]
    public static partial Status gpu_tensor_permute(
        TensorHandle a, long rank, ReadOnlySpan<long> axes, out TensorHandle result);

    [LibraryImport(Library)]
    public static partial Status gpu_tensor_transpose(
        TensorHandle a, long first_axis, long second_axis, out TensorHandle result);

    [LibraryImport(Library)]
    public static partial Status gpu_tensor_slice(
        TensorHandle a, long axis, long start, long stop, long step, out TensorHandle result);

    [LibraryImport(Library)]
    public static partial Status gpu_tensor_expand(
        TensorHandle a, long rank, ReadOnlySpan<long> shape, out TensorHandle result);

    [LibraryImport(Library)]
    public static partial Status gpu_tensor_detach(TensorHandle a, out TensorHandle result);

    [LibraryImport(Library)]
    public static partial Status gpu_tensor_concatenate(long count, nint* tensors, long axis, out TensorHandle result);

    [LibraryImport(Library)]
    public static partial Status gpu_tensor_repeat(TensorHandle a, long axis, long count, out TensorHandle result);

    [LibraryImport(Library)]
    public static partial Status gpu_tensor_select(
        TensorHandle a, long axis, TensorHandle indices, out TensorHandle result);

    [LibraryImport(Library)]
    public static partial Status gpu_tensor_select_set(TensorHandle a, long axis, TensorHandle indices, float value);

    [LibraryImport(Library)]
    public static partial Status gpu_tensor_sum(
        TensorHandle a, long count, ReadOnlySpan<long> axes, int keep_axes, out TensorHandle result);

    [LibraryImport(Library)]
    public static partial Status gpu_tensor_mean(
        TensorHandle a, long count, ReadOnlySpan<long> axes, int keep_axes, out TensorHandle result);

    [LibraryImport(Library)]
    public static partial Status gpu_tensor_max(
        TensorHandle a, long count, ReadOnlySpan<long> axes, int keep_axes, out TensorHandle result);

    [LibraryImport(Library)]
    public static partial Status gpu_tensor_argmax(
        TensorHandle a, long count, ReadOnlySpan<long> axes, int keep_axes, out TensorHandle result);

    [LibraryImport(Library)]
    public static partial Status gpu_tensor_matmul(TensorHandle a, TensorHandle b, out TensorHandle result);

    [LibraryImport(Library)]
    public static partial Status gpu_tensor_softmax(TensorHandle a, long axis, out TensorHandle result);

    [LibraryImport(Library)]
    public static partial Status gpu_tensor_log_softmax(TensorHandle a, long axis, out TensorHandle result);

    [LibraryImport(Library)]
    public static partial Status gpu_tensor_cross_entropy(
        TensorHandle logits, TensorHandle labels, out TensorHandle result);

    [LibraryImport(Library)]
    public static partial Status gpu_tensor_conv2d(
        TensorHandle input, TensorHandle weights, TensorHandle bias, long stride_y, long stride_x, long padding_y,
        long padding_x, out TensorHandle result);

    [LibraryImport(Library)]
    public static partial Status gpu_tensor_max_pool2d(
        TensorHandle input, long window_y, long window_x, long stride_y, long stride_x, long padding_y, long padding_x,
        out TensorHandle result);
}
