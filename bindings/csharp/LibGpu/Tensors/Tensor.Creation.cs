namespace LibGpu;

public sealed unsafe partial class Tensor
{
    /// <summary>A vector with a copy of the values.</summary>
    public static Tensor Create(GpuContext context, ReadOnlySpan<float> values) =>
        Create(context, values, [values.Length]);

    /// <summary>An int64 vector with a copy of the values, such as labels.</summary>
    public static Tensor CreateInt64(GpuContext context, ReadOnlySpan<long> values) =>
        CreateInt64(context, values, [values.Length]);

    /// <summary>A tensor with a copy of row-major values, which must be as many as the shape holds.</summary>
    public static Tensor Create(GpuContext context, ReadOnlySpan<float> values, ReadOnlySpan<long> shape) =>
        Create(context, TensorType.Float32, values, shape);

    /// <inheritdoc cref="Create(GpuContext, ReadOnlySpan{float}, ReadOnlySpan{long})"/>
    public static Tensor CreateInt64(GpuContext context, ReadOnlySpan<long> values, ReadOnlySpan<long> shape) =>
        Create(context, TensorType.Int64, values, shape);

    /// <inheritdoc cref="Create(GpuContext, ReadOnlySpan{float}, ReadOnlySpan{long})"/>
    public static Tensor CreateBool(GpuContext context, ReadOnlySpan<bool> values, ReadOnlySpan<long> shape) =>
        Create(context, TensorType.Bool, values, shape);

    /// <summary>A copy of a matrix.</summary>
    public static Tensor Create(GpuContext context, float[,] values) =>
        Create(context, Require.Elements(values), [values.GetLength(0), values.GetLength(1)]);

    /// <summary>A tensor of zeros.</summary>
    public static Tensor Zeros(GpuContext context, ReadOnlySpan<long> shape, TensorType type = TensorType.Float32) =>
        Full(context, shape, 0, type);

    /// <summary>The only array of a .npy, safetensors or IDX file, or a table in text.</summary>
    public static Tensor Read(GpuContext context, string path, TensorType type = TensorType.Auto)
    {
        using var call = Enter(context);
        gpu_tensor_read(call.Context, Require.Text(path), type, out var result).CheckRead(path);
        return new(context, Status.Ok, result);
    }

    /// <summary>
    /// Shares the memory of a <c>DLManagedTensor*</c> of float32, int64 or bool on the context's device. On
    /// success the tensor owns it, and calls its deleter after the last use.
    /// </summary>
    /// <remarks>
    /// Nothing waits: the other side works on <see cref="GpuContext.Stream"/>, or uses
    /// <see cref="GpuContext.OrderAfter"/>.
    /// </remarks>
    public static Tensor FromDLPack(GpuContext context, nint managedTensor)
    {
        using var call = Enter(context);
        return new(context, gpu_tensor_from_dlpack(call.Context, managedTensor, out var result), result);
    }

    /// <summary>As <see cref="FromDLPack"/>, for a <c>DLManagedTensorVersioned*</c>, which may be read-only.</summary>
    public static Tensor FromDLPackVersioned(GpuContext context, nint managedTensor)
    {
        using var call = Enter(context);
        return new(context, gpu_tensor_from_dlpack_versioned(call.Context, managedTensor, out var result), result);
    }

    private static Tensor Create<T>(
        GpuContext context, TensorType type, ReadOnlySpan<T> values, ReadOnlySpan<long> shape) where T : unmanaged
    {
        Require.Shape(values.Length, shape, nameof(values));
        using var call = Enter(context);
        fixed (T* first = values)
            return new(context, gpu_tensor_create(call.Context, type, shape.Length, shape, first, out var made), made);
    }
}
