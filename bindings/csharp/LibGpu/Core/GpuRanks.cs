namespace LibGpu;

/// <summary>How the processes of a job talk, such as through MPI. All make the same calls in the same order.</summary>
public interface ICollectives
{
    /// <summary>This process, from 0.</summary>
    int Rank { get; }

    /// <summary>How many there are.</summary>
    int RankCount { get; }

    /// <summary>Copies the bytes of rank <paramref name="root"/> to all others.</summary>
    void Broadcast(Span<byte> data, int root);

    /// <summary>Fills <paramref name="all"/> with the bytes of each rank, in the order of the ranks.</summary>
    void AllGather(ReadOnlySpan<byte> own, Span<byte> all);

    /// <summary>Replaces each value by its sum over the ranks, which is the same to the bit on all.</summary>
    void AllReduce(Span<float> values);
}

/// <summary>One search or training run across several processes.</summary>
public static unsafe class GpuRanks
{
    /// <summary>
    /// Every rank calls it and opens a context. Rank 0 runs <paramref name="work"/>, whose solves, cipher searches and
    /// training are divided among all ranks, and which alone needs the inputs. The others serve it until it has ended.
    /// </summary>
    /// <remarks>A failure on any rank is thrown by the call on rank 0.</remarks>
    /// <param name="collectives">If one of its calls throws, it must also end the job.</param>
    /// <param name="work">Runs on rank 0.</param>
    /// <param name="device">Of this rank: all have a GPU, or all the CPU.</param>
    /// <param name="options">Of this rank's context.</param>
    public static void Run(
        ICollectives collectives, Action<GpuContext> work, string device = "auto", GpuContextOptions? options = null)
    {
        Require.NotNull(work);
        Require.Text(device);
        var link = new Link(Require.NotNull(collectives));
        gpu_collectives_init(out var table, sizeof(gpu_collectives)).Check();
        table.rank = collectives.Rank;
        table.ranks = collectives.RankCount;
        table.broadcast = &Broadcast;
        table.all_gather = &AllGather;
        table.all_reduce = &AllReduce;
        GCHandle self = GCHandle.Alloc(link);
        table.user_data = GCHandle.ToIntPtr(self);
        try
        {
            using GpuContext? context = TryOpen(device, options);
            using var none = new ContextHandle();
            gpu_context_join_ranks(context?.Handle ?? none, table).Check();
            if (context is not null && table.rank == 0)
                Lead(context, work);
        }
        catch (IOException error) when (link.Failure is not null)
        {
            throw new IOException(error.Message, link.Failure);
        }
        finally
        {
            self.Free();
        }
    }

    private static GpuContext? TryOpen(string device, GpuContextOptions? options)
    {
        try
        {
            return new GpuContext(device, options);
        }
        catch (Exception error) when (error is SystemException or GpuDeviceException)
        {
            return null; // Joining without a context passes this error on to every rank.
        }
    }

    private static void Lead(GpuContext context, Action<GpuContext> work)
    {
        try
        {
            work(context);
        }
        finally
        {
            using var call = context.Gate.Enter();
            gpu_context_release_ranks(call.Context).Check();
        }
    }

    [UnmanagedCallersOnly]
    private static int Broadcast(nint data, long bytes, int root, nint userData) =>
        Guard(userData, each => each.Broadcast(Bytes(data, bytes), root));

    [UnmanagedCallersOnly]
    private static int AllGather(nint own, nint all, long bytes, nint userData) =>
        Guard(userData, each => each.AllGather(Bytes(own, bytes), Bytes(all, bytes * each.RankCount)));

    [UnmanagedCallersOnly]
    private static int AllReduce(float* values, long count, nint userData) =>
        Guard(userData, each => each.AllReduce(new Span<float>(values, checked((int)count))));

    private static Span<byte> Bytes(nint data, long count) => new((void*)data, checked((int)count));

    // An exception that unwound into C would end the process.
    private static int Guard(nint userData, Action<ICollectives> call)
    {
        var link = (Link)GCHandle.FromIntPtr(userData).Target!;
        try
        {
            call(link.Collectives);
            return 0;
        }
        catch (Exception exception)
        {
            link.Failure ??= exception;
            return 1;
        }
    }

    private sealed class Link(ICollectives collectives)
    {
        public ICollectives Collectives => collectives;

        public Exception? Failure { get; set; }
    }
}
