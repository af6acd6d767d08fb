namespace LibGpu.Tests;

internal static class TrainingTests
{
    private static readonly float[] Start = [1, -2, 3];

    public static void GradientsAddUpUntilCleared(GpuContext context)
    {
        Tensor x = Leaf(context), cube = x * x * x;
        True(x.GetGrad() is null && cube.RequiresGrad);
        cube.Backward(Tensor.Full(context, [3], 2), retainGraph: true);
        cube[1..].Sum().Backward();
        Near([6, 36, 81], x.GetGrad()!.ToArray());
        x.ZeroGrad();
        True(x.GetGrad() is null);
    }

    public static void GradientsAreOffOnlyInTheirOwnFlow(GpuContext context)
    {
        Tensor x = Leaf(context);
        using (new NoGradScope())
        {
            new NoGradScope().Dispose();
            True(!(x * 2).RequiresGrad);
            True(!Task.Run(() => (x * 2).RequiresGrad).Result);
            Task<bool> stranger;
            using (ExecutionContext.SuppressFlow())
                stranger = Task.Factory.StartNew(() => (x * 2).RequiresGrad, TaskCreationOptions.LongRunning);
            True(stranger.Result);
            x.AddInPlace(x);
        }
        True((x * 2).RequiresGrad);
        Throws<ArgumentException>(() => x.AddInPlace(x));
    }

    public static void AdamMatchesItsFormula(GpuContext context)
    {
        Tensor x = Leaf(context);
        using var optimizer = new Optimizer([x], new()
        {
            Algorithm = OptimizerAlgorithm.Adam,
            LearningRate = 0.1,
            Beta1 = 0.8,
            Beta2 = 0.9,
            Epsilon = 0.5,
            WeightDecay = 0.3,
            DecoupledWeightDecay = true,
        });
        foreach (int _ in Upto(3))
            Descend(optimizer, x);
        Near(Start.Select(first =>
        {
            (double w, double m, double v) = (first, 0, 0);
            for (int step = 1; step <= 3; step++)
            {
                (m, v) = ((0.8 * m) + (0.2 * 2 * w), (0.9 * v) + (0.1 * 4 * w * w));
                (double mean, double square) = (m / (1 - Math.Pow(0.8, step)), v / (1 - Math.Pow(0.9, step)));
                w -= 0.1 * ((0.3 * w) + (mean / (Math.Sqrt(square) + 0.5)));
            }
            return w;
        }), x.ToArray());
    }

    public static void AReplayFollowsTheLearningRate(GpuContext context)
    {
        Tensor x = Leaf(context);
        using var optimizer = new Optimizer([x], new() { LearningRate = 0.1, Momentum = 0.5 });
        using var recording = TensorRecording.Record(context, () => Descend(optimizer, x));
        recording.Replay();
        optimizer.LearningRate /= 2;
        recording.Replay();
        (double w, double velocity) = (1, 0);
        foreach (double rate in new[] { 0.1, 0.1, 0.05 })
        {
            velocity = (0.5 * velocity) + (2 * w);
            w -= rate * velocity;
        }
        Near(Start.Select(first => first * w), x.ToArray());
    }

    public static void ARecordingKeepsOtherThreadsOut(GpuContext context)
    {
        Tensor mine = Tensor.Zeros(context, [1]), theirs = mine.Clone(), one = mine + 1;
        Throws<TimeoutException>(() => TensorRecording.Record(context, () => throw new TimeoutException()));
        var other = new Thread(() => theirs.AddInPlace(one));
        using var recording = TensorRecording.Record(context, () =>
        {
            other.Start();
            SpinWait.SpinUntil(() => (other.ThreadState & (ThreadState.WaitSleepJoin | ThreadState.Stopped)) != 0);
            mine.AddInPlace(one);
        });
        other.Join();
        recording.Replay();
        Equal((2.0, 1.0), (mine.ToScalar(), theirs.ToScalar()));
    }

    public static void AScopeDisposesWhatItDoesNotKeep(GpuContext context)
    {
        Tensor before = Tensor.Full(context, [], 1), temporary, kept, fromTask;
        using (new TensorScope())
        {
            using (var inner = new TensorScope())
            {
                temporary = before + 1;
                fromTask = Task.Run(() => before + 2).Result;
                kept = inner.Keep(temporary * 2);
                inner.Keep(before);
            }
            Throws<ObjectDisposedException>(() => temporary.ToScalar());
            Throws<ObjectDisposedException>(() => fromTask.ToScalar());
            Equal(4, kept.ToScalar());
        }
        Throws<ObjectDisposedException>(() => kept.ToScalar());
        Equal(1, before.ToScalar());
    }

    private static Tensor Leaf(GpuContext context)
    {
        Tensor x = Tensor.Create(context, Start);
        x.RequiresGrad = true;
        return x;
    }

    private static void Descend(Optimizer optimizer, Tensor x)
    {
        using var scope = new TensorScope();
        optimizer.ZeroGrad();
        (x * x).Sum().Backward();
        optimizer.Step();
    }
}
