namespace LibGpu;

/// <summary>Tensor operations, backward passes and optimizer steps that are repeated with one launch.</summary>
/// <remarks>
/// A replay does the same work on the same tensors: write new inputs into those before it, and read its results from
/// those that were made while recording. What was computed on the host, such as a scalar operand or a seed, is a
/// constant of the recording. Reading a tensor's values while recording is refused, since no replay could follow it.
/// </remarks>
public sealed class TensorRecording : IDisposable
{
    private readonly RecordingHandle handle;
    private readonly ContextHandle context;

    private TensorRecording(ContextHandle context, RecordingHandle handle)
    {
        handle.BelongTo(context);
        this.context = context;
        this.handle = handle;
    }

    /// <summary>Runs <paramref name="work"/> once as usual, and notes what it does on the context.</summary>
    /// <remarks>
    /// Other threads wait for the context meanwhile, so that their operations are not noted too. The work must
    /// therefore stay on the calling thread.
    /// </remarks>
    public static TensorRecording Record(GpuContext context, Action work)
    {
        ArgumentNullException.ThrowIfNull(work);
        ContextHandle gate = Require.NotNull(context).Handle;
        gate.Hold();
        try
        {
            gpu_recording_begin(gate).Check();
            try
            {
                work();
            }
            catch
            {
                // The context stops recording even if this fails, and the work's own exception matters more.
                _ = gpu_recording_end(gate, out var abandoned);
                abandoned.Dispose();
                throw;
            }
            gpu_recording_end(gate, out var handle).Check();
            return new TensorRecording(gate, handle);
        }
        finally
        {
            gate.Release();
        }
    }

    /// <summary>
    /// Does the work again. On a GPU, an index out of range is reported by the next call that waits.
    /// </summary>
    public void Replay()
    {
        using var call = context.Enter();
        gpu_recording_replay(handle.Live(this)).Check();
    }

    /// <inheritdoc/>
    public void Dispose() => handle.Dispose();
}
