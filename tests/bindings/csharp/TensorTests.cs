namespace LibGpu.Tests;

internal static class TensorTests
{
    public static void IntegersAreExactAndARecordingRefusesReads(GpuContext context)
    {
        Tensor days = Tensor.CreateInt64(context, [20240101, 4097]);
        Same([409661688490200, 16785408], (days.Pow(2) - 1).ToInt64Array());
        Same([20240101, 4097], Tensor.FromDLPackVersioned(context, days.ToDLPackVersioned()).ToInt64Array());
        Throws<ArgumentException>(() => days.ToArray());
        Throws<ArgumentException>(() => TensorRecording.Record(context, () => days.ToInt64Array()));

        string path = Path.Combine(Path.GetTempPath(), Path.GetRandomFileName() + ".npy");
        TensorFile.WriteDoubles(path, [0.1, 20240101], [2]);
        using var file = TensorFile.Read(path);
        File.Delete(path);
        Equal("float64", file.Describe().StoredType);
        Same([0.1, 20240101], file.GetDoubles());
    }

    public static void ElementwiseOperationsMatchALoop(GpuContext context)
    {
        float[] left = Floats(6, 1, 0.5f, 2), right = Floats(3, 2, 0.5f, 2);
        Tensor a = Tensor.Create(context, left, [2, 3]), b = Tensor.Create(context, right);
        Tensor Into(Action<Tensor, Tensor, Tensor> operation) =>
            Changed(Tensor.Zeros(context, [2, 3]), output => operation(a, b, output));
        (Func<double, double, double> Reference, Tensor[] Results)[] cases =
        [
            ((x, y) => x + y, [a + b, Into(Tensor.Add), Changed(a.Clone(), t => t.AddInPlace(b))]),
            ((x, y) => x - y, [a - b, Into(Tensor.Subtract), Changed(a.Clone(), t => t.SubtractInPlace(b))]),
            ((x, y) => x * y, [a * b, Into(Tensor.Multiply), Changed(a.Clone(), t => t.MultiplyInPlace(b))]),
            ((x, y) => x / y, [a / b, Into(Tensor.Divide), Changed(a.Clone(), t => t.DivideInPlace(b))]),
            (Math.Pow, [a.Pow(b)]),
            ((x, _) => x + 3, [a + 3, 3 + a]),
            ((x, _) => x * 3, [a * 3, 3 * a]),
            ((x, _) => x - 3, [a - 3, -(3 - a)]),
            ((x, _) => x / 3, [a / 3, 1 / (3 / a)]),
            ((x, _) => Math.Sqrt(x), [a.Sqrt(), a.Pow(0.5f)]),
            ((x, _) => Math.Exp(x), [a.Exp()]),
            ((x, _) => Math.Log(x), [a.Log()]),
            ((x, _) => Math.Tanh(x), [a.Tanh()]),
            ((x, _) => 1 / (1 + Math.Exp(-x)), [a.Sigmoid()]),
            ((x, _) => Math.Abs(x - 1), [(a - 1).Abs()]),
            ((x, _) => Math.Max(x - 1, 0), [(a - 1).Relu()]),
            ((x, _) => x > 1 ? x : 0, [(a - 1).ReluBackward(a)]),
            ((_, y) => y, [b.Expand(2, -1), Changed(a.Clone(), t => t.CopyFrom(b))]),
            ((_, _) => 7, [Tensor.Full(context, [2, 3], 7), Changed(a.Clone(), t => t.Fill(7))]),
        ];
        foreach (int index in Upto(cases.Length))
        {
            IEnumerable<double> expected = Upto(6).Select(at => cases[index].Reference(left[at], right[at % 3]));
            foreach (Tensor result in cases[index].Results)
                Near(expected, result.ToArray(), what: $"case {index}");
        }
    }

