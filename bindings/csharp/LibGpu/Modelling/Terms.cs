namespace LibGpu;

/// <summary>An expression multiplied out, into the lists that the library takes.</summary>
internal sealed class Terms(IsingModel model)
{
    private readonly PriorityQueue<(QuadraticExpression Node, double Weight), long> waiting = new();
    private readonly Dictionary<long, int> places = [];

    // The factors of a product. They are reused, since an objective may have millions of products.
    private Terms? left;
    private Terms? right;

    private int constantCount;
    private double constantScale;

    public double Constant { get; private set; }

    /// <summary>Each comes once.</summary>
    public List<long> Variables { get; } = [];

    public List<double> Weights { get; } = [];

    public List<long> Rows { get; } = [];

    public List<long> Columns { get; } = [];

    public List<double> PairWeights { get; } = [];

    /// <summary>
    /// Newest node first, so each has all its weight when its turn comes. A shared node is thus visited once, and a
    /// long sum needs no deep stack.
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
                AddProduct(Factor(ref left, node.First!), Factor(ref right, node.Second!), weight);
                continue;
            }
            if (node.Constant != 0)
            {
                Constant += weight * node.Constant;
                constantScale += Math.Abs(weight * node.Constant);
                constantCount++;
            }
            Visit(node.First, weight * node.FirstWeight);
            Visit(node.Second, weight * node.SecondWeight);
        }
        return this;
    }

    /// <summary>
    /// A bound on the expression as one on its terms alone. The library keeps integer constraints exactly, so the
    /// rounding of 4.1 - 0.1 to just under 4 must not cost x + 0.1 &lt;= 4.1 its largest value.
    /// </summary>
    public double LessConstant(double bound)
    {
        const double Epsilon = 2.3e-16;
        double moved = bound - Constant, whole = Math.Round(moved);
        int sums = constantCount - (bound == 0 ? 1 : 0);
        return Math.Abs(moved - whole) <= sums * Epsilon * (constantScale + Math.Abs(bound)) ? whole : moved;
    }

    public double Evaluate(ImmutableArray<long> values)
    {
        double sum = Constant;
        for (int term = 0; term < Variables.Count; term++)
            sum += Weights[term] * ValueOf(Variables[term]);
        for (int term = 0; term < Rows.Count; term++)
            sum += PairWeights[term] * ValueOf(Rows[term]) * ValueOf(Columns[term]);
        return sum;

        long ValueOf(long variable) => ValueAt(values, (int)variable);
    }

    public static int IndexOf(IsingVariable variable, IsingModel model) =>
        variable.Model == model ? variable.Index : throw new ArgumentException("A variable belongs to another model.");

    public static long ValueAt(ImmutableArray<long> values, int index) =>
        index < values.Length ? values[index] : throw new ArgumentException("A variable is newer than the answer.");

    private void Visit(QuadraticExpression? node, double weight)
    {
        if (node is IsingVariable variable)
            AddLinear(IndexOf(variable, model), weight);
        else if (node is not null)
            waiting.Enqueue((node, weight), -node.Order);
    }

    private void AddLinear(long variable, double weight)
    {
        if (places.TryAdd(variable, Variables.Count))
        {
            Variables.Add(variable);
            Weights.Add(weight);
        }
        else
        {
            Weights[places[variable]] += weight;
        }
    }

    private Terms Factor(ref Terms? factor, QuadraticExpression expression)
    {
        factor ??= new Terms(model);
        // Clear would take as long as the largest factor so far.
        foreach (long variable in factor.Variables)
            factor.places.Remove(variable);
        factor.Variables.Clear();
        factor.Weights.Clear();
        factor.Constant = 0;
        return factor.Expand(expression);
    }

    private void AddProduct(Terms a, Terms b, double weight)
    {
        Constant += weight * a.Constant * b.Constant;
        AddMultiple(a, weight * b.Constant);
        AddMultiple(b, weight * a.Constant);
        for (int i = 0; i < a.Variables.Count; i++)
        {
            for (int j = 0; j < b.Variables.Count; j++)
            {
                Rows.Add(a.Variables[i]);
                Columns.Add(b.Variables[j]);
                PairWeights.Add(weight * a.Weights[i] * b.Weights[j]);
            }
        }
    }

    private void AddMultiple(Terms factor, double weight)
    {
        for (int term = 0; weight != 0 && term < factor.Variables.Count; term++)
            AddLinear(factor.Variables[term], weight * factor.Weights[term]);
    }
}
