// Times a large product and a solve through the C# binding, beside the bare C calls. Its argument is the device.
using System.Diagnostics;
using System.Runtime.InteropServices;
using LibGpu;

string device = args.Length > 0 ? args[0] : "auto";
using var context = new GpuContext(device);
bool onCpu = context.Backend == GpuBackend.Cpu;
nint library = NativeLibrary.Load("libgpu.so.1"); // The one that the binding has loaded.
nint Export(string name) => NativeLibrary.GetExport(library, name);

unsafe
{
    // Fields at their offsets in gpu_context_options and gpu_ising_options.
    nint bare = 0, bareProblem = 0;
    long* contextOptions = stackalloc long[] { 16, Marshal.StringToCoTaskMemUTF8(device) };
    Check(((delegate* unmanaged<long*, nint*, int>)Export("gpu_context_create"))(contextOptions, &bare));
    var synchronize = (delegate* unmanaged<nint, int>)Export("gpu_context_synchronize");
    nint bareContext = bare;

    int n = onCpu ? 2048 : 12288;
    float[] values = new float[n * n];
    for (int i = 0; i < values.Length; i++)
        values[i] = (1 + (i % 1021)) / 1021f;
    using var a = new GpuBuffer<float>(context, values);
    using var c = new GpuBuffer<float>(context, values.Length);
    var sgemm = (delegate* unmanaged<
        nint, int, int, int, long, long, long, float, nint, long, nint, long, float, nint, long, nint, int>)
        Export("gpu_sgemm");
    Compare("gemm", () =>
    {
        Gemm.Multiply(context, n, n, n, a, a, c);
        context.Synchronize();
    }, () =>
    {
        Check(sgemm(bareContext, 101, 111, 111, n, n, n, 1, a.Address, n, a.Address, n, 0, c.Address, n, 0));
        Check(synchronize(bareContext));
    });

    long steps = onCpu ? 200 : 10_000;
    using var problem = IsingProblem.Generate(IsingFamily.Complete, 2000);
    Check(((delegate* unmanaged<nint, long, double, ulong, nint*, int>)Export("gpu_ising_problem_generate"))(
        Marshal.StringToCoTaskMemUTF8("complete"), 2000, 0, 0, &bareProblem));
    nint given = bareProblem;
    var solve = (delegate* unmanaged<nint, nint, long*, nint*, int>)Export("gpu_ising_solve");
    var destroy = (delegate* unmanaged<nint, void>)Export("gpu_ising_result_destroy");
    Compare("solve", () => problem.Solve(context, new() { Steps = steps }).Dispose(), () =>
    {
        long* options = stackalloc long[] { 32, 0, 0, steps };
        nint result;
        Check(solve(bareContext, given, options, &result));
        destroy(result);
    });
}

static void Check(int status)
{
    if (status != 0)
        throw new InvalidOperationException($"A C call failed with status {status}.");
}

// They take turns, so that both meet the same clocks.
static void Compare(string name, Action bound, Action bare)
{
    const int Repeats = 45;
    List<double>[] times = [[], []];
    for (int turn = 0; turn < 2 * Repeats; turn++)
    {
        int side = (turn + (turn / 2)) % 2;
        long start = Stopwatch.GetTimestamp();
        (side == 0 ? bound : bare)();
        times[side].Add(Stopwatch.GetElapsedTime(start).TotalSeconds);
    }
    double[] medians = [.. times.Select(each => each.Order().ElementAt(Repeats / 2))];
    Console.WriteLine(FormattableString.Invariant($"{name} {medians[0]}\n{name}_bare {medians[1]}"));
}
