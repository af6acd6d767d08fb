using System.Buffers;

namespace LibGpu;

/// <summary>An array in a context's memory pool. It may have more elements than a .NET array can.</summary>
/// <typeparam name="T">The type of its elements.</typeparam>
public sealed unsafe class GpuBuffer<T> : IDisposable where T : unmanaged
{
    private readonly BufferHandle handle;
    private readonly nint address;

    /// <summary>Allocates elements, whose values are undefined until they are written.</summary>
    /// <exception cref="InsufficientMemoryException">The device or the context's limit has no room.</exception>
    public GpuBuffer(GpuContext context, long length, GpuMemoryKind kind = GpuMemoryKind.Device)
    {
        ArgumentOutOfRangeException.ThrowIfNegative(length);
        ArgumentOutOfRangeException.ThrowIfGreaterThan(length, long.MaxValue / sizeof(T));
        using var call = Require.NotNull(context).Handle.Enter();
        gpu_buffer_create(call.Context, kind, length * sizeof(T), out handle).Check();
        handle.BelongTo(call.Context);
        address = gpu_buffer_data(handle);
        Context = context;
        Length = length;
        Kind = kind;
    }

    /// <summary>Allocates a copy of <paramref name="values"/>.</summary>
    public GpuBuffer(GpuContext context, ReadOnlySpan<T> values, GpuMemoryKind kind = GpuMemoryKind.Device)
        : this(context, values.Length, kind) => CopyFrom(values);

    /// <summary>The context whose pool it is from.</summary>
    public GpuContext Context { get; }

    /// <summary>The number of elements.</summary>
    public long Length { get; }

    /// <summary>Where it lives.</summary>
    public GpuMemoryKind Kind { get; }

    /// <summary>
    /// The address of the first element, for other native code. Keep the buffer alive while it is used.
    /// </summary>
    public nint Address
    {
        get
        {
            _ = Handle;
            return address;
        }
    }

    internal BufferHandle Handle => handle.Live(this);

    internal bool IsOnHost => Kind == GpuMemoryKind.Host || Context.Backend == GpuBackend.Cpu;

    /// <summary>The elements from <paramref name="start"/> on.</summary>
    public GpuSpan<T> Slice(long start) => new GpuSpan<T>(this).Slice(start);

    /// <summary>A range of the elements.</summary>
    public GpuSpan<T> Slice(long start, long length) => new GpuSpan<T>(this).Slice(start, length);

    /// <summary>Writes all of <paramref name="source"/> from element <paramref name="start"/> on, and waits.</summary>
    public void CopyFrom(ReadOnlyGpuSpan<T> source, long start = 0) => Move(source, Slice(start, source.Length));

    /// <summary>
    /// Fills <paramref name="destination"/> from element <paramref name="start"/> on, after queued work.
    /// </summary>
    public void CopyTo(GpuSpan<T> destination, long start = 0) => Move(Slice(start, destination.Length), destination);

    /// <summary>A copy of all the elements.</summary>
    public T[] ToArray()
    {
        T[] values = GC.AllocateUninitializedArray<T>(checked((int)Length));
        CopyTo(values);
        return values;
    }

    /// <summary>
    /// Lends <paramref name="action"/> a range of a buffer in host memory, to read or write in place. A span that was
    /// simply returned could outlive the memory.
    /// </summary>
    /// <exception cref="InvalidOperationException">The buffer is on a GPU.</exception>
    public void Access<TState>(long start, int length, TState state, SpanAction<T, TState> action)
    {
        ArgumentNullException.ThrowIfNull(action);
        if (!IsOnHost)
            throw new InvalidOperationException("The buffer is on a GPU. Copy it, or allocate GpuMemoryKind.Host.");
        using Lease lease = Handle.Lease();
        action(MemoryMarshal.CreateSpan(ref Slice(start, length).View.First, length), state);
    }

    /// <summary>Returns the memory to the pool, once no call is using it.</summary>
    public void Dispose() => handle.Dispose();

    private void Move(ReadOnlyGpuSpan<T> source, ReadOnlyGpuSpan<T> destination)
    {
        using Lease from = source.Lease(Context), to = destination.Lease(Context);
        using var call = Context.Gate.Enter();
        destination.RequireApartFrom(source);
        fixed (T* first = &source.First, target = &destination.First)
            gpu_memory_copy(call.Context, target, first, source.Length * sizeof(T)).Check();
    }
}
