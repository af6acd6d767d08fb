namespace LibGpu.Tests;

internal static class MlpTests
{
    private const int Rows = 300;

    private static readonly float[] Points = Floats(2 * Rows, 1);

    // Opposite quadrants share a class, which no linear model can learn.
    private static readonly long[] Labels = [.. Points.Chunk(2).Select(point => point[0] * point[1] > 0 ? 7L : 3L)];

    private static readonly MlpOptions Recipe = new()
    {
        Hidden = [32],
        Epochs = 30,
        BatchSize = 16,
        Optimizer = MlpOptimizer.Adam,
        LearningRate = 0.02,
        Schedule = MlpSchedule.Cosine,
        Scaling = MlpScaling.None,
        Seed = 2,
    };

    public static void PredictionsMatchALoopOverTheLayers(GpuContext context)
    {
        using var data = MlpData.Create(Points, 2, Labels);
        var epochs = new List<MlpEpoch>();
        using var model = MlpModel.Train(
            context, data, Recipe with { Test = data }, epochProgress: new Reporter<MlpEpoch>(epochs.Add));
        Same([2, 32, 2], model.Widths);
        Same(["3", "7"], model.ClassNames);
        Same(Enumerable.Range(1, 30), epochs.Select(epoch => epoch.Number));
        Same(epochs, model.Epochs);
        True(model is { TrainingRowCount: Rows, LabelColumn: null, Report: { TestRowCount: Rows, Steps: 30 * 19 } });

        double[][] expected = [.. Points.Chunk(2).Select(point => Forward(model, point))];
        using MlpPredictions predictions = model.Predict(context, data);
        Near(expected.SelectMany(row => row), predictions.Probabilities, 1e-3);
        int[] cells = [.. Upto(Rows).Select(row => (Labels[row] == 7 ? 2 : 0) + predictions.Predicted[row])];
        Same(Upto(4).Select(cell => cells.LongCount(each => each == cell)), predictions.Confusion);
        Near(cells.Count(cell => cell is 0 or 3) / (double)Rows, predictions.Accuracy!.Value);
        True(predictions.Accuracy > 0.9);

        using var unlabeled = MlpData.Create(new float[,] { { 0.7f, 0.7f }, { 0.7f, -0.7f } });
        using MlpPredictions blind = model.Predict(context, unlabeled);
        Same([1, 0], blind.Predicted);
        True(blind is { Accuracy: null, Loss: null, Confusion.IsEmpty: true, LabeledRowCount: 0 });
    }

    public static void ACancelledRunResumesToTheSameWeights(GpuContext context)
    {
        using var folder = new Folder();
        using var data = MlpData.Create(Points, 2, Labels);
        MlpOptions options =
            Recipe with { Epochs = 6, Momentum = 0.8, WeightDecay = 0.01, Holdout = 0.1, RowLimit = 250 };
        using var source = new CancellationTokenSource();
        using MlpModel partial = Throws<OperationCanceledException<MlpModel>>(() => MlpModel.Train(
            context, data, options, null, new Reporter<MlpEpoch>(_ => source.Cancel()), source.Token)).PartialResult;
        Equal(1, partial.Epochs.Length);
        partial.Write(folder["model.safetensors"]);

        using var read = MlpModel.Read(folder["model.safetensors"]);
        True(read.Report is null);
        MlpOptions withDefaults = options with
        {
            Shuffle = true,
            Precision = default(GpuPrecision),
            Kernel = MlpKernel.Auto,
            Recipe = MlpRecipe.Original,
            Task = MlpTask.Auto,
        };
        Equal(withDefaults with { Hidden = null, Resume = read }, read.GetResumeOptions() with { Hidden = null });
        using var unbroken = MlpModel.Train(context, data, options);
        foreach (MlpOptions resuming in new[] { read.GetResumeOptions(), new() { Resume = read } })
        {
            using var resumed = MlpModel.Train(context, data, resuming);
            Equal(withDefaults with { Hidden = null },
                resumed.GetResumeOptions() with { Hidden = null, Resume = null });
            Same(unbroken.GetLayer(0).Weights.Cast<float>(), resumed.GetLayer(0).Weights.Cast<float>());
        }
    }

    public static void ATableKeepsItsNames(GpuContext context)
    {
        using var folder = new Folder();
        string path = folder.Write("table.csv", "id,kind,zone,size\n" + string.Concat(
            Upto(60).Select(row => $"{row},{(row % 2 == 0 ? "cat" : "dog")},{row % 3},{(row % 2) + (row / 200.0)}\n")));
        var columns = new MlpDataOptions { LabelColumn = "kind", IgnoreColumns = ["id"], CategoryColumns = ["zone"] };
        using var data = MlpData.Read(path, columns with { Header = MlpHeader.Yes });
        Equal((60L, 4L, false), (data.RowCount, data.ColumnCount, data.HasTestPart));
        using var model = MlpModel.Train(context, data, new() { Hidden = [], LearningRate = 0.5 });
        Same([4, 2], model.Widths);
        True(model is { FeatureCount: 2, LabelColumn: 1, LabelName: "kind" });

        using MlpPredictions predictions = model.Predict(context, data);
        Equal(1, predictions.Accuracy);
        predictions.Write(folder["classes.csv"]);
        True(File.ReadAllLines(folder["classes.csv"])[^1].Contains("dog"));
        model.WritePlot(folder["curves.svg"]);
        True(File.ReadAllText(folder["curves.svg"]).Contains("<svg"));
        Throws<ArgumentException>(() => MlpData.Read(path, new() { IgnoreColumns = ["id,zone"] }), "comma");
        Throws<ArgumentOutOfRangeException>(() => model.GetLayer(1));
    }

