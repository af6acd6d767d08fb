using System.Runtime.CompilerServices;

namespace LibGpu;

/// <summary>
/// Elements that a call reads, on the host or on a GPU. Arrays, spans and buffers convert to it without a copy.
/// </summary>
/// <typeparam name="T">The type of the elements.</typeparam>
public readonly unsafe ref struct ReadOnlyGpuSpan<T> where T : unmanaged
{
    private readonly ref T first;
    private readonly GpuBuffer<T>? buffer;

    /// <summary>
    /// Memory that other native code owns. Nothing can check that it is there, or on the right device.
    /// </summary>
    public ReadOnlyGpuSpan(void* address, long length) : this(ref Unsafe.AsRef<T>(address), length, null)
    {
    }

    internal ReadOnlyGpuSpan(ref T first, long length, GpuBuffer<T>? buffer)
    {
        ArgumentOutOfRangeException.ThrowIfNegative(length);
        this.first = ref first;
        this.buffer = buffer;
        Length = length;
    }

    /// <summary>The number of elements.</summary>
    public long Length { get; }

    /// <summary>Only its address may be used, since it may be on a GPU.</summary>
    internal ref T First => ref first;

    /// <summary>The elements of a span.</summary>
    public static implicit operator ReadOnlyGpuSpan<T>(ReadOnlySpan<T> span) =>
        new(ref MemoryMarshal.GetReference(span), span.Length, null);

    /// <summary>The elements of a span.</summary>
    public static implicit operator ReadOnlyGpuSpan<T>(Span<T> span) => (ReadOnlySpan<T>)span;

    /// <summary>The elements of an array; none for null.</summary>
    public static implicit operator ReadOnlyGpuSpan<T>(T[]? array) => new ReadOnlySpan<T>(array);

    /// <summary>The elements of a buffer; none for null.</summary>
    public static implicit operator ReadOnlyGpuSpan<T>(GpuBuffer<T>? buffer) => ((GpuSpan<T>)buffer).View;

    /// <summary>The elements from <paramref name="start"/> on.</summary>
    public ReadOnlyGpuSpan<T> Slice(long start) => Slice(start, Length - start);

    /// <summary>A range of the elements.</summary>
    public ReadOnlyGpuSpan<T> Slice(long start, long length)
    {
        ArgumentOutOfRangeException.ThrowIfNegative(start);
        ArgumentOutOfRangeException.ThrowIfGreaterThan(start, Length);
        ArgumentOutOfRangeException.ThrowIfGreaterThan(length, Length - start);
        return new(ref Unsafe.Add(ref first, (nint)start), length, buffer);
    }

    /// <summary>Keeps the memory for a call on <paramref name="context"/>.</summary>
    internal Lease Lease(GpuContext context)
    {
        // The CPU cannot read a GPU, and another stream would not be ordered with the buffer's own.
        if (buffer is { IsOnHost: false } && buffer.Context != context)
            throw new ArgumentException("A buffer on a GPU can be used only with the context that allocated it.");
        return buffer?.Handle.Lease() ?? default;
    }

    /// <summary>How many elements after this span's first the other's first lies.</summary>
    internal long OffsetOf(ReadOnlyGpuSpan<T> other) => Unsafe.ByteOffset(ref first, ref other.first) / sizeof(T);

    internal void RequireApartFrom(ReadOnlyGpuSpan<T> input)
    {
        long offset = OffsetOf(input);
        if (Math.Max(offset, 0) < Math.Min(offset + input.Length, Length))
            throw new ArgumentException("The output overlaps an input.");
    }
}

/// <summary>
/// Elements that a call writes, on the host or on a GPU. Arrays, spans and buffers convert to it without a copy.
/// </summary>
/// <typeparam name="T">The type of the elements.</typeparam>
public readonly unsafe ref struct GpuSpan<T> where T : unmanaged
{
    /// <inheritdoc cref="ReadOnlyGpuSpan{T}(void*, long)"/>
    public GpuSpan(void* address, long length) => View = new ReadOnlyGpuSpan<T>(address, length);

    internal GpuSpan(GpuBuffer<T> buffer) =>
        View = new ReadOnlyGpuSpan<T>(ref Unsafe.AsRef<T>((void*)buffer.Address), buffer.Length, buffer);

    private GpuSpan(ReadOnlyGpuSpan<T> view) => View = view;

    /// <summary>The number of elements.</summary>
    public long Length => View.Length;

    internal ReadOnlyGpuSpan<T> View { get; }

    /// <summary>The elements of a span.</summary>
    public static implicit operator GpuSpan<T>(Span<T> span) => new((ReadOnlyGpuSpan<T>)span);

    /// <summary>The elements of an array; none for null.</summary>
    public static implicit operator GpuSpan<T>(T[]? array) => new Span<T>(array);

    /// <summary>The elements of a buffer; none for null.</summary>
    public static implicit operator GpuSpan<T>(GpuBuffer<T>? buffer) => buffer is null ? default : new(buffer);

    /// <summary>The same elements, to be read only.</summary>
    public static implicit operator ReadOnlyGpuSpan<T>(GpuSpan<T> span) => span.View;

    /// <summary>The elements from <paramref name="start"/> on.</summary>
    public GpuSpan<T> Slice(long start) => new(View.Slice(start));

    /// <summary>A range of the elements.</summary>
    public GpuSpan<T> Slice(long start, long length) => new(View.Slice(start, length));
}
