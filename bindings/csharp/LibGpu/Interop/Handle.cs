namespace LibGpu.Interop;

/// <summary>
/// A handle of the library. Every call counts a reference to it, so Dispose during a call takes effect after the call.
/// </summary>
internal abstract class Handle() : SafeHandle(0, ownsHandle: true)
{
    private Handle? owner;
    private bool borrowed;
    private volatile bool disposed;

    public override bool IsInvalid => handle == 0;

    /// <summary>True from Dispose on, while IsClosed waits for the last reference.</summary>
    public bool IsDisposed => disposed;

    /// <summary>A handle for something that is freed with <paramref name="owner"/>, which it keeps alive.</summary>
    public static T Borrow<T>(nint address, Handle owner) where T : Handle, new()
    {
        var result = new T { borrowed = true };
        result.BelongTo(owner);
        result.SetHandle(address);
        return result;
    }

    /// <summary>Keeps <paramref name="parent"/> open until this handle is freed.</summary>
    public void BelongTo(Handle parent)
    {
        parent.AddReference();
        owner = parent;
    }

    /// <summary>For reading memory that lives as long as the handle.</summary>
    public Lease Lease() => new(this);

    public void AddReference()
    {
        bool added = false;
        DangerousAddRef(ref added);
    }

    public void Free()
    {
        if (!borrowed)
            Destroy();
        owner?.DangerousRelease();
    }

    protected abstract void Destroy();

    protected sealed override bool ReleaseHandle()
    {
        if (owner is ContextHandle context)
            context.Retire(this);
        else
            Free();
        return true;
    }

    protected sealed override void Dispose(bool disposing)
    {
        disposed = true;
        base.Dispose(disposing);
    }
}

/// <summary>Keeps a handle from being freed, by Dispose or by its finaliser. The default holds nothing.</summary>
internal readonly struct Lease : IDisposable
{
    private readonly Handle? handle;

    public Lease(Handle handle)
    {
        handle.AddReference();
        this.handle = handle;
    }

    public void Dispose() => handle?.DangerousRelease();
}

internal static class HandleExtensions
{
    /// <summary>The handle, unless its public <paramref name="wrapper"/> has been disposed.</summary>
    public static T Live<T>(this T handle, object wrapper) where T : Handle
    {
        ObjectDisposedException.ThrowIf(handle.IsDisposed, wrapper);
        return handle;
    }
}
