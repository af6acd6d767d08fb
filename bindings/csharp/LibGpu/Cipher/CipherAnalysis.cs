namespace LibGpu;

/// <summary>What a ciphertext shows without a search.</summary>
public sealed class CipherAnalysis
{
    internal unsafe CipherAnalysis(CipherAnalysisHandle handle)
    {
        gpu_cipher_analysis_get_info(handle, out var info, sizeof(gpu_cipher_analysis_info)).Check();
        Families = Copy.Values(info.families, info.family_count);
        Probabilities = Copy.Values(info.probabilities, info.family_count);
        Periods = Copy.Values(info.periods, info.period_count);
        PeriodCoincidences = Copy.Values(info.period_coincidences, info.period_count);
        IndexOfCoincidence = info.index_of_coincidence;
        Entropy = info.entropy;
    }

    /// <summary>The families that it can be of, the likeliest first.</summary>
    public ImmutableArray<CipherFamily> Families { get; }

    /// <summary>The probability of each of those.</summary>
    public ImmutableArray<double> Probabilities { get; }

    /// <summary>The likely lengths of a repeating key, the likeliest first. There may be none.</summary>
    public ImmutableArray<long> Periods { get; }

    /// <summary>The index of coincidence within the columns of each period.</summary>
    public ImmutableArray<double> PeriodCoincidences { get; }

    /// <summary>The chance that two of its symbols are the same.</summary>
    public double IndexOfCoincidence { get; }

    /// <summary>The entropy of single symbols, in bits.</summary>
    public double Entropy { get; }
}
