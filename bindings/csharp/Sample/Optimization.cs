using LibGpu;

namespace Sample;

/// <summary>The Ising engine, on a graph and on two models. Each example says whether its answer is right.</summary>
internal static class Optimization
{
    public static bool MaxCut(GpuContext context)
    {
        // A ring of odd length can have all its edges cut but one.
        const int Vertices = 51;
        long[] from = [.. Enumerable.Range(0, Vertices)], to = [.. from.Select(vertex => (vertex + 1) % Vertices)];
        using var ring = IsingProblem.CreateSparse(IsingKind.MaxCut, Vertices, from, to);
        using IsingResult result = ring.Solve(context, new() { Target = Vertices - 1 });
        Console.WriteLine($"max-cut    {result.Best.Objective} of {ring.CouplingCount} edges");
        return result.TargetReached;
    }

    public static bool Knapsack(GpuContext context)
    {
        string[] names = ["tent", "stove", "rope", "camera", "book", "water"];
        double[] values = [30, 14, 9, 16, 4, 22], weights = [9, 4, 3, 5, 2, 6];

        using var model = new IsingModel(IsingSense.Maximize);
        IsingVariable[] take = model.AddVariables(names.Length);
        model.AddObjective(LinearExpression.Dot(values, take));
        model.AddConstraint(LinearExpression.Dot(weights, take) <= 19);

        IsingAnswer best = model.Solve(context).Best;
        IEnumerable<string> packed = names.Where((_, item) => best[take[item]] == 1);
        Console.WriteLine($"knapsack   {string.Join(", ", packed)}, worth {best.Objective}");
        return best is { IsFeasible: true, Objective: 66 };
    }

    public static bool Portfolio(GpuContext context)
    {
        double[] returns = [3, 7, 11];
        double[,] covariance = { { 1, 0, -1 }, { 0, 4, 2 }, { -1, 2, 9 } };

        // Ten lots go to three assets, for the least risk that earns enough.
        using var model = new IsingModel(IsingSense.Minimize);
        IsingVariable[] lots = model.AddVariables(returns.Length, lower: 0, upper: 7);
        LinearExpression income = LinearExpression.Dot(returns, lots);
        model.AddObjective(QuadraticExpression.Form(covariance, lots));
        model.AddConstraint(LinearExpression.Sum(lots) == 10);
        model.AddConstraint(income >= 60);

        IsingAnswer best = model.Solve(context).Best;
        string holdings = string.Join(", ", best.Values);
        Console.WriteLine($"portfolio  lots of {holdings} earn {best.Evaluate(income)} at a risk of {best.Objective}");

        IEnumerable<IsingAnswer> all =
            from first in Enumerable.Range(0, 8)
            from second in Enumerable.Range(0, 8)
            where first + second is >= 3 and <= 10
            select model.Evaluate([first, second, 10 - first - second]);
        return best.IsFeasible && best.Objective == all.Where(each => each.IsFeasible).Min(each => each.Objective);
    }
}
