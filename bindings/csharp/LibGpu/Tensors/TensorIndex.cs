namespace LibGpu;

/// <summary>
/// A position or a range along one axis of a tensor, written as for an array: <c>2</c>, <c>^1</c>, <c>1..</c>.
/// </summary>
public readonly struct TensorIndex
{
    // Each end is a distance from the axis's start or from its end. The default is the whole axis.
    private readonly long start;
    private readonly long stop;
    private readonly bool startFromEnd;
    private readonly bool stopFromStart;

    private TensorIndex(long position, bool fromEnd) => (start, startFromEnd, IsPosition) = (position, fromEnd, true);

    private TensorIndex(Range range)
    {
        (start, startFromEnd) = (range.Start.Value, range.Start.IsFromEnd);
        (stop, stopFromStart) = (range.End.Value, !range.End.IsFromEnd);
    }

    internal bool IsPosition { get; }

    /// <summary>A position from the start.</summary>
    public static implicit operator TensorIndex(long position) => new(position, fromEnd: false);

    /// <summary>A position from either end.</summary>
    public static implicit operator TensorIndex(Index position) => new(position.Value, position.IsFromEnd);

    /// <summary>A range.</summary>
    public static implicit operator TensorIndex(Range range) => new(range);

    internal (long Start, long Stop) Resolve(long length)
    {
        long from = startFromEnd ? length - start : start;
        long to = IsPosition ? from + 1 : stopFromStart ? stop : length - stop;
        return from >= 0 && from <= to && to <= length
            ? (from, to)
            : throw new ArgumentOutOfRangeException(null, $"{from}..{to} is not within an axis of length {length}.");
    }
}
