namespace LibGpu;

public sealed partial class Tensor
{
    private delegate Status Reduction(
        TensorHandle a, long count, ReadOnlySpan<long> axes, int keepAxes, out TensorHandle result);

    /// <summary>The sum over some axes, or over all if none is given.</summary>
    /// <param name="axes">The axes to reduce.</param>
    /// <param name="keepAxes">Whether they stay, with length 1.</param>
    public Tensor Sum(ReadOnlySpan<int> axes = default, bool keepAxes = false) =>
        Reduce(gpu_tensor_sum, axes, keepAxes);

    /// <summary>The sum over one axis, which stays with length 1 if <paramref name="keepAxes"/> is set.</summary>
    public Tensor Sum(int axis, bool keepAxes = false) => Sum([axis], keepAxes);

    /// <summary>The mean over some axes, or over all if none is given.</summary>
    /// <inheritdoc cref="Sum(ReadOnlySpan{int}, bool)"/>
    public Tensor Mean(ReadOnlySpan<int> axes = default, bool keepAxes = false) =>
        Reduce(gpu_tensor_mean, axes, keepAxes);

    /// <summary>The mean over one axis.</summary>
    public Tensor Mean(int axis, bool keepAxes = false) => Mean([axis], keepAxes);

    /// <summary>
    /// The maximum over some axes, or over all. It is NaN if any value is, and equals share the gradient.
    /// </summary>
    /// <inheritdoc cref="Sum(ReadOnlySpan{int}, bool)"/>
    public Tensor Max(ReadOnlySpan<int> axes = default, bool keepAxes = false) =>
        Reduce(gpu_tensor_max, axes, keepAxes);

    /// <summary>The maximum over one axis.</summary>
    public Tensor Max(int axis, bool keepAxes = false) => Max([axis], keepAxes);

    /// <summary>The int64 position of the first maximum, counted row-major through some axes, or through all.</summary>
    /// <inheritdoc cref="Sum(ReadOnlySpan{int}, bool)"/>
    public Tensor ArgMax(ReadOnlySpan<int> axes = default, bool keepAxes = false) =>
        Reduce(gpu_tensor_argmax, axes, keepAxes);

    /// <summary>The int64 position of the first maximum along one axis.</summary>
    public Tensor ArgMax(int axis, bool keepAxes = false) => ArgMax([axis], keepAxes);

    /// <summary>NumPy's matmul: vectors, matrices, or batches of them, whose leading axes broadcast.</summary>
    public Tensor MatMul(Tensor other) => Apply(gpu_tensor_matmul, Operand(other));

    /// <summary>Exponentials that sum to 1 along an axis.</summary>
    public Tensor Softmax(int axis = -1) => Apply<long>(gpu_tensor_softmax, axis);

    /// <summary>The logarithm of <see cref="Softmax"/>, without its underflow.</summary>
    public Tensor LogSoftmax(int axis = -1) => Apply<long>(gpu_tensor_log_softmax, axis);

    /// <summary>The mean loss of these logits, which are [samples, classes, ...] or [classes].</summary>
    /// <param name="labels">Int64, with that shape less the classes.</param>
    public Tensor CrossEntropy(Tensor labels) => Apply(gpu_tensor_cross_entropy, Operand(labels));

    /// <summary>Convolves these [images, channels, y, x], or one image.</summary>
    /// <param name="weights">[filters, channels, y, x].</param>
    /// <param name="bias">[filters], or null.</param>
    /// <param name="stride">(1, 1) by default.</param>
    /// <param name="padding">Zeros on each side.</param>
    public Tensor Conv2D(
        Tensor weights, Tensor? bias = null, (int Y, int X)? stride = null, (int Y, int X) padding = default)
    {
        (int y, int x) = stride ?? (1, 1);
        using var call = Enter();
        Status status = gpu_tensor_conv2d(
            Handle, Operand(weights), OptionalOperand(bias), y, x, padding.Y, padding.X, out var result);
        return new(Context, status, result);
    }

    /// <summary>The maximum of each window over the last two axes.</summary>
    /// <param name="window">Its size.</param>
    /// <param name="stride">The window's size by default.</param>
    /// <param name="padding">At most half the window. It never wins.</param>
    public Tensor MaxPool2D((int Y, int X) window, (int Y, int X)? stride = null, (int Y, int X) padding = default)
    {
        (int y, int x) = stride ?? window;
        using var call = Enter();
        Status status = gpu_tensor_max_pool2d(Handle, window.Y, window.X, y, x, padding.Y, padding.X, out var result);
        return new(Context, status, result);
    }

    private Tensor Reduce(Reduction operation, ReadOnlySpan<int> axes, bool keepAxes)
    {
        using var call = Enter();
        return new(Context, operation(Handle, axes.Length, Widen(axes), keepAxes ? 1 : 0, out var result), result);
    }
}
