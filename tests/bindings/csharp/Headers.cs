using System.Reflection;
using System.Text.RegularExpressions;

namespace LibGpu.Tests;

/// <summary>The C headers' declarations, and the C# types that stand for them.</summary>
internal static class Headers
{
    public const BindingFlags Everything =
        BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.Static | BindingFlags.Instance |
        BindingFlags.DeclaredOnly;

    private static readonly Dictionary<Type, string> Primitives = new()
    {
        [typeof(MatrixLayout)] = "gpu_layout",
        [typeof(CipherMatchMode)] = "gpu_cipher_mode",
    };

    public static Assembly Binding => typeof(Gpu).Assembly;

    public static string Folder =>
        Environment.GetEnvironmentVariable("GPU_INCLUDE_DIR") ??
        throw new ExpectationException("GPU_INCLUDE_DIR must name the folder that holds gpu/gpu.h");

    public static Dictionary<string, MethodInfo> Imports =>
        Binding.GetType("LibGpu.Interop.Native")!.GetMethods(Everything)
            .Where(method => method.Name.StartsWith("gpu_", StringComparison.Ordinal))
            .ToDictionary(method => method.Name);

    /// <summary>The groups of each match, in all the headers without their comments.</summary>
    public static string[][] Find(string pattern)
    {
        string text = string.Concat(Directory.GetFiles(Path.Combine(Folder, "gpu"), "*.h").Select(File.ReadAllText));
        text = Regex.Replace(text, @"/\*.*?\*/", "", RegexOptions.Singleline);
        string[][] found =
        [
            .. Regex.Matches(text, pattern, RegexOptions.Singleline)
                .Select(match => match.Groups.Values.Select(group => group.Value).ToArray()),
        ];
        True(found.Length > 0, $"the headers have no {pattern}");
        return found;
    }

    /// <summary>The C type that a C# type is passed as.</summary>
    public static string Spell(Type type)
    {
        if (Primitives.TryGetValue(type, out string? name))
            return name;
        string snake = Regex.Replace(Regex.Replace(type.Name, "^Gpu", ""), "[A-Z]", "_$0").ToLowerInvariant();
        return "gpu" + snake;
    }
}
