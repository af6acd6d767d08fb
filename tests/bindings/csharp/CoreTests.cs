namespace LibGpu.Tests;

internal static class CoreTests
{
    public static void TheVersionsAgree() =>
        Equal(typeof(Gpu).Assembly.GetName().Version!.ToString(3), Gpu.Version.ToString());

    public static void AContextDescribesItsDevice(GpuContext context)
    {
        GpuDevice device = Gpu.GetDevices().Single(each => each.Id == context.Device);
        Equal((device.Name, device.Backend), (context.DeviceName, context.Backend));
        True(device.ProcessorCount > 0 && device.MemoryBytes > 0 && device.Features.Length > 0);
        Equal(context.Backend == GpuBackend.Cuda, context.Stream != 0);
        using var single = new GpuContext(context.Device, new() { Threads = 1 });
        Equal(1, single.Threads);
    }

    public static void TheDefaultDeviceLeavesSmallJobsToTheCpuUntilItIsStarted()
    {
        using var context = new GpuContext();
        using var problem = IsingProblem.CreateSparse(IsingKind.MaxCut, 2, rows: [0], columns: [1]);
        problem.Solve(context).Dispose();
        Equal("cpu", context.LastDevice);
        context.Start();
        problem.Solve(context).Dispose();
        Equal((context.Device, 0), (context.LastDevice, context.Warnings.Length));
    }

    public static void ErrorsAreDotNetsOwn()
    {
        using var folder = new Folder();
        Throws<ArgumentException>(() => _ = new GpuContext("abacus"), "abacus");
        Throws<NotSupportedException>(() => _ = new GpuContext("cuda:99"));
        Equal(
            folder["absent"], Throws<FileNotFoundException>(() => ArrayFile.Read(folder["absent"]), "absent").FileName);
        Throws<InvalidDataException>(() => CipherModel.Read(folder.Write("bad.ngrams", "no model")), "bad.ngrams");
        Throws<IOException>(() => Gpu.CheckWritable(folder["no/such/folder"]));
        Throws<ArgumentException>(() => CipherText.Create("half \uD83D pair"), "surrogate");
        Gpu.CheckWritable(folder["fine"]);
        True(!File.Exists(folder["fine"]));
    }

    public static void TheMemoryLimitHolds(GpuContext context)
    {
        using var small = new GpuContext(context.Device, new() { MemoryLimitBytes = 1 << 24 });
        Throws<InsufficientMemoryException>(() => _ = new GpuBuffer<byte>(small, 1 << 25));
        using (new GpuBuffer<float>(small, 1000))
            True(small.GetMemoryUsage().BytesInUse >= 4000);
        True(small.GetMemoryUsage() is { BytesInUse: 0, PeakBytes: >= 4000 });
        small.Trim();
        Equal(0, small.GetMemoryUsage().BytesCached);
    }

    public static void BuffersCopyRanges(GpuContext context)
    {
        using var device = new GpuBuffer<int>(context, [1, 2, 3, 4, 5]);
        using var host = new GpuBuffer<int>(context, 3, GpuMemoryKind.Host);
        int[] two = [20, 30];
        device.CopyFrom(two, start: 1);
        device.CopyTo(host, start: 2);
        host.Access(1, 2, 100, (span, step) => span[0] += step);
        Same([1, 20, 30, 4, 5], device.ToArray());
        Same([30, 104, 5], host.ToArray());

        Throws<ArgumentOutOfRangeException>(() => device.CopyFrom(two, start: 4));
        Throws<ArgumentOutOfRangeException>(() => device.CopyTo(two, start: -1));
        Throws<ArgumentOutOfRangeException>(() => _ = new GpuBuffer<long>(context, long.MaxValue / 4));
        Throws<ArgumentException>(() => device.CopyFrom(device.Slice(0, 3), start: 1), "overlaps");
        using var empty = new GpuBuffer<int>(context, 0);
        Same([], empty.ToArray());
        if (context.Backend == GpuBackend.Cuda)
        {
            using var cpu = new GpuContext("cpu");
            using var other = new GpuBuffer<int>(cpu, 5);
            Throws<ArgumentException>(() => other.CopyFrom(device), "on a GPU");
            Throws<InvalidOperationException>(() => device.Access(0, 1, 0, (_, _) => { }));
        }
    }

    public static unsafe void StreamsAreAdoptedAndOrdered(GpuContext context)
    {
        var adopting = new GpuContextOptions { Stream = context.Stream };
        Throws<ArgumentException>(() => _ = new GpuContext("cpu", adopting), "stream");
        using var guest = new GpuContext(context.Device, context.Backend == GpuBackend.Cuda ? adopting : null);
        Equal(context.Stream, guest.Stream);

        using var other = new GpuContext(context.Device);
        using var copy = new GpuBuffer<float>(other, 4);
        foreach (bool byTheReader in new[] { true, false })
        {
            Tensor made = Tensor.Full(context, [4], byTheReader ? 1 : 2) * 3;
            var source = new ReadOnlyGpuSpan<float>((void*)made.GetAddress(), 4);
            if (byTheReader)
                other.OrderAfter(context.Stream);
            else
                context.OrderBefore(other.Stream);
            copy.CopyFrom(source);
            Same(Enumerable.Repeat(byTheReader ? 3f : 6f, 4), copy.ToArray());
        }
    }

    public static void ArraysRoundTripUnderAnyName()
    {
        using var folder = new Folder();
        float[] values = Floats(6, 1);
        foreach (string name in new[] { "größe 😀.npy", "a.csv" })
        {
            ArrayFile.Write(folder[name], values, [2, 3]);
            True(File.Exists(folder[name]));
            ArrayFile file = ArrayFile.Read(folder[name]);
            Same([2, 3], file.Shape);
            Same(values, file.Values);
        }
        Throws<ArgumentException>(() => ArrayFile.Write(folder["b.npy"], values, [2, 4]));
        Throws<ArgumentException>(() => ArrayFile.Write(folder["b.npy"], [], [1L << 32, 1L << 32]));
    }
}
