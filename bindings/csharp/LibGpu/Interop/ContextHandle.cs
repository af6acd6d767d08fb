using System.Collections.Concurrent;

namespace LibGpu.Interop;

/// <summary>A context, with the lock that lets one thread at a time use it and what was created on it.</summary>
internal sealed class ContextHandle : Handle
{
    private static long created;

    private readonly object gate = new();
    private readonly ConcurrentQueue<Handle> retired = new();
    private bool inCall;
    private bool gradEnabled = true;

    /// <summary>
    /// A call that needs two contexts enters the lower first, so that two such calls cannot deadlock.
    /// </summary>
    public long Order { get; } = Interlocked.Increment(ref created);

    /// <summary>Waits for the context, and holds it for one call of the library.</summary>
    public Call Enter()
    {
        Hold();
        try
        {
            // The library has one mode for each context, and callers have one for each flow of control.
            bool wanted = !NoGradScope.IsActive;
            if (wanted != gradEnabled)
            {
                gpu_context_set_grad_enabled(this, wanted ? 1 : 0, out _).Check();
                gradEnabled = wanted;
            }
        }
        catch
        {
            Release();
            throw;
        }
        inCall = true;
        return new Call(this);
    }

    /// <summary>Makes a call that a callback may make too.</summary>
    public T Ask<T>(Func<ContextHandle, T> question)
    {
        try
        {
            lock (gate)
                return question(this);
        }
        finally
        {
            FreeRetired();
        }
    }

    /// <summary>Keeps other threads out until <see cref="Release"/>, while this one may make calls.</summary>
    public void Hold()
    {
        Monitor.Enter(gate);
        try
        {
            if (inCall)
                throw new InvalidOperationException("A callback cannot use the context whose call it is watching.");
            AddReference();
        }
        catch
        {
            Monitor.Exit(gate);
            throw;
        }
    }

    public void Release()
    {
        Monitor.Exit(gate);
        FreeRetired();
        DangerousRelease();
    }

    /// <summary>
    /// Frees a child now, or else when the present call ends. It never waits, since one long solve would otherwise stop
    /// every finaliser in the process.
    /// </summary>
    public void Retire(Handle child)
    {
        retired.Enqueue(child);
        FreeRetired();
    }

    protected override void Destroy() => gpu_context_destroy(handle);

    // Whoever lets go of the lock looks at the queue again, so a child that came meanwhile is never left in it.
    private void FreeRetired()
    {
        while (!retired.IsEmpty && Monitor.TryEnter(gate))
        {
            try
            {
                if (inCall)
                    return;
                while (retired.TryDequeue(out Handle? child))
                    child.Free();
            }
            finally
            {
                Monitor.Exit(gate);
            }
        }
    }

    /// <summary>The context, held until Dispose.</summary>
    public readonly ref struct Call(ContextHandle context)
    {
        /// <summary>It stays usable for the context's children after the context has been disposed.</summary>
        public ContextHandle Context => context;

        public void Dispose()
        {
            context.inCall = false;
            context.Release();
        }
    }
}
