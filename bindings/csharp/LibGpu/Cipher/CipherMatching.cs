namespace LibGpu;

/// <summary>One key, and the words that it puts in the lexicon.</summary>
public sealed class CipherMatch
{
    internal unsafe CipherMatch(CipherMatchesHandle matches, int index, int words)
    {
        gpu_cipher_matches_get_entry(matches, index, out var entry, sizeof(gpu_cipher_match_entry)).Check();
        Hits = entry.hits;
        KeyIndex = entry.index < 0 ? null : entry.index;
        Key = CipherKey.Within(matches, entry.key);
        Translations = Copy.Texts(entry.translations, words);
    }

    /// <summary>How many words it puts in the lexicon.</summary>
    public long Hits { get; }

    /// <summary>Its place among the keys that were given; null in a search.</summary>
    public long? KeyIndex { get; }

    /// <summary>The key.</summary>
    public CipherKey Key { get; }

    /// <summary>For each word the commonest that it hits, or "".</summary>
    public ImmutableArray<string> Translations { get; }
}

/// <summary>The best keys for a list of words, and whether they mean anything.</summary>
public sealed class CipherMatchResult
{
    internal unsafe CipherMatchResult(CipherMatchesHandle handle, int words)
    {
        gpu_cipher_matches_get_info(handle, out var info, sizeof(gpu_cipher_matches_info)).Check();
        Matches = Copy.List(info.count, index => new CipherMatch(handle, index, words));
        ControlHits = Copy.Values(info.control_hits, info.controls);
        IsSignificant = info.significant != 0;
        HasConverged = info.converged != 0;
        Verdict = Copy.Text(info.verdict);
        Ending = info.ending;
        KeysTried = info.keys;
        Rounds = info.rounds;
        Elapsed = Copy.Time(info.seconds);
        Warnings = Copy.Lines(info.warnings);
    }

    /// <summary>The key with the most hits, and of equals in a batch the earliest.</summary>
    public CipherMatch Best => Matches[0];

    /// <summary>The keys, the best first.</summary>
    public ImmutableArray<CipherMatch> Matches { get; }

    /// <summary>The most hits against each decoy.</summary>
    public ImmutableArray<long> ControlHits { get; }

    /// <summary>Whether the best key is well clear of the decoys.</summary>
    public bool IsSignificant { get; }

    /// <summary>The same in plain words.</summary>
    public string Verdict { get; }

    /// <summary>
    /// If not, the search was too short for a key that is not significant to count against the language.
    /// </summary>
    public bool HasConverged { get; }

    /// <summary>Why the search ended.</summary>
    public CipherEnding Ending { get; }

    /// <summary>Against the lexicon, and against each decoy.</summary>
    public long KeysTried { get; }

    /// <summary>How many rounds ran.</summary>
    public long Rounds { get; }

    /// <summary>How long it took.</summary>
    public TimeSpan Elapsed { get; }

    /// <summary>What the user should know, such as that the words are too few.</summary>
    public ImmutableArray<string> Warnings { get; }
}
