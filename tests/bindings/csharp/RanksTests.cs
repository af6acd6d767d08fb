namespace LibGpu.Tests;

/// <summary>Threads stand in for processes.</summary>
internal static class RanksTests
{
    public static void TwoRanksGiveTheAnswersOfOne(GpuContext context)
    {
        using var problem = IsingProblem.Generate(IsingFamily.MaxCut, 500);
        float[] values = [.. Enumerable.Range(0, 120).Select(at => MathF.Sin(at))];
        using var data = MlpData.Create(values, 3, [.. Enumerable.Range(0, 40).Select(at => at % 2L)]);
        (double Cut, double Loss) Work(GpuContext on)
        {
            using var model = MlpModel.Train(on, data, new() { Hidden = [8], Epochs = 2 });
            using IsingResult result = problem.Solve(on, new() { Steps = 5, Replicas = 70 });
            return (result.Best.Objective, model.Epochs[^1].Loss);
        }

        (double cut, double loss) = Work(context);
        var calls = new List<(double Cut, double Loss)>();
        using var meeting = new Barrier(2);
        var slots = new byte[2][];
        Task other = Task.Run(() => GpuRanks.Run(new Pair(1, meeting, slots), _ => calls.Clear(), context.Device));
        GpuRanks.Run(new Pair(0, meeting, slots), shared => calls.Add(Work(shared)), context.Device);
        other.Wait();
        Equal(cut, calls.Single().Cut);
        True(Math.Abs(loss - calls[0].Loss) < 1e-4);
    }

    public static void ARankWithoutItsDeviceFailsAll()
    {
        using var meeting = new Barrier(2);
        var slots = new byte[2][];
        Task other = Task.Run(
            () => Throws<NotSupportedException>(() => GpuRanks.Run(new Pair(1, meeting, slots), _ => { }, "cuda:99")));
        Throws<NotSupportedException>(() => GpuRanks.Run(new Pair(0, meeting, slots), _ => { }, "cpu"), "rank 1: ");
        other.Wait();
    }

    public static void AnExceptionInACollectiveCallArrives()
    {
        using var meeting = new Barrier(1);
        IOException error = Throws<IOException>(() => GpuRanks.Run(new Pair(0, meeting, []), _ => { }, "cpu"));
        True(error.InnerException is IndexOutOfRangeException);
    }

    private sealed class Pair(int rank, Barrier meeting, byte[][] slots) : ICollectives
    {
        public int Rank => rank;

        public int RankCount => 2;

        public void Broadcast(Span<byte> data, int root) => Exchange(data)[root].CopyTo(data);

        public void AllGather(ReadOnlySpan<byte> own, Span<byte> all) =>
            Exchange(own).SelectMany(each => each).ToArray().CopyTo(all);

        public void AllReduce(Span<float> values)
        {
            byte[] other = Exchange(System.Runtime.InteropServices.MemoryMarshal.AsBytes(values))[1 - rank];
            for (int i = 0; i < values.Length; i++)
                values[i] += BitConverter.ToSingle(other, 4 * i);
        }

        private byte[][] Exchange(ReadOnlySpan<byte> own)
        {
            slots[rank] = own.ToArray();
            meeting.SignalAndWait();
            byte[][] both = [.. slots];
            meeting.SignalAndWait();
            return both;
        }
    }
}
