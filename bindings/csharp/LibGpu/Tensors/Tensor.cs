using System.Runtime.CompilerServices;

namespace LibGpu;

/// <summary>An array of 0 to 8 axes on a context's device, with PyTorch's operations and gradients.</summary>
/// <remarks>
/// Operands broadcast as in NumPy and share a context, and a negative axis counts from the end. Arithmetic on int64
/// is exact where PyTorch's gives integers, and all other is float32.
/// On a GPU a call only queues its work, and reading values waits for it. Every result is a new tensor to dispose,
/// which a <see cref="TensorScope"/> does for all that are made in it. A view keeps its source's memory alive.
/// </remarks>
public sealed unsafe partial class Tensor : IDisposable
{
    private readonly TensorHandle handle;

    /// <summary>Takes over the result of a call that still holds the context.</summary>
    internal Tensor(GpuContext context, Status status, TensorHandle handle, bool isView = false)
    {
        status.Check();
        handle.BelongTo(context.Gate);
        this.handle = handle;
        Context = context;

        using Lease lease = handle.Lease();
        gpu_tensor_info info = GetInfo();
        Type = info.type;
        Shape = Copy.Values(info.shape, info.rank);
        Strides = Copy.Values(info.strides, info.rank);
        Length = info.size;
        IsReadOnly = info.read_only != 0;
        if (!isView)
            handle.Weigh(Length * Type switch { TensorType.Int64 => sizeof(long), TensorType.Bool => 1, _ => sizeof(float) });
        TensorScope.Adopt(this);
    }

    /// <summary>The context that it lives on.</summary>
    public GpuContext Context { get; }

    /// <summary>The type of its elements.</summary>
    public TensorType Type { get; }

    /// <summary>The length of each axis.</summary>
    public ImmutableArray<long> Shape { get; }

    /// <summary>The distance between neighbours along each axis, in elements.</summary>
    public ImmutableArray<long> Strides { get; }

    /// <summary>The number of axes.</summary>
    public int Rank => Shape.Length;

    /// <summary>The number of elements.</summary>
    public long Length { get; }

    /// <summary>Whether its memory was lent through DLPack for reading only.</summary>
    public bool IsReadOnly { get; }

    internal TensorHandle Handle => handle.Live(this);

    /// <summary>Copies all the values out, row-major and converted, into a span of exactly their number.</summary>
    public void CopyTo(Span<float> destination) => GetValues(TensorType.Float32, destination);

    /// <inheritdoc cref="CopyTo(Span{float})"/>
    public void CopyToInt64(Span<long> destination) => GetValues(TensorType.Int64, destination);

    /// <summary>Replaces all the values, row-major and converted, from a span of exactly their number.</summary>
    public void CopyFrom(ReadOnlySpan<float> source) => SetValues(TensorType.Float32, source);

    /// <inheritdoc cref="CopyFrom(ReadOnlySpan{float})"/>
    public void CopyFromInt64(ReadOnlySpan<long> source) => SetValues(TensorType.Int64, source);

    /// <summary>The values as floats, row-major. An integer that a float cannot hold is an error.</summary>
    public float[] ToArray() => ToArray<float>(TensorType.Float32);

    /// <summary>The values as integers, row-major. A float loses its fraction.</summary>
    public long[] ToInt64Array() => ToArray<long>(TensorType.Int64);

    /// <summary>The values as booleans, row-major. A number is true unless it is 0.</summary>
    public bool[] ToBoolArray() => Array.ConvertAll(ToArray<byte>(TensorType.Bool), value => value != 0);

    /// <summary>The value of a tensor with one element.</summary>
    public double ToScalar()
    {
        using var call = Enter();
        gpu_tensor_get_item(Handle, out double value).Check();
        return value;
    }

    /// <summary>A copy on any context. No gradient flows through it.</summary>
    public Tensor To(GpuContext context)
    {
        ContextHandle own = Context.Gate, target = Require.NotNull(context).Handle;
        TensorHandle.CollectIfDue();
        using var first = (own.Order < target.Order ? own : target).Enter();
        if (own == target)
            return CopyOnto(context);
        using var second = (own.Order < target.Order ? target : own).Enter();
        return CopyOnto(context);
    }

