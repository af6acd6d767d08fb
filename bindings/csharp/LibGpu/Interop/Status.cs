namespace LibGpu.Interop;

/// <summary>Turns a status and the thread's last error into an exception.</summary>
internal static unsafe class StatusExtensions
{
    public static void Check(this Status status)
    {
        if (status != Status.Ok)
            throw ToException(status, LastError);
    }

    /// <summary>The same for a call that reads a file, where .NET has an exception for a missing one.</summary>
    public static void CheckRead(this Status status, string path)
    {
        if (status == Status.IO && path != "-" && !Path.Exists(path))
            throw new FileNotFoundException(LastError, path);
        status.Check();
    }

    public static string LastError => Copy.Text(gpu_last_error());

    private static Exception ToException(Status status, string message) => status switch
    {
        Status.BadArgument => new ArgumentException(message),
        Status.BadFile => new InvalidDataException(message),
        Status.IO => new IOException(message),
        Status.OutOfMemory => new InsufficientMemoryException(message),
        Status.NoDevice => new NotSupportedException(message),
        Status.DeviceFault => new GpuDeviceException(message),
        Status.Canceled => new OperationCanceledException(message),
        _ => new InvalidOperationException(message),
    };
}
