using System.Runtime.ExceptionServices;

namespace LibGpu.Interop;

/// <summary>Connects the callbacks of one long call to IProgress and a CancellationToken.</summary>
internal sealed unsafe class Watcher : IDisposable
{
    private readonly IProgress<GpuProgress>? progress;
    private readonly IProgress<MlpEpoch>? epochs;
    private readonly CancellationToken token;
    private readonly bool canceledFromStart;
    private GCHandle self;
    private ExceptionDispatchInfo? failure;

    public Watcher(IProgress<GpuProgress>? progress, IProgress<MlpEpoch>? epochs, CancellationToken token)
    {
        this.progress = progress;
        this.epochs = epochs;
        this.token = token;
        canceledFromStart = token.IsCancellationRequested;
        self = GCHandle.Alloc(this);
    }

    public nint UserData => GCHandle.ToIntPtr(self);

    public delegate* unmanaged<gpu_progress*, nint, int> OnProgress =>
        progress is not null || token.CanBeCanceled ? &ReportProgress : null;

    public delegate* unmanaged<gpu_mlp_epoch*, nint, int> OnEpoch => epochs is not null ? &ReportEpoch : null;

    /// <summary>Ends a call that has no result.</summary>
    public void Finish(Status status)
    {
        if (WasCanceled(status))
            throw new OperationCanceledException(token);
    }

    /// <summary>Ends a call whose result is set even when it is cancelled.</summary>
    public TResult Finish<THandle, TResult>(Status status, THandle handle, Func<THandle, TResult> wrap)
        where THandle : Handle
    {
        bool canceled;
        TResult result;
        try
        {
            canceled = WasCanceled(status);
            using Lease lease = handle.Lease();
            result = wrap(handle);
        }
        catch
        {
            handle.Dispose();
            throw;
        }
        return canceled ? throw new OperationCanceledException<TResult>(result, token) : result;
    }

    public void Dispose() => self.Free();

    [UnmanagedCallersOnly]
    private static int ReportProgress(gpu_progress* now, nint userData) =>
        Report(userData, *now, static (watcher, at) =>
            watcher.progress?.Report(new GpuProgress(at.fraction, Copy.Time(at.seconds), Copy.Optional(at.value))));

    [UnmanagedCallersOnly]
    private static int ReportEpoch(gpu_mlp_epoch* epoch, nint userData) =>
        Report(userData, *epoch, static (watcher, at) => watcher.epochs?.Report(MlpEpoch.From(at)));

    // An exception that unwound into C would end the process, so it cancels the call and waits for it to return.
    private static int Report<T>(nint userData, T value, Action<Watcher, T> report)
    {
        var watcher = (Watcher)GCHandle.FromIntPtr(userData).Target!;
        try
        {
            if (watcher.failure is null)
                report(watcher, value);
        }
        catch (Exception exception)
        {
            watcher.failure = ExceptionDispatchInfo.Capture(exception);
        }
        return watcher.failure is not null || watcher.token.IsCancellationRequested ? 1 : 0;
    }

    // A call may end before its first callback, and a token that was cancelled beforehand must count then too.
    private bool WasCanceled(Status status)
    {
        failure?.Throw();
        if (status == Status.Canceled)
            return true;
        status.Check();
        return canceledFromStart;
    }
}
