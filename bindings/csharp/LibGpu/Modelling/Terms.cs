namespace LibGpu;

/// <summary>Expressions multiplied out into a list of terms. The library adds up like terms.</summary>
internal sealed class Terms(IsingModel model)
{
    /// <summary>How many entries of <see cref="Factors"/> each term has.</summary>
    public const int Degree = 2;

    private const long NoFactor = -1;

    private readonly PriorityQueue<(QuadraticExpression Node, double Weight), long> waiting = new();

    // The two sides of a product. They are reused, since an objective may have millions of products.
    private Terms? left;
    private Terms? right;

    public List<long> Factors { get; } = [];

    public List<double> Weights { get; } = [];

    public int Count => Weights.Count;

    /// <summary>
    /// Appends the expression's terms. Nodes are taken newest first, so each has all its weight when its turn comes. A
    /// shared node is thus visited once, and a long sum needs no deep stack.
    /// </summary>
    public Terms Expand(QuadraticExpression expression)
    {
        Visit(expression, 1);
        while (waiting.TryDequeue(out var entry, out long order))
        {
            (QuadraticExpression node, double weight) = entry;
            while (waiting.TryPeek(out _, out long next) && next == order)
                weight += waiting.Dequeue().Weight;
            if (node.IsProduct)
            {
                AddProduct(Side(ref left, node.First!), Side(ref right, node.Second!), weight);
                continue;
            }
            if (node.Constant != 0)
                Add(NoFactor, NoFactor, weight * node.Constant);
            Visit(node.First, weight * node.FirstWeight);
            Visit(node.Second, weight * node.SecondWeight);
        }
        return this;
    }

    public double Evaluate(ImmutableArray<long> values)
    {
        double sum = 0;
        for (int term = 0; term < Count; term++)
            sum += Weights[term] * ValueOf(Factors[Degree * term]) * ValueOf(Factors[(Degree * term) + 1]);
        return sum;

        long ValueOf(long factor) => factor == NoFactor ? 1 : ValueAt(values, (int)factor);
    }

    public static int IndexOf(IsingVariable variable, IsingModel model) =>
        variable.Model == model ? variable.Index : throw new ArgumentException("A variable belongs to another model.");

    public static long ValueAt(ImmutableArray<long> values, int index) =>
        index < values.Length ? values[index] : throw new ArgumentException("A variable is newer than the answer.");

    private void Visit(QuadraticExpression? node, double weight)
    {
        if (node is IsingVariable variable)
            Add(IndexOf(variable, model), NoFactor, weight);
        else if (node is not null)
            waiting.Enqueue((node, weight), -node.Order);
    }

    private void Add(long first, long second, double weight)
    {
        Factors.Add(first);
        Factors.Add(second);
        Weights.Add(weight);
    }

    private Terms Side(ref Terms? side, QuadraticExpression expression)
    {
        side ??= new Terms(model);
        side.Factors.Clear();
        side.Weights.Clear();
        return side.Expand(expression);
    }

    // Both sides are linear, so only the first factor of each of their terms is set.
    private void AddProduct(Terms a, Terms b, double weight)
    {
        for (int i = 0; i < a.Count; i++)
        {
            for (int j = 0; j < b.Count; j++)
                Add(a.Factors[Degree * i], b.Factors[Degree * j], weight * a.Weights[i] * b.Weights[j]);
        }
    }
}
