using System.Reflection;

namespace LibGpu.Tests;

/// <summary>
/// Runs each public static method of each class whose name ends in Tests. One that takes a context runs on the CPU and
/// on a GPU. Arguments keep only the tests whose names contain one of them.
/// </summary>
internal static class Runner
{
    private static readonly TimeSpan Patience = TimeSpan.FromMinutes(2);
    private static readonly string?[] Devices = ["cpu", "cuda"];

    private enum Outcome
    {
        Passed,
        Skipped,
        Failed,
    }

    private static int Main(string[] filters)
    {
        Console.WriteLine($"libgpu {Gpu.Version} on {string.Join(", ", Gpu.GetDevices().Select(each => each.Name))}");
        Outcome[] outcomes =
        [
            .. from type in typeof(Runner).Assembly.GetTypes()
               where type.Name.EndsWith("Tests", StringComparison.Ordinal)
               from test in type.GetMethods(BindingFlags.Public | BindingFlags.Static)
               where !test.IsSpecialName
               from device in test.GetParameters().Length == 0 ? [null] : Devices
               let name = $"{type.Name}.{test.Name}{(device is null ? "" : "/" + device)}"
               where filters.Length == 0 || filters.Any(name.Contains)
               select Run(name, test, device),
        ];
        Console.WriteLine(string.Join(
            ", ", Enum.GetValues<Outcome>().Select(kind => $"{kind}: {outcomes.Count(each => each == kind)}")));
        return outcomes.Contains(Outcome.Failed) || outcomes.Length == 0 ? 1 : 0;
    }

    private static Outcome Run(string name, MethodInfo test, string? device)
    {
        using var watchdog = new Timer(_ => Environment.FailFast($"{name} hangs."), null, Patience, Patience);
        (Outcome outcome, string detail) = (Outcome.Passed, "");
        try
        {
            if (device == "cuda" && !HasGpu)
                throw new SkipException("there is no CUDA GPU");
            using GpuContext? context = device is null ? null : new GpuContext(device);
            using var scope = new TensorScope();
            test.Invoke(null, BindingFlags.DoNotWrapExceptions, null, context is null ? [] : [context], null);
        }
        catch (SkipException skip)
        {
            (outcome, detail) = (Outcome.Skipped, ": " + skip.Message);
        }
        catch (Exception failure)
        {
            (outcome, detail) = (Outcome.Failed, "\n" + failure);
        }
        Console.WriteLine($"{outcome,-8}{name}{detail}");
        return outcome;
    }
}
