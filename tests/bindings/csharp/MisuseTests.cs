using System.Reflection;

namespace LibGpu.Tests;

/// <summary>
/// Spoils one argument at a time of every public method that reflection can call, which is all without spans.
/// </summary>
internal static class MisuseTests
{
    public static void NullIsRefused()
    {
        var nullability = new NullabilityInfoContext();
        True(100 < Sweep<ArgumentNullException>(
            parameter => nullability.Create(parameter).WriteState == NullabilityState.NotNull &&
                         !parameter.ParameterType.IsValueType && !parameter.IsOut,
            _ => null));
    }

    public static void NulInAStringIsRefused() =>
        True(25 < Sweep<ArgumentException>(parameter => parameter.ParameterType == typeof(string), _ => "a\0b", "NUL"));

    public static void DisposedArgumentsAreRefused()
    {
        using var dead = new Samples();
        dead.DisposeAll();
        True(50 < Sweep<ObjectDisposedException>(
            parameter => parameter.ParameterType.IsAssignableTo(typeof(IDisposable)) &&
                         parameter.Member.DeclaringType != typeof(TensorScope),
            parameter => dead.Of(parameter.ParameterType)));
    }

    public static void DisposedObjectsRefuseTheirCalls()
    {
        using Samples live = new(), dead = new();
        dead.DisposeAll();
        dead.DisposeAll();
        MethodBase[] calls =
        [
            .. Callable().Where(method =>
                method is MethodInfo { IsStatic: false, IsSpecialName: false, IsVirtual: false } &&
                method.DeclaringType!.IsAssignableTo(typeof(IDisposable))),
        ];
        True(calls.Length > 60);
        foreach (MethodBase method in calls)
        {
            // A live tensor would be of another context, which is refused first.
            IEnumerable<object?> arguments =
                method.GetParameters().Select(each => (each.ParameterType == typeof(Tensor) ? dead : live).Of(each));
            Refuses<ObjectDisposedException>(method, dead, [.. arguments], "");
        }
    }

    private static int Sweep<T>(
        Func<ParameterInfo, bool> applies, Func<ParameterInfo, object?> spoil, string mentioning = "")
        where T : Exception
    {
        using var live = new Samples();
        ParameterInfo[] targets = [.. Callable().SelectMany(method => method.GetParameters()).Where(applies)];
        foreach (ParameterInfo target in targets)
        {
            var method = (MethodBase)target.Member;
            object?[] arguments = [.. method.GetParameters().Select(live.Of)];
            arguments[target.Position] = spoil(target);
            if (typeof(T) == typeof(ObjectDisposedException) && target.ParameterType == typeof(Tensor))
                arguments[target.Position] = live.DisposedTensor;
            Refuses<T>(method, live, arguments, mentioning);
        }
        return targets.Length;
    }

    private static void Refuses<T>(MethodBase method, Samples samples, object?[] arguments, string mentioning)
        where T : Exception
    {
        const BindingFlags Flags = BindingFlags.DoNotWrapExceptions;
        Exception thrown = Throws<Exception>(
            () => _ = method is ConstructorInfo constructor
                ? constructor.Invoke(Flags, null, arguments, null)
                : method.Invoke(samples.Of(method.DeclaringType!), Flags, null, arguments, null),
            what: $"{method.DeclaringType}: {method}");
        True(thrown is T && thrown.Message.Contains(mentioning), $"{method.DeclaringType}: {method} threw {thrown}");
    }

    // Records and exceptions only hold what they are given.
    private static IEnumerable<MethodBase> Callable() =>
        from type in Headers.Binding.GetExportedTypes()
        where type.IsClass && !type.IsGenericType
        where type.GetMethod("<Clone>$") is null && !type.IsSubclassOf(typeof(Exception))
        from method in type.GetMembers(Headers.Everything).OfType<MethodBase>()
        where method.IsPublic && !method.IsGenericMethod && !method.IsDefined(typeof(ObsoleteAttribute))
        where method.GetParameters().All(parameter => !parameter.ParameterType.IsByRefLike)
        select method;

    private sealed class Alone : ICollectives
    {
        public int Rank => 0;

        public int RankCount => 1;

        public void Broadcast(Span<byte> data, int root) => throw new NotSupportedException();

        public void AllGather(ReadOnlySpan<byte> own, Span<byte> all) => throw new NotSupportedException();

        public void AllReduce(Span<float> values) => throw new NotSupportedException();
    }

    /// <summary>A valid value of each type.</summary>
    private sealed class Samples : IDisposable
    {
        private readonly Folder folder = new();
        private readonly object[] values;

        public Samples()
        {
            var context = new GpuContext("cpu");
            Tensor tensor = Tensor.Zeros(context, [1, 1]);
            tensor.RequiresGrad = true;
            tensor.Write(folder["t.npy"]);
            DisposedTensor = tensor.Clone();
            DisposedTensor.Dispose();
            var problem = IsingProblem.Generate(IsingFamily.Complete, 4);
            var model = new IsingModel();
            IsingVariable x = model.AddVariable();
            var data = MlpData.Create([0, 1, 2, 3], 1, [0, 0, 1, 1]);
            var network = MlpModel.Train(context, data, new() { Hidden = [], Epochs = 1, Holdout = 0 });
            values =
            [
                folder["t.npy"], context, tensor, new Optimizer([tensor]), TensorFile.Read(folder["t.npy"]),
                TensorRecording.Record(context, () => tensor.Detach()), problem, problem.Solve(context),
                new IsingReplicas(context, problem), model, x, x <= 1, model.Evaluate([0]), model.Solve(context),
                data, network, network.Predict(context, data),
                CipherText.Create("abc abd"), CipherKey.Create([new("a", "b")]),
                CipherWords.Create("one two"), CipherModel.CreateEnglish(), new TensorScope(),
                new float[1, 1], new double[1, 1], new long[] { 1, 1 }, new[] { 0, 1 }, new[] { tensor }, new[] { x },
                new[] { "text" }, new TensorIndex[] { 0 }, new Dictionary<string, Tensor> { ["t"] = tensor },
                () => { }, new Action<GpuContext>(_ => { }), new Alone(),
            ];
        }

        public Tensor DisposedTensor { get; }

        public object? Of(Type type) => values.FirstOrDefault(type.IsInstanceOfType);

        public object? Of(ParameterInfo parameter) =>
            parameter.HasDefaultValue ? Type.Missing : Of(parameter.ParameterType);

        public void DisposeAll()
        {
            foreach (IDisposable each in values.OfType<IDisposable>())
                each.Dispose();
        }

        public void Dispose()
        {
            DisposeAll();
            folder.Dispose();
        }
    }
}
