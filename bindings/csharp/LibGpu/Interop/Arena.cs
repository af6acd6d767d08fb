using System.Runtime.CompilerServices;
using System.Text;

namespace LibGpu.Interop;

/// <summary>Holds what the pointers in an options struct or an array point to, until the call is over.</summary>
internal sealed unsafe class Arena : IDisposable
{
    private readonly List<IDisposable> held = [];

    public T* Pin<T>(ReadOnlyMemory<T> values) where T : unmanaged
    {
        if (values.IsEmpty)
            return null;
        var pin = values.Pin();
        held.Add(pin);
        return (T*)pin.Pointer;
    }

    public byte* Text(string? text, [CallerArgumentExpression(nameof(text))] string name = "") =>
        text is null ? null : Pin<byte>(Encoding.UTF8.GetBytes(Require.Text(text, name) + '\0'));

    public byte** Texts(string[] texts, [CallerArgumentExpression(nameof(texts))] string name = "") =>
        (byte**)Pin<nint>(Array.ConvertAll(texts, text => (nint)Text(Require.NotNull(text, name), name)));

    public nint Borrow(Handle? handle)
    {
        if (handle is null)
            return 0;
        held.Add(handle.Lease());
        return handle.DangerousGetHandle();
    }

    public nint* Borrow(IEnumerable<Handle> handles) => Pin<nint>(handles.Select(Borrow).ToArray());

    public void Dispose()
    {
        foreach (IDisposable each in held)
            each.Dispose();
        held.Clear();
    }
}
