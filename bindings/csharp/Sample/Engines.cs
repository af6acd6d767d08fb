using LibGpu;

namespace Sample;

/// <summary>The other four engines. Each example says whether its answer is right.</summary>
internal static class Engines
{
    public static bool MatrixProduct(GpuContext context)
    {
        const int Size = 256;
        using var a = new GpuBuffer<float>(context, [.. Enumerable.Repeat(0.5f, Size * Size)]);
        using var c = new GpuBuffer<float>(context, Size * Size);
        Gemm.Multiply(context, Size, Size, Size, a, a, c);
        float[] product = c.ToArray();
        Console.WriteLine($"gemm       every entry is {product[0]}");
        return product.All(entry => entry == Size / 4);
    }

    public static bool LineFit(GpuContext context)
    {
        using var scope = new TensorScope();
        Tensor x = Tensor.RandomNormal(context, [100], seed: 1), y = (3 * x) - 2;
        Tensor line = Tensor.Zeros(context, [2]);
        line.RequiresGrad = true;

        using var optimizer = new Optimizer([line], new() { LearningRate = 0.1 });
        using var step = TensorRecording.Record(context, () =>
        {
            optimizer.ZeroGrad();
            ((line[0] * x) + line[1] - y).Pow(2).Mean().Backward();
            optimizer.Step();
        });
        for (int repeat = 0; repeat < 100; repeat++)
            step.Replay();

        float[] fitted = line.ToArray();
        Console.WriteLine($"tensor     slope {fitted[0]:F3}, intercept {fitted[1]:F3}");
        return Math.Abs(fitted[0] - 3) < 0.01 && Math.Abs(fitted[1] + 2) < 0.01;
    }

    public static bool Classifier(GpuContext context)
    {
        // Is a point inside a circle?
        var random = new Random(1);
        float[] points = [.. Enumerable.Range(0, 2000).Select(_ => (2 * random.NextSingle()) - 1)];
        long[] inside = [.. points.Chunk(2).Select(point => float.Hypot(point[0], point[1]) < 0.8 ? 1 : 0)];

        using var data = MlpData.Create(points, columnCount: 2, inside);
        var options = new MlpOptions { Hidden = [32], Epochs = 20, Optimizer = MlpOptimizer.Adam, LearningRate = 0.01 };
        using var model = MlpModel.Train(context, data, options);
        double? accuracy = model.Epochs[^1].TestAccuracy;
        Console.WriteLine($"mlp        {accuracy:P1} of the points that were held back");
        return accuracy > 0.9;
    }

    public static bool Cipher(GpuContext context)
    {
        using var english = CipherModel.CreateEnglish();
        using var text = CipherText.Create(
            "Wkh ehvw zdb wr nhhs d vhfuhw lv wr whoo qrergb, zkdwhyhu wkhb pdb vdb, wkdw brx nqrz rqh.");
        string plaintext = text.Solve(context, english).Best.Plaintext;
        Console.WriteLine($"cipher     {plaintext}");
        return plaintext.StartsWith("The best way to keep a secret", StringComparison.Ordinal);
    }
}
