using System.ComponentModel;
using System.Diagnostics;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.InteropServices;
using static LibGpu.Tests.Headers;

namespace LibGpu.Tests;

/// <summary>Holds the binding to the headers.</summary>
internal static class AbiTests
{
    public static void EveryFunctionIsExported() => Marshal.PrelinkAll(Imports.Values.First().DeclaringType!);

    public static void EveryFunctionIsCalledFromThePublicLayer()
    {
        var waiting = new Stack<MethodBase>(
            Binding.GetExportedTypes().SelectMany(type => type.GetMembers()).OfType<MethodBase>());
        var reached = new HashSet<MethodBase>();
        while (waiting.TryPop(out MethodBase? method))
        {
            if (method.Module.Assembly != Binding || !reached.Add(method))
                continue;
            // Whoever receives a handle destroys it through an override, which no instruction names.
            IEnumerable<MethodBase> overrides = method.GetParameters()
                .Where(parameter => parameter.IsOut)
                .SelectMany(parameter => parameter.ParameterType.GetElementType()!.GetMethods(Everything))
                .Where(each => each.IsVirtual);
            foreach (MethodBase next in Callees(method).Concat(overrides))
                waiting.Push(next);
        }
        IEnumerable<string> uncalled = Imports.Keys.Except(reached.Select(each => each.Name));
        Same([], uncalled);
    }

    public static void StructsHaveTheCompilersLayout()
    {
        var facts = new List<(string, long)>();
        foreach (Type type in Binding.GetTypes().Where(each => each.Name.StartsWith("gpu_", StringComparison.Ordinal)))
        {
            facts.Add(($"sizeof({type.Name})", Marshal.SizeOf(type)));
            foreach (FieldInfo field in type.GetFields())
                facts.Add(($"offsetof({type.Name}, {field.Name})", Marshal.OffsetOf(type, field.Name)));
        }
        True(facts.Count > 100, "the structs were not found");
        HoldInC(facts);
    }

    /// <summary>Compiles a program that asserts each value.</summary>
    private static void HoldInC(List<(string Expression, long Value)> facts)
    {
        using var folder = new Folder();
        string source = folder.Write("facts.c", "#include <stddef.h>\n#include <gpu/gpu.h>\n" + string.Concat(
            facts.Select(fact => $"_Static_assert({fact.Expression} == {fact.Value}, \"C# differs\");\n")));
        var start = new ProcessStartInfo("cc", ["-std=c11", "-fsyntax-only", "-I", Headers.Folder, source])
        {
            RedirectStandardError = true,
        };
        try
        {
            using Process compiler = Process.Start(start)!;
            string errors = compiler.StandardError.ReadToEnd();
            compiler.WaitForExit();
            True(compiler.ExitCode == 0, errors);
        }
        catch (Win32Exception) when (Environment.GetEnvironmentVariable("CI") != "true")
        {
            throw new SkipException("there is no cc");
        }
    }

    /// <summary>The methods that a method calls or takes the address of.</summary>
    private static IEnumerable<MethodBase> Callees(MethodBase method)
    {
        byte[] code = method.GetMethodBody()?.GetILAsByteArray() ?? [];
        for (int at = 0; at < code.Length;)
        {
            OpCode op = Instructions[code[at] == 0xFE ? (short)(0xFE00 | code[at + 1]) : code[at]];
            at += op.Size;
            if (op.OperandType == OperandType.InlineMethod)
            {
                yield return method.Module.ResolveMethod(
                    BitConverter.ToInt32(code, at), method.DeclaringType!.GetGenericArguments(),
                    method.IsGenericMethod ? method.GetGenericArguments() : null)!;
            }
            at += op.OperandType switch
            {
                OperandType.InlineNone => 0,
                OperandType.ShortInlineBrTarget or OperandType.ShortInlineI or OperandType.ShortInlineVar => 1,
                OperandType.InlineVar => 2,
                OperandType.InlineI8 or OperandType.InlineR => 8,
                OperandType.InlineSwitch => 4 + (4 * BitConverter.ToInt32(code, at)),
                _ => 4,
            };
        }
    }

    private static Dictionary<short, OpCode> Instructions { get; } =
        typeof(OpCodes).GetFields().Select(field => (OpCode)field.GetValue(null)!).ToDictionary(op => op.Value);
}