    public static void TimestampsAreScaledBeforeTheyAreRounded(GpuContext context)
    {
        long[] times = [.. Upto(60).Select(row => 1_700_000_000L + row)];
        long[] late = [.. Upto(60).Select(row => row < 30 ? 0L : 1L)];
        using var integers = MlpData.Create(times, 1, late);
        using var doubles = MlpData.Create(times.Select(time => time + 0.25).ToArray(), 1, late);
        foreach (MlpData data in new[] { integers, doubles })
        {
            using var model = MlpModel.Train(context, data, new() { Hidden = [], LearningRate = 1 });
            using MlpPredictions predictions = model.Predict(context, data);
            True(predictions.Accuracy > 0.9);
        }
    }

    public static void ATableInMemoryKeepsItsWordsApart(GpuContext context)
    {
        using var data = MlpData.CreateTable(
            [0, 2, 1, 3, 0, 2, 1, 3], [MlpColumnKind.Category, MlpColumnKind.Text], ["0451", "451", "no", "yes"],
            names: ["code", "label"]);
        using var model = MlpModel.Train(context, data, new() { Hidden = [], LearningRate = 1, Holdout = 0 });
        using MlpPredictions predictions = model.Predict(context, data);
        Equal((1.0, "label"), (predictions.Accuracy, model.LabelName));
    }

    public static void OptionsSettleAmbiguousTables(GpuContext context)
    {
        using var folder = new Folder();
        string path = folder.Write("t.csv", "day,size,label\n01/02/2024,\"1,200\",a\n03/04/2024,7,b\n");
        using var data = MlpData.Read(path, new() { DateOrder = MlpDateOrder.Dmy, DecimalMark = MlpDecimal.Point });
        using var model = MlpModel.Train(context, data, new() { Hidden = [] });
        Equal(2, model.FeatureCount);
        Same([2f, 3f], ArrayFile.Read(folder.Write("a.csv", "0,1\n2,3\n"), ArrayHeader.Yes).Values);
    }

    public static void TheDefaultIsAnEnsembleThatAlsoPredictsNumbers(GpuContext context)
    {
        double[] table = [.. Points.Chunk(2).SelectMany(p => new double[] { p[0], p[1], 100 + (5 * p[0]) })];
        using var data = MlpData.CreateTable(
            table, [MlpColumnKind.Number, MlpColumnKind.Number, MlpColumnKind.Number], [], names: ["a", "b", "price"],
            options: new() { LabelColumn = "price", KeepColumns = ["b"] });
        using var model = MlpModel.Train(context, data);
        Equal((true, true, "price"), (model.MemberCount > 1, model.IsFinished, model.TargetNames[0]));
        Equal((true, "a"), (model.Score!.R2 > 0.98, model.Importances[0].Name));
        Equal(null, model.GetResumeOptions().Epochs);
        using MlpPredictions predictions = model.Predict(context, data);
        Equal((Rows, Rows, true), (predictions.Values.Length, predictions.KeptCells.Length, predictions.Score!.BeatsBaseline));
        double[] answer = new double[1];
        model.PredictRow(table.AsSpan(0, 2), answer);
        Equal((true, true), (Math.Abs(answer[0] - predictions.Values[0]) < 1e-3, Math.Abs(answer[0] - table[2]) < 0.5));
        using var single = MlpModel.Train(context, data, new() { Epochs = 10 });
        Equal(0, single.MemberCount);
    }

    public static void MistakesAreReported(GpuContext context)
    {
        Throws<ArgumentException>(() => MlpData.Create(Points, 7), "rows of 7");
        Throws<ArgumentException>(() => MlpData.Create(Points, 2, Labels.AsSpan(1)), "labels");
        using var data = MlpData.Create(Points, 2, Labels);
        var failing = new Reporter<MlpEpoch>(_ => throw new TimeoutException("from the callback"));
        Throws<TimeoutException>(() => MlpModel.Train(context, data, Recipe, epochProgress: failing), "callback");
        var gone = MlpData.Create(Points, 2, Labels);
        gone.Dispose();
        Throws<ObjectDisposedException>(() => MlpModel.Train(context, data, Recipe with { Test = gone }));
    }

    private static double[] Forward(MlpModel model, float[] point)
    {
        static double[] Apply((float[,] Weights, float[] Bias) layer, double[] x) =>
            [.. layer.Bias.Select((bias, unit) => bias + Upto(x.Length).Sum(i => layer.Weights[unit, i] * x[i]))];
        double[] hidden = [.. Apply(model.GetLayer(0), [.. point]).Select(unit => Math.Max(unit, 0))];
        double[] powers = [.. Apply(model.GetLayer(1), hidden).Select(Math.Exp)];
        return [.. powers.Select(power => power / powers.Sum())];
    }
}