    public static void LayersMasksAndOrdersTakeTheirDefaults(GpuContext context)
    {
        Tensor x = Tensor.Create(context, new float[,] { { 3, -1 }, { 0, 2 } });
        Tensor positive = x.Greater(0);
        Same([true, false, false, true], positive.ToBoolArray());
        Same([3f, 7, 7, 2], positive.Where(x, x.ScalarLike(7)).ToArray());
        Same([1f, -1, 0, 1], x.Clamp(high: 1).ToArray());
        Same([1L, 0, 0, 1], x.ArgSort().ToInt64Array());
        Same([3f, 2], x.TopK(1).ToArray());
        Same([-1f, 2], x.Split(1, 2)[1].ToArray());
        Same([3f, 3, -1, 0, 0, 2], x.Pad([1, 0], TensorPadding.Replicate).ToArray());
        Same([10f, -2, -2, 4], x.Linear(x).ToArray());
        Near([1, -1, -1, 1], x.LayerNorm(epsilon: 0).ToArray());
        Near([0, 2, 0, 2], x.Attention(x, x, Tensor.CreateBool(context, [false, true], [2])).ToArray());
        Near([Math.Log(1 + Math.Exp(-4))], x.CrossEntropy(Tensor.CreateInt64(context, [0, -100])).ToArray());

        x.RequiresGrad = true;
        string path = Path.Combine(Path.GetTempPath(), Path.GetRandomFileName());
        using Optimizer saved = new([x]) { LearningRate = 0.5 }, restored = new([x]);
        saved.Write(path);
        restored.Read(path);
        File.Delete(path);
        Equal(0.5, restored.LearningRate);
    }

    public static void ValuesGoInAndOut(GpuContext context)
    {
        Tensor matrix = Tensor.Create(context, new float[,] { { 1.5f, -2.5f }, { 3, 4 } });
        Equal($"Float32[2, 2] on {context.Device}", matrix.ToString());
        Equal((2, 4L), (matrix.Rank, matrix.Length));
        Same([1, -2, 3, 4], matrix.To(TensorType.Int64).ToInt64Array());
        Tensor integers = Tensor.CreateInt64(context, [long.MaxValue, 0]);
        var longs = new long[2];
        integers.CopyToInt64(longs);
        Same([long.MaxValue, 0], longs);
        integers.CopyFromInt64([5, 6]);
        var floats = new float[2];
        integers.CopyTo(floats);
        Same([5, 6], floats);
        Equal(2.5, Tensor.Full(context, [], 2.5).ToScalar());
        Same([], Tensor.Create(context, Array.Empty<float>(), [0, 3]).ToArray());

        Throws<ArgumentException>(() => Tensor.Create(context, floats, [3]));
        Throws<ArgumentException>(() => Tensor.Create(context, Array.Empty<float>(), [3]));
        Throws<ArgumentException>(() => matrix.CopyTo(floats), "4 elements");
        Throws<ArgumentException>(() => matrix.CopyFrom(floats), "4 elements");
        Throws<ArgumentException>(() => _ = matrix + Tensor.Zeros(context, [3]));
    }

    public static void RandomValuesFollowTheirSeed(GpuContext context)
    {
        float[] uniform = Tensor.RandomUniform(context, [10_000], seed: 1, low: 2, high: 4).ToArray();
        True(uniform.Min() >= 2 && uniform.Max() < 4);
        Near(3, uniform.Average(), 0.02);
        Same(uniform[..5], Tensor.RandomUniform(context, [5], seed: 1, low: 2, high: 4).ToArray());
        float[] normal = Tensor.RandomNormal(context, [10_000], seed: 2, mean: 5, deviation: 3).ToArray();
        Near(5, normal.Average(), 0.03);
        Near(9, normal.Average(x => (x - 5) * (x - 5)), 0.06);
    }

    public static void RangesAreViews(GpuContext context)
    {
        Tensor t = Counting(context, 3, 4);
        Holds([2, 2], [5, 6, 9, 10], t[1.., 1..^1]);
        Holds([4], [8, 9, 10, 11], t[^1]);
        Holds([3], [2, 6, 10], t[.., 2]);
        Holds([], [7], t[1, ^1]);
        Holds([0, 4], [], t[3..]);
        t[.., 0] = Tensor.Full(context, [], -1);
        t[0, 1..] += 10;
        Holds([3, 4], [-1, 11, 12, 13, -1, 5, 6, 7, -1, 9, 10, 11], t);
        foreach (TensorIndex outside in new TensorIndex[] { 3, -1, ^0, ^4, 2..1, ..4, long.MaxValue })
            Throws<ArgumentOutOfRangeException>(() => _ = t[outside]);
        Throws<ArgumentException>(() => _ = t[0, 0, 0]);
    }

