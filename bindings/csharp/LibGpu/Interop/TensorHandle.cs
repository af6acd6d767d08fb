namespace LibGpu.Interop;

/// <summary>
/// A tensor, whose memory is counted. The collector sees only a small object, so a loop that disposes nothing would
/// fill the device long before a collection came by itself.
/// </summary>
internal sealed class TensorHandle : Handle
{
    // GC.AddMemoryPressure would keep collecting in loops that do dispose. Those never raise their peak, so this stops.
    private const long LeastGrowth = 256L << 20;
    private static long bytesHeld;
    private static long bytesAllowed = LeastGrowth;

    private long bytes;

    /// <summary>NULL, for an operand that may be left out.</summary>
    public static TensorHandle None { get; } = new();

    public static void CollectIfDue()
    {
        if (Volatile.Read(ref bytesHeld) <= Volatile.Read(ref bytesAllowed))
            return;
        GC.Collect();
        GC.WaitForPendingFinalizers();
        long held = Volatile.Read(ref bytesHeld);
        Volatile.Write(ref bytesAllowed, held + Math.Max(LeastGrowth, held / 4));
    }

    public void Weigh(long size)
    {
        bytes = size;
        Interlocked.Add(ref bytesHeld, size);
    }

    protected override void Destroy()
    {
        gpu_tensor_destroy(handle);
        Interlocked.Add(ref bytesHeld, -bytes);
    }
}
