// With no arguments, drives all five engines and checks their answers. With a file, solves the problem in it.
using System.Globalization;
using LibGpu;
using Sample;

if (args.Length > 2 || args is ["-h" or "--help"])
{
    Console.Error.WriteLine("Usage: Sample [PROBLEM_FILE [TARGET]]");
    return 2;
}

try
{
    using var context = new GpuContext();
    Console.WriteLine($"libgpu {Gpu.Version} on {context.DeviceName}");
    double? target = args.Length > 1 ? double.Parse(args[1], CultureInfo.InvariantCulture) : null;
    if (args.Length > 0)
        return SolveFile(context, args[0], target);

    Func<GpuContext, bool>[] examples =
    [
        Optimization.MaxCut, Optimization.Knapsack, Optimization.Portfolio,
        Engines.MatrixProduct, Engines.LineFit, Engines.Classifier, Engines.Cipher,
    ];
    int wrong = examples.Count(example => !example(context));
    Console.WriteLine(wrong == 0 ? "All answers are right." : $"{wrong} answers are wrong.");
    return wrong == 0 ? 0 : 1;
}
catch (Exception error) when (
    error is IOException or InvalidDataException or ArgumentException or FormatException or DllNotFoundException)
{
    Console.Error.WriteLine(error.Message);
    return 1;
}

static int SolveFile(GpuContext context, string path, double? target)
{
    using var problem = IsingProblem.Read(path);
    foreach (string warning in problem.Warnings)
        Console.Error.WriteLine(warning);

    // Not disposed, since Ctrl-C may come at any time until the process ends.
    var interrupt = new CancellationTokenSource();
    Console.CancelKeyPress += (_, press) =>
    {
        press.Cancel = true;
        interrupt.Cancel();
    };

    IsingResult result;
    try
    {
        result = problem.Solve(context, new() { Target = target }, cancellationToken: interrupt.Token);
    }
    catch (OperationCanceledException<IsingResult> canceled)
    {
        result = canceled.PartialResult;
    }
    using (result)
    {
        Console.WriteLine($"{problem.Formula}: {result.Best.Objective}");
        Console.WriteLine($"{result.Ending} after {result.Elapsed.TotalSeconds:F3} s");
        return target is null || result.TargetReached ? 0 : 1;
    }
}
