using System.Runtime.CompilerServices;

namespace LibGpu.Tests;

/// <summary>Threads, callbacks and finalisers.</summary>
internal static class LifetimeTests
{
    public static void ACallbacksExceptionReachesTheCaller(GpuContext context)
    {
        using var problem = IsingProblem.Generate(IsingFamily.MaxCut, 100);
        var failure = new TimeoutException();
        int calls = 0, caller = Environment.CurrentManagedThreadId;
        var failing = new Reporter<GpuProgress>(now =>
        {
            calls++;
            True(now.Fraction is >= 0 and <= 1 && Environment.CurrentManagedThreadId == caller);
            throw failure;
        });
        Equal(failure, Throws<TimeoutException>(() => problem.Solve(context, IsingTests.Endless, failing)));
        Equal(1, calls);

        var reentering = new Reporter<GpuProgress>(_ => context.Trim());
        Throws<InvalidOperationException>(() => problem.Solve(context, IsingTests.Endless, reentering), "callback");
        Equal(3, Tensor.Full(context, [], 3).ToScalar());
    }

    public static void DisposeWaitsForTheCallThatUsesIt(GpuContext context)
    {
        foreach (bool onAnotherThread in new[] { false, true })
        {
            var own = new GpuContext(context.Device);
            var problem = IsingProblem.Generate(IsingFamily.MaxCut, 100);
            IDisposable[] all = [Tensor.Zeros(own, [1000]), new GpuBuffer<int>(own, 10), problem, own];
            void DisposeAll()
            {
                Array.ForEach(all, each => each.Dispose());
                CollectGarbage();
            }
            int reports = 0;
            using IsingResult result = CancelMidway((cancel, token) => problem.Solve(
                own, IsingTests.Endless, new Reporter<GpuProgress>(now =>
                {
                    if (++reports > 2)
                        cancel.Report(now);
                    else if (onAnotherThread)
                        Together(DisposeAll);
                    else
                        DisposeAll();
                }), token));
            using var twin = IsingProblem.Generate(IsingFamily.MaxCut, 100);
            Equal(twin.Evaluate(result.Best.Values.AsSpan()), result.Best.Objective);
            Throws<ObjectDisposedException>(own.Synchronize);
        }
    }

    public static void WhatIsDisposedDuringACallIsFreedAfterIt(GpuContext context)
    {
        using var problem = IsingProblem.Generate(IsingFamily.MaxCut, 100);
        var buffer = new GpuBuffer<byte>(context, 1 << 26);
        CancelMidway((cancel, token) => problem.Solve(context, IsingTests.Endless, new Reporter<GpuProgress>(now =>
        {
            Together(buffer.Dispose);
            cancel.Report(now);
        }), token)).Dispose();
        True(context.GetMemoryUsage().BytesInUse < 1 << 26);
    }

    public static void ChildrenOutliveTheirContext(GpuContext context)
    {
        var own = new GpuContext(context.Device);
        Tensor tensor = Tensor.Full(own, [4], 2), view = tensor[1..];
        using var buffer = new GpuBuffer<int>(own, [1, 2]);
        own.Dispose();
        tensor.Dispose();
        using (new NoGradScope())
            Equal(12, (view * view).Sum().ToScalar());
        Same([1, 2], buffer.ToArray());
    }

    public static void ThreadsTakeTurnsOnOneContext(GpuContext context)
    {
        using var other = new GpuContext("cpu");
        Tensor total = Tensor.Zeros(context, [64]), one = total + 1, far = one.To(other);
        void Work(Func<Tensor> operand)
        {
            foreach (int _ in Upto(200))
            {
                using var scope = new TensorScope();
                total.AddInPlace(operand());
            }
        }
        // Two of them copy in opposite directions, which deadlocks unless the locks are ordered.
        Together(
            () => Work(() => one * 1), () => Work(() => far.To(context)), () => Work(() => one.To(other).To(context)));
        Same(Enumerable.Repeat(600f, 64), total.ToArray());
    }

    public static void DisposeMayRaceWithUse(GpuContext context)
    {
        foreach (int _ in Upto(30))
        {
            Tensor tensor = Tensor.Full(context, [5000], 1);
            using var started = new ManualResetEventSlim();
            void UseUntilDisposed()
            {
                for (; ; started.Set())
                    Equal(5000, tensor.ToArray().Sum());
            }
            Together(() => Throws<ObjectDisposedException>(UseUntilDisposed), () =>
            {
                started.Wait();
                tensor.Dispose();
            });
        }
    }

    public static void FinalisersRunInAnyOrder(GpuContext context)
    {
        long before = context.GetMemoryUsage().BytesInUse;
        foreach (int round in Upto(4))
        {
            Together(() => Abandon(context), () => Abandon(new GpuContext(context.Device)));
            GC.Collect(round % 3);
        }
        CollectGarbage();
        context.Synchronize();
        True(context.GetMemoryUsage().BytesInUse < before + (1 << 24));
    }

    public static void ALoopThatDisposesNothingStaysBounded(GpuContext context)
    {
        using var capped = new GpuContext(context.Device, new() { MemoryLimitBytes = 1 << 30 });
        Together(() =>
        {
            Tensor sum = Tensor.Zeros(capped, [1 << 22]);
            foreach (int _ in Upto(100))
                sum += 1;
            Equal(100, sum[^1].ToScalar());
        });
        CollectGarbage();
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    private static void Abandon(GpuContext context)
    {
        Tensor leaf = Tensor.Full(context, [1 << 21], 1);
        leaf.RequiresGrad = true;
        var optimizer = new Optimizer([leaf]);
        TensorRecording.Record(context, () =>
        {
            (leaf * leaf).Sum().Backward();
            optimizer.Step();
        }).Replay();
        _ = new GpuBuffer<float>(context, 1 << 21);
        _ = new IsingReplicas(context, IsingProblem.Generate(IsingFamily.Torus, 16), new() { Replicas = 32 });
    }

    /// <summary>Runs each on a thread of its own, outside the runner's scope, and waits.</summary>
    private static void Together(params Action[] actions)
    {
        Task[] tasks;
        using (ExecutionContext.SuppressFlow())
            tasks = [.. actions.Select(action => Task.Factory.StartNew(action, TaskCreationOptions.LongRunning))];
        Task.WaitAll(tasks);
    }
}