    /// <summary>
    /// The address of the first element on the device, for work on the context's stream. Keep the tensor alive while it
    /// is used. Gradients know nothing of writes to it.
    /// </summary>
    public nint GetAddress()
    {
        using var call = Enter();
        gpu_tensor_get_data(Handle, out nint address).Check();
        return address;
    }

    /// <summary>A <c>DLManagedTensor*</c> that shares the memory, which lives until its deleter is called.</summary>
    /// <remarks>
    /// Nothing waits: the other side works on <see cref="GpuContext.Stream"/>, or uses
    /// <see cref="GpuContext.OrderBefore"/>.
    /// </remarks>
    public nint ToDLPack()
    {
        using var call = Enter();
        gpu_tensor_to_dlpack(Handle, out nint managed).Check();
        return managed;
    }

    /// <summary>As <see cref="ToDLPack"/>, but a <c>DLManagedTensorVersioned*</c>, which may be read-only.</summary>
    public nint ToDLPackVersioned()
    {
        using var call = Enter();
        gpu_tensor_to_dlpack_versioned(Handle, out nint managed).Check();
        return managed;
    }

    /// <summary>Writes it in a format of <see cref="ArrayFile.Write"/>. In safetensors its name is "tensor".</summary>
    public void Write(string path)
    {
        using var call = Enter();
        gpu_tensor_write(Handle, Require.Text(path)).Check();
    }

    /// <summary>Its type, shape and device, such as "Float32[2, 3] on cpu".</summary>
    public override string ToString() => $"{Type}[{string.Join(", ", Shape)}] on {Context.Device}";

    /// <summary>Lets go of the memory. Views, gradients and recordings that need it keep it.</summary>
    public void Dispose() => handle.Dispose();

    /// <summary>The handles of tensors that share a context, for a call that takes an array of them.</summary>
    internal static nint* Borrow(Arena arena, Tensor[] tensors, string name) =>
        arena.Borrow(tensors.Select(each => Require.NotNull(tensors[0], name).Operand(each, name)));

    /// <summary>Holds the context for a call that may allocate.</summary>
    internal static ContextHandle.Call Enter(GpuContext context)
    {
        TensorHandle.CollectIfDue();
        return Require.NotNull(context).Handle.Enter();
    }

    internal ContextHandle.Call Enter()
    {
        _ = Handle;
        TensorHandle.CollectIfDue();
        return Context.Gate.Enter();
    }

    // Only this tensor's context is locked, so the library must not even look at a tensor of another.
    private TensorHandle Operand(Tensor other, [CallerArgumentExpression(nameof(other))] string name = "") =>
        Require.NotNull(other, name).Context == Context
            ? other.Handle
            : throw new ArgumentException("The tensors are on different contexts. Move one with To.", name);

    private TensorHandle OptionalOperand(Tensor? other, [CallerArgumentExpression(nameof(other))] string name = "") =>
        other is null ? TensorHandle.None : Operand(other, name);

    private static bool IsWhole(Tensor tensor, [CallerArgumentExpression(nameof(tensor))] string name = "") =>
        Require.NotNull(tensor, name).Type != TensorType.Float32;

    private Tensor WithInteger(long value, Func<Tensor, Tensor> operation)
    {
        using Tensor scalar = ScalarLike(value);
        return operation(scalar);
    }

    private Tensor CopyOnto(GpuContext context) =>
        new(context, gpu_tensor_to_context(Handle, context.Gate, out var result), result);

    private gpu_tensor_info GetInfo()
    {
        gpu_tensor_get_info(Handle, out var info, sizeof(gpu_tensor_info)).Check();
        return info;
    }

    private T[] ToArray<T>(TensorType type) where T : unmanaged
    {
        if (Length > Array.MaxLength)
            throw new InvalidOperationException($"No array can hold {Length} elements. Copy the tensor in slices.");
        T[] values = GC.AllocateUninitializedArray<T>((int)Length);
        GetValues<T>(type, values);
        return values;
    }

    private void GetValues<T>(TensorType type, Span<T> values) where T : unmanaged
    {
        using var call = Enter();
        fixed (T* first = values)
            gpu_tensor_get_values(Handle, type, first, values.Length).Check();
    }

    private void SetValues<T>(TensorType type, ReadOnlySpan<T> values) where T : unmanaged
    {
        using var call = Enter();
        fixed (T* first = values)
            gpu_tensor_set_values(Handle, type, first, values.Length).Check();
    }
}
