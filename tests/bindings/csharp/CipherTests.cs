namespace LibGpu.Tests;

internal static class CipherTests
{
    private const string Plain =
        "the ferry left the harbour before the sun was up, and the children who had come down to watch it stood on " +
        "the wall until there was nothing more to see. then they went home through the wet streets to their " +
        "breakfast, talking of the places where they would go when they were old enough to leave the island.";

    private static readonly string Secret = Shift(Plain, 7);

    // Shared, since its table takes a moment to make.
    private static readonly CipherModel English = CipherModel.CreateEnglish();

    public static void ASubstitutionIsBroken(GpuContext context)
    {
        using var text = CipherText.Create(Secret);
        Equal((Plain.LongCount(char.IsLetter), CipherSymbols.Letters), (text.Length, text.SymbolKind));
        Equal((Plain.Where(char.IsLetter).Distinct().Count(), CipherSpaces.Words), (text.Symbols.Length, text.Spaces));
        CipherSolveResult result = text.Solve(context, English, new() { Top = 2, Seed = 1 });
        Equal((Plain, CipherKind.Simple), (result.Best.Plaintext, result.Kind));
        True(result.Solutions.Length <= 2 && result.Best.Score < 0);
        True(result.IsConfident);
        using var backwards = CipherText.Create(
            "Title\n" + string.Concat(Secret.Reverse()), new CipherTextOptions { TitleLines = 1 });
        Equal(text.Length, backwards.Length);
        True(!backwards.Solve(context, English, new() { Rounds = 1, Family = CipherFamily.Substitution }).IsConfident);

        CipherKey key = result.Best.Key;
        foreach (CipherSolution other in result.Solutions.Skip(1))
            other.Key.Dispose();
        CollectGarbage();
        Equal(Plain, text.Translate(key));
    }

    public static void TheFamilyAndLanguageAreFound(GpuContext context)
    {
        string letters = string.Concat(Plain.Where(char.IsLetter));
        using var text = CipherText.Create(string.Concat(letters.Select((c, i) => Shift($"{c}", "key"[i % 3] - 'a'))));
        CipherAnalysis analysis = text.Analyze();
        Equal((CipherFamily.Vigenere, 3L), (analysis.Families[0], analysis.Periods[0]));
        CipherSolveResult result = text.Solve(context);
        Equal((CipherFamily.Vigenere, CipherLanguage.En), (result.Family, result.Language));
        Equal((letters, "keyword KEY"), (text.Translate(result.Best.Key), result.Best.Description));
        True(result.Best.Words.StartsWith("the ferry left the harbour", StringComparison.Ordinal), result.Best.Words);
        using var german = CipherModel.CreateBuiltIn(CipherLanguage.De);
        True(german.Credit.Contains("Goethe"), german.Credit);
    }

    public static void CribsAndFixedLettersAreKept(GpuContext context)
    {
        using var text = CipherText.Create(Secret);
        using var known = CipherKey.Create([new(Shift("f", 7), "z")]);
        CipherCrib[] cribs = [new("she", 0), new("harbour")];
        var options = new CipherSolveOptions { Chains = 16, Rounds = 1, Cribs = cribs, Fixed = known };
        CipherSolveResult result = text.Solve(context, English, options);
        True(result.Best.Plaintext.StartsWith("she z", StringComparison.Ordinal), result.Best.Plaintext);
        True(result.Best.Plaintext.Contains("harbour"), result.Best.Plaintext);

        options = new() { Chains = 16, Rounds = 1_000_000 };
        result = CancelMidway((progress, token) => text.Solve(context, English, options, progress, token));
        Equal(CipherEnding.Canceled, result.Ending);
        Equal(result.Best.Plaintext, text.Translate(result.Best.Key));
        var early = Throws<OperationCanceledException<CipherSolveResult>>(
            () => text.Solve(context, English, options, cancellationToken: new(true)));
        Equal(Plain.Length, early.PartialResult.Best.Plaintext.Length);
    }

    public static void KeysAndModelsRoundTrip()
    {
        using var folder = new Folder();
        using var made = CipherKey.Create(new Dictionary<string, string> { ["α"] = "é", ["β"] = "t" });
        made.Write(folder["key.json"]);
        using var key = CipherKey.Read(folder["key.json"]);
        Equal(("é", 2), (key.Letters["α"], key.Letters.Count));
        using var text = CipherText.Read(folder.Write("text.txt", "αβα γδ"), CipherSymbols.Letters, CipherSpaces.Words);
        Equal("été __", text.Translate(key, out int unknown).TrimEnd());
        Equal(2, unknown);

        using var fromText = CipherModel.Create([Plain], order: 3, credit: "a test");
        using var fromFile = CipherModel.CreateFromFiles([folder.Write("corpus.txt", Plain)], order: 3);
        fromText.Write(folder["small.ngrams"]);
        using var read = CipherModel.Read(folder["small.ngrams"]);
        Equal((3, "a test", fromFile.CorpusLetterCount), (read.Order, read.Credit, read.CorpusLetterCount));
        Same(fromFile.Letters, read.Letters);
        Equal(26, English.Letters.Length);
    }

