namespace LibGpu;

public sealed partial record GpuContextOptions
{
    /// <summary>
    /// A <c>cudaStream_t</c> to queue work on, where 0 is the default stream. It must outlive the context and all that
    /// is created on it. With null, the context has its own. The CPU takes none.
    /// </summary>
    public nint? Stream { get; init; }
}

/// <summary>The state of a context's memory pool.</summary>
/// <param name="BytesInUse">Held by buffers, tensors and running calls.</param>
/// <param name="BytesCached">Freed, and kept for reuse.</param>
/// <param name="PeakBytes">The most in use at once since creation or the last <see cref="GpuContext.Trim"/>.</param>
public readonly record struct GpuMemoryUsage(long BytesInUse, long BytesCached, long PeakBytes);

/// <summary>One device with its threads, stream and memory pool.</summary>
/// <remarks>
/// Any thread may use a context and what was created on it, and their calls take turns. Different contexts run side by
/// side. Tensors, buffers and replicas stay usable after their context has been disposed.
/// </remarks>
public sealed unsafe class GpuContext : IDisposable
{
    private readonly ContextHandle handle;
    private Place? place;

    /// <summary>Opens a device.</summary>
    /// <param name="device">
    /// "auto", "cpu", "cuda" or "cuda:N". Asking for CUDA never falls back. "auto" is the first usable GPU, or else the
    /// CPU. It starts CUDA only when something needs the GPU, and leaves small jobs to the CPU.
    /// </param>
    /// <param name="options">Null for the defaults.</param>
    /// <exception cref="NotSupportedException">The machine has no such device.</exception>
    public GpuContext(string device = "auto", GpuContextOptions? options = null)
    {
        options ??= new();
        using var arena = new Arena();
        gpu_context_options native = options.PlainOptions(arena);
        native.device = arena.Text(Require.NotNull(device), nameof(device));
        native.stream = options.Stream ?? 0;
        native.adopt_stream = options.Stream is null ? 0 : 1;
        gpu_context_create(native, out handle).Check();
        if (device != "auto") place = Locate();
    }

    /// <summary>"cpu" or "cuda:N".</summary>
    public string Device => Where.Device;

    /// <summary>The maker's name for the device.</summary>
    public string DeviceName => Where.Name;

    /// <summary>The kind of device.</summary>
    public GpuBackend Backend => Where.Backend;

    /// <summary>The number of host threads.</summary>
    public int Threads => Where.Threads;

    /// <summary>The <c>cudaStream_t</c>; 0 on the CPU.</summary>
    public nint Stream => Where.Stream;

    /// <summary>Where the last job ran, which with "auto" is the CPU if the job was small.</summary>
    public string LastDevice => ReadState(state => Copy.Text(state.last_device));

    /// <summary>Why "auto" has taken the CPU beside a driver that cannot be used.</summary>
    public ImmutableArray<string> Warnings => ReadState(state => Copy.Lines(state.warnings));

    private Place Where => place ??= Locate();

    internal ContextHandle Handle => handle.Live(this);

    /// <summary>For the context's children, which outlive its Dispose.</summary>
    internal ContextHandle Gate => handle;

    /// <summary>The present state of the memory pool.</summary>
    public GpuMemoryUsage GetMemoryUsage() =>
        ReadState(state => new GpuMemoryUsage(state.memory_in_use, state.memory_cached, state.memory_peak));

    /// <summary>Opens the device now. From then on small jobs run there too, as on a device that was named.</summary>
    public void Start()
    {
        using var call = Handle.Enter();
        gpu_context_start(call.Context).Check();
    }

    /// <summary>Waits for all work on the context's stream.</summary>
    public void Synchronize()
    {
        using var call = Handle.Enter();
        gpu_context_synchronize(call.Context).Check();
    }

    /// <summary>
    /// Makes the context's work from now on wait for what another <c>cudaStream_t</c> has been given so far. The host
    /// does not wait, and on the CPU it does nothing.
    /// </summary>
    public void OrderAfter(nint stream)
    {
        using var call = Handle.Enter();
        gpu_context_order_after(call.Context, stream).Check();
    }

    /// <summary>
    /// Makes the work of another <c>cudaStream_t</c> from now on wait for the context's so far. The host does not wait,
    /// and on the CPU it does nothing.
    /// </summary>
    public void OrderBefore(nint stream)
    {
        using var call = Handle.Enter();
        gpu_context_order_before(call.Context, stream).Check();
    }

    /// <summary>Returns cached memory to the system.</summary>
    public void Trim()
    {
        using var call = Handle.Enter();
        gpu_context_trim(call.Context).Check();
    }

    /// <summary>Closes the context once its running call has ended and all that was created on it is gone.</summary>
    public void Dispose() => handle.Dispose();

    private Place Locate() => handle.Ask(context =>
    {
        using Lease lease = context.Lease();
        gpu_context_get_info(context, out var info, sizeof(gpu_context_info)).Check();
        return new Place(Copy.Text(info.device), Copy.Text(info.device_name), info.backend, info.threads, info.stream);
    });

    private T ReadState<T>(Func<gpu_context_state, T> read)
    {
        using var call = Handle.Enter();
        gpu_context_get_state(call.Context, out var state, sizeof(gpu_context_state)).Check();
        return read(state);
    }

    private sealed record Place(string Device, string Name, GpuBackend Backend, int Threads, nint Stream);
}
