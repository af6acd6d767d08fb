namespace LibGpu;

/// <summary>CUDA failed. Its contexts in this process may be unusable from then on.</summary>
public sealed class GpuDeviceException : Exception
{
    /// <summary>Creates one with the default message.</summary>
    public GpuDeviceException()
    {
    }

    /// <summary>Creates one with a message.</summary>
    public GpuDeviceException(string? message) : base(message)
    {
    }

    /// <summary>Creates one with a message and a cause.</summary>
    public GpuDeviceException(string? message, Exception? innerException) : base(message, innerException)
    {
    }
}

/// <summary>A search or a training run was cancelled. It carries what had been reached by then.</summary>
/// <typeparam name="TResult">What the call returns when it is not cancelled.</typeparam>
public sealed class OperationCanceledException<TResult> : OperationCanceledException
{
    internal OperationCanceledException(TResult partialResult, CancellationToken token)
        : base("The operation was canceled. PartialResult holds what it had reached.", token) =>
        PartialResult = partialResult;

    /// <summary>The best so far, or a model that can be resumed. The catcher owns it.</summary>
    public TResult PartialResult { get; }
}
