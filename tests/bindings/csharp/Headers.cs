using System.Reflection;

namespace LibGpu.Tests;

/// <summary>Where the C headers are, and the binding's declarations of their functions.</summary>
internal static class Headers
{
    public const BindingFlags Everything =
        BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.Static | BindingFlags.Instance |
        BindingFlags.DeclaredOnly;

    public static Assembly Binding => typeof(Gpu).Assembly;

    public static string Folder =>
        Environment.GetEnvironmentVariable("GPU_INCLUDE_DIR") ??
        throw new ExpectationException("GPU_INCLUDE_DIR must name the folder that holds gpu/gpu.h");

    public static Dictionary<string, MethodInfo> Imports =>
        Binding.GetType("LibGpu.Interop.Native")!.GetMethods(Everything)
            .Where(method => method.Name.StartsWith("gpu_", StringComparison.Ordinal))
            .ToDictionary(method => method.Name);
}
