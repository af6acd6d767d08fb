namespace LibGpu;

/// <summary>Disposes every tensor that is made between its creation and its own Dispose.</summary>
/// <remarks>
/// Scopes nest. A scope follows the flow of control, across <c>await</c> and into tasks that are started in it, and
/// other threads do not see it.
/// </remarks>
public sealed class TensorScope : IDisposable
{
    private static readonly AsyncLocal<TensorScope?> Current = new();

    private readonly TensorScope? outer = Current.Value;
    private readonly List<Tensor> tensors = [];
    private bool disposed;

    /// <summary>Opens a scope inside the present one.</summary>
    public TensorScope() => Current.Value = this;

    /// <summary>Hands a tensor to the enclosing scope, or to the caller if there is none.</summary>
    /// <returns>The same tensor. One that this scope does not hold stays with its owner.</returns>
    public Tensor Keep(Tensor tensor)
    {
        ArgumentNullException.ThrowIfNull(tensor);
        lock (tensors)
        {
            ObjectDisposedException.ThrowIf(disposed, this);
            int index = tensors.LastIndexOf(tensor);
            if (index < 0)
                return tensor;
            tensors.RemoveAt(index);
        }
        outer?.Add(tensor);
        return tensor;
    }

    /// <summary>Disposes the scope's tensors.</summary>
    public void Dispose()
    {
        if (Current.Value == this)
            Current.Value = outer;
        Tensor[] held;
        lock (tensors)
        {
            disposed = true;
            held = [.. tensors];
            tensors.Clear();
        }
        foreach (Tensor tensor in held)
            tensor.Dispose();
    }

    internal static void Adopt(Tensor tensor) => Current.Value?.Add(tensor);

    // A task may outlive the scope that it was started in.
    private void Add(Tensor tensor)
    {
        lock (tensors)
        {
            if (!disposed)
            {
                tensors.Add(tensor);
                return;
            }
        }
        outer?.Add(tensor);
    }
}

/// <summary>Until its Dispose, operations keep nothing for gradients, and leaves may be changed in place.</summary>
/// <remarks>It follows the flow of control as a <see cref="TensorScope"/> does, on every context.</remarks>
public sealed class NoGradScope : IDisposable
{
    private static readonly AsyncLocal<NoGradScope?> Current = new();

    private readonly NoGradScope? outer = Current.Value;
    private volatile bool disposed;

    /// <summary>Turns gradients off.</summary>
    public NoGradScope() => Current.Value = this;

    internal static bool IsActive => Current.Value?.IsOpen ?? false;

    private bool IsOpen => !disposed || (outer?.IsOpen ?? false);

    /// <summary>Turns gradients on again, unless an enclosing scope has them off.</summary>
    public void Dispose()
    {
        disposed = true;
        if (Current.Value == this)
            Current.Value = outer;
    }
}
