namespace LibGpu;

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
