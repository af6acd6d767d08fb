using System.Runtime.CompilerServices;

namespace LibGpu.Tests;

internal sealed class SkipException(string reason) : Exception(reason);

internal sealed class ExpectationException(string message) : Exception(message);

/// <summary>Reports on the calling thread, which Progress does not.</summary>
internal sealed class Reporter<T>(Action<T> report) : IProgress<T>
{
    public void Report(T value) => report(value);
}

/// <summary>A folder that is deleted with what is in it.</summary>
internal sealed class Folder : IDisposable
{
    private readonly string root = Directory.CreateTempSubdirectory("libgpu-").FullName;

    public string this[string name] => Path.Combine(root, name);

    public string Write(string name, string content)
    {
        File.WriteAllText(this[name], content);
        return this[name];
    }

    public void Dispose() => Directory.Delete(root, recursive: true);
}

internal static class Expect
{
    public static bool HasGpu { get; } = Gpu.GetDevices().Any(device => device.Backend == GpuBackend.Cuda);

    public static void True(bool condition, [CallerArgumentExpression(nameof(condition))] string what = "")
    {
        if (!condition)
            throw new ExpectationException(what);
    }

    public static void Equal<T>(T expected, T actual, [CallerArgumentExpression(nameof(actual))] string what = "") =>
        True(EqualityComparer<T>.Default.Equals(expected, actual), $"{what} is {actual}, not {expected}");

    public static void Same<T>(
        IEnumerable<T> expected, IEnumerable<T> actual, [CallerArgumentExpression(nameof(actual))] string what = "") =>
        Equal($"[{string.Join(", ", expected)}]", $"[{string.Join(", ", actual)}]", what);

    /// <summary>The tolerance is relative for values above 1.</summary>
    public static void Near(
        double expected, double actual, double tolerance = 1e-4,
        [CallerArgumentExpression(nameof(actual))] string what = "") =>
        True(
            Math.Abs(expected - actual) <= tolerance * Math.Max(1, Math.Abs(expected)),
            $"{what} is {actual}, not {expected}");

    public static void Near(
        IEnumerable<double> expected, IReadOnlyList<float> actual, double tolerance = 1e-4,
        [CallerArgumentExpression(nameof(actual))] string what = "")
    {
        double[] values = [.. expected];
        Equal(values.Length, actual.Count, $"the length of {what}");
        for (int index = 0; index < values.Length; index++)
            Near(values[index], actual[index], tolerance, $"element {index} of {what}");
    }

    public static T Throws<T>(
        Action action, string mentioning = "", [CallerArgumentExpression(nameof(action))] string what = "")
        where T : Exception
    {
        try
        {
            action();
        }
        catch (T thrown) when (thrown is not ExpectationException)
        {
            True(thrown.Message.Contains(mentioning), $"\"{thrown.Message}\" does not mention \"{mentioning}\"");
            return thrown;
        }
        throw new ExpectationException($"{what} threw no {typeof(T).Name}");
    }

    /// <summary>Cancels a long call at its first report, and returns what it had reached.</summary>
    public static T CancelMidway<T>(Func<IProgress<GpuProgress>, CancellationToken, T> call)
    {
        using var source = new CancellationTokenSource();
        var thrown = Throws<OperationCanceledException<T>>(
            () => call(new Reporter<GpuProgress>(_ => source.Cancel()), source.Token));
        Equal(source.Token, thrown.CancellationToken);
        return thrown.PartialResult;
    }

    public static float[] Floats(int count, int seed, float low = -1, float high = 1)
    {
        var random = new Random(seed);
        return [.. Upto(count).Select(_ => low + ((high - low) * random.NextSingle()))];
    }

    public static IEnumerable<int> Upto(int count) => Enumerable.Range(0, count);

    public static void CollectGarbage()
    {
        GC.Collect();
        GC.WaitForPendingFinalizers();
    }
}
