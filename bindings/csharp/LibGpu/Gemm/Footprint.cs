namespace LibGpu;

/// <summary>
/// The elements that a batch of matrices occupies: in each, lines of one width, a leading dimension apart.
/// </summary>
internal readonly record struct Footprint(long Lines, long Width, long Leading, long Stride, long Batches)
{
    /// <summary>Negative sizes count as empty, and are left for the library to refuse in its own words.</summary>
    private bool IsEmpty => Lines <= 0 || Width <= 0 || Batches <= 0 || Leading < Width || Stride < 0;

    private Int128 MatrixExtent => ((Int128)(Lines - 1) * Leading) + Width;

    private Int128 Extent => IsEmpty ? 0 : ((Int128)(Batches - 1) * Stride) + MatrixExtent;

    public static Footprint Of(bool byRows, long rows, long columns, long leading, long stride, long batches) =>
        byRows ? new(rows, columns, leading, stride, batches) : new(columns, rows, leading, stride, batches);

    public void RequireWithin(long length, string name)
    {
        if (Extent > length)
            throw new ArgumentException($"It has {length} elements, but these sizes need {Extent}.", name);
    }

    /// <summary>
    /// Whether it shares an element with another that starts <paramref name="offset"/> elements later. Blocks of one
    /// large matrix interleave without sharing any, so comparing the two ranges is not enough.
    /// </summary>
    public bool Overlaps(Footprint other, long offset)
    {
        if (IsEmpty || other.IsEmpty || offset >= Extent || -offset >= other.Extent)
            return false;
        for (long batch = 0; batch < Batches; batch++)
        {
            for (long line = 0; line < Lines; line++)
            {
                if (other.Meets((batch * Stride) + (line * Leading) - offset, Width))
                    return true;
            }
        }
        return false;
    }

    private bool Meets(long start, long length)
    {
        long batches = Stride == 0 ? 1 : Batches;
        long batch = Stride == 0 ? 0 : FirstEndingAfter(start, (long)MatrixExtent, Stride);
        for (; batch < batches && batch * Stride < start + length; batch++)
        {
            long from = start - (batch * Stride);
            long line = FirstEndingAfter(from, Width, Leading);
            if (line < Lines && line * Leading < from + length)
                return true;
        }
        return false;
    }

    private static long FirstEndingAfter(long position, long width, long step) =>
        position < width ? 0 : ((position - width) / step) + 1;
}