    public static void GivenKeysAreScored(GpuContext context)
    {
        using var folder = new Folder();
        var alphabet = new CipherWordsOptions { Alphabet = "abcdefghijklmnopqrstuvwxyz" };
        using var words = CipherWords.Create(Secret, alphabet);
        using var lexicon = CipherWords.Read(folder.Write("lexicon.txt", Plain), alphabet);
        Equal((Shift("the", 7), (1ul << 0) | (1ul << 14) | (1ul << 11)), (words.Words[0], words.Sets[0]));

        // Key s shifts by s, so key 19 undoes the shift of 7.
        byte[] keys = [.. Upto(26 * 26).Select(at => (byte)(((at / 26) + at) % 26))];
        using var matrices = new GpuBuffer<ulong>(context, [.. keys.Select(letter => 1ul << letter)]);
        string lines = string.Join('\n', Upto(26).Select(shift => Shift(alphabet.Alphabet, shift)));
        var options = new CipherMatchOptions { Mode = CipherMatchMode.Exact, Controls = 0, Top = 3 };
        CipherMatchResult[] results =
        [
            words.MatchKeys(context, lexicon, keys, options),
            words.MatchMatrices(context, lexicon, matrices, options with { Mode = CipherMatchMode.Sets }),
            words.MatchKeyFile(context, lexicon, folder.Write("keys.txt", lines), options),
        ];
        foreach (CipherMatch best in results.Select(result => result.Best))
            Equal((19L, words.Words.Length, "t"), (best.KeyIndex, (int)best.Hits, best.Key.Letters["a"]));
        Same(words.Words.Select(word => Shift(word, 19)), results[0].Best.Translations);
        foreach (CipherMatch match in results[0].Matches)
            Equal(words.Words.Count(word => lexicon.Words.Contains(Shift(word, (int)match.KeyIndex!))), match.Hits);
        Throws<ArgumentException>(() => words.MatchKeys(context, lexicon, keys.AsSpan(1)), "rows of 26");
        Throws<ArgumentException>(() => words.MatchKeys(context, lexicon, default), "empty");
    }

    public static void ASearchHasControlsAndCanBeCancelled(GpuContext context)
    {
        using var folder = new Folder();
        using CipherWords words = CipherWords.Create(Secret, new() { Limit = 30 }), lexicon = CipherWords.Create(Plain);
        var options = new CipherMatchOptions { Mode = CipherMatchMode.Exact, Controls = 2, Chains = 4, Rounds = 1 };
        CipherMatchResult result =
            words.Match(context, lexicon, options with { CheckpointPath = folder["search.json"] });
        True(result is { ControlHits.Length: 2, Rounds: 1, Best.KeyIndex: null, Verdict.Length: > 0 });
        True(File.Exists(folder["search.json"]));
        IEnumerable<string> translated = words.Words.Select(
            word => string.Concat(word.Select(letter => result.Best.Key.Letters[letter.ToString()])));
        Equal(translated.Count(lexicon.Words.Contains), result.Best.Hits);

        options = options with { Rounds = 1_000_000 };
        result = CancelMidway((progress, token) => words.Match(context, lexicon, options, progress, token));
        Equal(CipherEnding.Canceled, result.Ending);
        Equal(words.Words.Length, result.Best.Translations.Length);
    }

    public static void SetsMatchABooleanProduct(GpuContext context)
    {
        const int Letters = 37;
        var random = new Random(4);
        byte[] matrix = [.. Upto(50 * Letters).Select(_ => (byte)(random.Next(8) == 0 ? 1 : 0))];
        ulong[] words = CipherSets.Pack(Letters, matrix), results = new ulong[3 * 50];
        Same(matrix, CipherSets.Unpack(Letters, words));
        ulong[] mappings = [.. Upto(3 * Letters).Select(_ => 1ul << random.Next(Letters))];
        using var onDevice = new GpuBuffer<ulong>(context, mappings);
        CipherSets.Translate(context, Letters, words, onDevice, results);
        Same(
            from mapping in mappings.Chunk(Letters)
            from word in matrix.Chunk(Letters)
            select Upto(Letters).Aggregate(0ul, (set, letter) => set | (word[letter] * mapping[letter])),
            results);
        Throws<ArgumentException>(() => CipherSets.Translate(context, Letters, words, mappings, results.AsSpan(1)));
        Throws<ArgumentException>(
            () => CipherSets.Translate(context, Letters, results.AsSpan(0, 50), mappings, results));
        Throws<ArgumentException>(() => CipherSets.Pack(0, matrix));
    }

    private static string Shift(string text, int by) =>
        string.Concat(text.Select(each => char.IsLetter(each) ? (char)('a' + ((each - 'a' + by) % 26)) : each));
}
