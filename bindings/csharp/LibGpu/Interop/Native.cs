using System.Reflection;

namespace LibGpu.Interop;

/// <summary>The C interface under its own names, so that the headers document it.</summary>
internal static partial class Native
{
    private const string Library = "libgpu.so.1";

    static Native() => NativeLibrary.SetDllImportResolver(typeof(Native).Assembly, Resolve);

    // Zero leaves the search to the runtime. A GPU_LIBRARY that cannot be loaded is an error, never a fallback.
    private static nint Resolve(string name, Assembly assembly, DllImportSearchPath? searchPath) =>
        Environment.GetEnvironmentVariable("GPU_LIBRARY") is { Length: > 0 } path ? NativeLibrary.Load(path) : 0;
}
