namespace LibGpu;

/// <summary>What a problem's objective is, with w the weight of each pair and l the linear terms.</summary>
public enum IsingKind
{
    /// <summary>Only for files: found from their content.</summary>
    Auto = 0,

    /// <summary>Σ w [sᵢ ≠ sⱼ] + Σ l sᵢ, with spins of -1 and 1.</summary>
    MaxCut = 1,

    /// <summary>Σ w xᵢ xⱼ + Σ l xᵢ, with bits of 0 and 1.</summary>
    Qubo = 2,

    /// <summary>-Σ w sᵢ sⱼ - Σ l sᵢ, with spins of -1 and 1.</summary>
    Ising = 3,
}

/// <summary>Which way an objective is better.</summary>
public enum IsingSense
{
    /// <summary>Max-Cut and OR-Library files are maximised, and the rest minimised.</summary>
    Auto = 0,

    /// <summary>Lower is better.</summary>
    Minimize = 1,

    /// <summary>Higher is better.</summary>
    Maximize = 2,
}

/// <summary>A family of random problems.</summary>
public enum IsingFamily
{
    /// <summary>A sparse graph with weights of 1.</summary>
    MaxCut = 0,

    /// <summary>A complete graph with weights of 1 and -1.</summary>
    Complete = 1,

    /// <summary>A complete graph with normal weights.</summary>
    Gaussian = 2,

    /// <summary>A square toroidal grid with weights of 1 and -1.</summary>
    Torus = 3,

    /// <summary>A sparse QUBO with integers from -100 to 100.</summary>
    Qubo = 4,

    /// <summary>A sparse Ising model with normal couplings and fields.</summary>
    Ising = 5,
}

/// <summary>The rule of a search.</summary>
public enum IsingAlgorithm
{
    /// <summary>Tries rules, settings and lengths, and moves its effort to what works.</summary>
    Auto = 0,

    /// <summary>Bifurcation driven by the signs of the positions.</summary>
    Discrete = 1,

    /// <summary>Bifurcation driven by the positions themselves.</summary>
    Ballistic = 2,

    /// <summary>Discrete, with momenta that gain <see cref="IsingOptions.Heat"/>.</summary>
    Heated = 3,

    /// <summary>Bifurcation driven by rounded positions, with a pump for each spin.</summary>
    Generalized = 4,

    /// <summary>Sweeps of single flips at a falling temperature.</summary>
    Annealing = 5,
}

/// <summary>Why a search ended.</summary>
public enum IsingEnding
{
    /// <summary>The planned work was done, or many replicas agreed.</summary>
    Finished = 0,

    /// <summary>The problem was solved exactly.</summary>
    Optimal = 1,

    /// <summary>The target was reached.</summary>
    Target = 2,

    /// <summary>The time ran out.</summary>
    TimeLimit = 3,

    /// <summary>It was cancelled.</summary>
    Canceled = 4,
}