    public static void ShapesChange(GpuContext context)
    {
        Tensor t = Counting(context, 2, 3);
        Holds([3, 2], [0, 1, 2, 3, 4, 5], t.Reshape(-1, 2));
        Holds([3, 2], [0, 3, 1, 4, 2, 5], t.Permute(1, 0));
        Same([1, 3], t.Transpose().Strides);
        Same([2, 1], t.Transpose().Contiguous().Strides);
        Holds([2, 2], [0, 2, 3, 5], t.Slice(1, 0, 99, step: 2));
        Holds([2, 4], [0, 1, 2, 0, 3, 4, 5, 3], Tensor.Concatenate([t, t[.., ..1]], axis: 1));
        Holds([2, 3], [3, 4, 5, 3, 4, 5], t[1..].Repeat(axis: 0, count: 2));
        Tensor places = Tensor.CreateInt64(context, [2, 0], [2, 1]);
        Holds([2, 1], [2, 3], t.TakeAlongAxis(1, places));
        t.PutAlongAxis(1, places, 9);
        Holds([2, 3], [0, 1, 9, 9, 4, 5], t.Detach());
        Throws<ArgumentException>(() => Tensor.Concatenate([]));
    }

    public static void ReductionsAndLayersMatchTheirFormulas(GpuContext context)
    {
        Tensor t = Counting(context, 2, 3);
        Holds([], [15], t.Sum());
        Holds([2, 1], [3, 12], t.Sum(-1, keepAxes: true));
        Holds([3], [1.5, 2.5, 3.5], t.Mean(0));
        Holds([1, 1], [5], t.Max([0, 1], keepAxes: true));
        Holds([2], [2, 5], t.Max(1));
        Holds([3], [1, 1, 1], t.ArgMax(0));
        Holds([2, 2], [5, 14, 14, 50], t.MatMul(t.Transpose()));
        double logSum = Math.Log(Upto(3).Sum(x => Math.Exp(x)));
        Holds([2, 3], [.. Upto(6).Select(at => (at % 3) - logSum)], t.LogSoftmax());
        Holds([2, 3], [.. Upto(6).Select(at => Math.Exp((at % 3) - logSum))], t.Softmax());
        Holds([], [logSum - 1], t.CrossEntropy(Tensor.CreateInt64(context, [0, 2])));

        Tensor image = Counting(context, 1, 1, 3, 4), weights = Tensor.Create(context, [1, 10], [1, 1, 1, 2]);
        Holds([1, 1, 3, 3], [10, 21, 32, 54, 65, 76, 98, 109, 120], image.Conv2D(weights));
        Holds(
            [1, 1, 2, 5], [1, 11, 22, 33, 4, 81, 99, 110, 121, 12],
            image.Conv2D(weights, Tensor.Full(context, [1], 1), stride: (2, 1), padding: (0, 1)));
        Holds([1, 1, 1, 2], [9, 11], image.MaxPool2D((3, 2)));
        Holds([1, 1, 2, 2], [1, 3, 9, 11], image.MaxPool2D((2, 2), stride: (2, 2), padding: (1, 0)));
    }

    public static void FilesRoundTrip(GpuContext context)
    {
        using var folder = new Folder();
        Tensor t = Counting(context, 2, 2);
        t.Write(folder["t.npy"]);
        Holds([2, 2], [0, 1, 2, 3], Tensor.Read(context, folder["t.npy"]));
        TensorFile.Write(
            folder["all.safetensors"], new Dictionary<string, Tensor> { ["w"] = t[1], ["n"] = t.To(TensorType.Int64) });
        using var file = TensorFile.Read(folder["all.safetensors"]);
        Same(["n", "w"], file.Names);
        Holds([2], [2, 3], file.GetTensor(context, "w"));
        Equal(TensorType.Int64, file.GetTensor(context, "n").Type);
        Equal(TensorType.Float32, file.GetTensor(context, "n", TensorType.Float32).Type);
    }

    public static void ContextsExchangeTensors(GpuContext context)
    {
        using var cpu = new GpuContext("cpu");
        Tensor t = Counting(context, 3), copy = t.To(cpu), shared = Tensor.FromDLPack(context, t.ToDLPack());
        Equal(t.GetAddress(), shared.GetAddress());
        t.Fill(4);
        Holds([3], [4, 4, 4], shared);
        Holds([3], [0, 1, 2], copy.To(context).To(context));
        Throws<ArgumentException>(() => _ = t + copy, "different contexts");
        Throws<ArgumentException>(() => Tensor.Concatenate([t, copy]), "different contexts");
        Throws<ArgumentException>(() => Tensor.FromDLPack(context, 0));
    }

    private static Tensor Counting(GpuContext context, params long[] shape) =>
        Tensor.Create(context, [.. Upto((int)shape.Aggregate((a, b) => a * b)).Select(x => (float)x)], shape);

    private static Tensor Changed(Tensor tensor, Action<Tensor> change)
    {
        change(tensor);
        return tensor;
    }

    private static void Holds(long[] shape, double[] values, Tensor tensor)
    {
        Same(shape, tensor.Shape);
        Near(values, tensor.ToArray());
    }
}
