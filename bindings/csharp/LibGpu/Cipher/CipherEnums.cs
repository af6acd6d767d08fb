namespace LibGpu;

/// <summary>What a text's symbols are.</summary>
public enum CipherSymbols
{
    /// <summary>It is found from the text.</summary>
    Auto = 0,

    /// <summary>Letters of either case. All else stays as it is.</summary>
    Letters = 1,

    /// <summary>Every grapheme but white space.</summary>
    Characters = 2,

    /// <summary>What stands between white space, such as numbers.</summary>
    Tokens = 3,
}

/// <summary>What a text's spaces mean.</summary>
public enum CipherSpaces
{
    /// <summary>It is found from the text.</summary>
    Auto = 0,

    /// <summary>They show the plaintext's words.</summary>
    Words = 1,

    /// <summary>They mean nothing.</summary>
    None = 2,

    /// <summary>They mean nothing, and some symbols stand for the plaintext's spaces.</summary>
    Enciphered = 3,
}

/// <summary>A kind of substitution.</summary>
public enum CipherKind
{
    /// <summary>Simple, unless there are more symbols than letters.</summary>
    Auto = 0,

    /// <summary>Each letter has one symbol.</summary>
    Simple = 1,

    /// <summary>A letter may have several symbols.</summary>
    Homophonic = 2,
}

/// <summary>Why a search for a key ended.</summary>
public enum CipherEnding
{
    /// <summary>The planned work was done.</summary>
    Finished = 0,

    /// <summary>Independent chains agreed.</summary>
    Agreed = 1,

    /// <summary>The time ran out.</summary>
    TimeLimit = 2,

    /// <summary>It was cancelled.</summary>
    Canceled = 3,
}

/// <summary>When a translated word is a hit.</summary>
public enum CipherMatchMode
{
    /// <summary>Some word of the lexicon has the same set of letters.</summary>
    Sets = 0,

    /// <summary>Some word of the lexicon has the same spelling.</summary>
    Exact = 1,
}
