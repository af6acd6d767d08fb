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

    /// <summary>Its index among the given keys, or null in a search.</summary>
    public long? KeyIndex { get; }

    /// <summary>The key.</summary>
    public CipherKey Key { get; }

    /// <summary>For each word, the commonest match in the lexicon, or "".</summary>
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
        Lead = info.lead;
        Mode = info.mode;
        HasConverged = info.converged != 0;
        Verdict = Copy.Text(info.verdict);
        Ending = info.ending;
        KeysTried = info.keys;
        Rounds = info.rounds;
        Elapsed = Copy.Time(info.seconds);
        Warnings = Copy.Lines(info.warnings);
    }

    /// <summary>The key with the most hits. Among given keys with equal hits, it is the earliest.</summary>
    public CipherMatch Best => Matches[0];

    /// <summary>The keys, the best first.</summary>
    public ImmutableArray<CipherMatch> Matches { get; }

    /// <summary>The most hits against each decoy.</summary>
    public ImmutableArray<long> ControlHits { get; }

    /// <summary>Whether the best key has far more hits than were found in the decoys.</summary>
    public bool IsSignificant { get; }

    /// <summary>The best key's lead over the controls, in their standard deviations. Rank lexicons by it.</summary>
    public double Lead { get; }

    /// <summary>The mode that was used.</summary>
    public CipherMatchMode Mode { get; }

    /// <summary>A sentence that says whether the result is significant.</summary>
    public string Verdict { get; }

    /// <summary>
    /// Whether the search ran long enough. If not, an insignificant result is no evidence against the language.
    /// </summary>
    public bool HasConverged { get; }

    /// <summary>Why the search ended.</summary>
    public CipherEnding Ending { get; }

    /// <summary>How many keys were tried on the lexicon, and on each decoy.</summary>
    public long KeysTried { get; }

    /// <summary>How many rounds ran.</summary>
    public long Rounds { get; }

    /// <summary>How long it took.</summary>
    public TimeSpan Elapsed { get; }

    /// <summary>What the user should know, such as that the words are too few.</summary>
    public ImmutableArray<string> Warnings { get; }
}
