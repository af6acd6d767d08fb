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
        [typeof(void)] = "void",
        [typeof(sbyte)] = "int8_t",
        [typeof(byte)] = "uint8_t",
        [typeof(int)] = "int32_t",
        [typeof(long)] = "int64_t",
        [typeof(ulong)] = "uint64_t",
        [typeof(float)] = "float",
        [typeof(double)] = "double",
        [typeof(string)] = "uint8_t*",
        [typeof(nint)] = "void*",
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

    public static IEnumerable<(string Name, string Result, string Parameters)> Functions =>
        Find(@"GPU_API ([\w *]+?) ?(gpu_\w+)\((.*?)\);").Select(found => (found[2], found[1], found[3]));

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

    /// <summary>
    /// The type and name of each parameter or field in a list, with const left out and char as a byte.
    /// </summary>
    public static (string Type, string Name)[] Declarations(string list, char separator) =>
    [
        .. from item in list.Split(separator, StringSplitOptions.TrimEntries | StringSplitOptions.RemoveEmptyEntries)
           where item != "void"
           let parts = Regex.Match(item, @"^(.*?)(\w+)(\[\d+\])?$").Groups
           let type = Regex.Replace(parts[1].Value, @"\b(const|struct)\b|\s", "").Replace("char", "uint8_t")
           select (type + parts[3].Value, parts[2].Value),
    ];

    /// <summary>The C type that a C# type is passed as.</summary>
    public static string Spell(Type type)
    {
        if (Primitives.TryGetValue(type, out string? name))
            return name;
        if (type.IsFunctionPointer)
        {
            Type[] parameters = type.GetFunctionPointerParameterTypes();
            return $"{Spell(type.GetFunctionPointerReturnType())}({string.Join(',', parameters.Select(Spell))})";
        }
        if (type.IsPointer || type.IsByRef)
            return Spell(type.GetElementType()!) + "*";
        if (type.IsByRefLike)
            return Spell(type.GetGenericArguments()[0]) + "*";
        if (type.Name.StartsWith("gpu_", StringComparison.Ordinal))
            return type.Name;
        string snake = Regex.Replace(Regex.Replace(type.Name, "^Gpu", ""), "[A-Z]", "_$0").ToLowerInvariant();
        return "gpu" + snake.Replace("_handle", "*");
    }
}
