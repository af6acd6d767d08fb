namespace LibGpu;

/// <summary>Plaintext that is known to occur.</summary>
/// <param name="Text">Only its letters count.</param>
/// <param name="Position">Among the symbols, from 0; null for anywhere.</param>
public sealed record CipherCrib(string Text, long? Position = null);

public sealed partial record CipherSolveOptions
{
    /// <summary>Plaintext that is known to occur.</summary>
    public IReadOnlyList<CipherCrib>? Cribs { get; init; }

    /// <summary>Letters that are known.</summary>
    public CipherKey? Fixed { get; init; }

    internal unsafe gpu_cipher_solve_options ToNative(Arena arena, Watcher watcher)
    {
        CipherCrib[] cribs = [.. (Cribs ?? []).Select(crib => Require.NotNull(crib, nameof(Cribs)))];
        gpu_cipher_solve_options native = PlainOptions(arena);
        native.crib_count = cribs.Length;
        native.cribs = arena.Texts([.. cribs.Select(crib => crib.Text)], nameof(Cribs));
        native.crib_positions = arena.Pin<long>(Array.ConvertAll(cribs, crib => crib.Position ?? -1));
        native.@fixed = arena.Borrow(Fixed?.Handle);
        native.progress = watcher.OnProgress;
        native.user_data = watcher.UserData;
        return native;
    }
}

/// <summary>One reading of a ciphertext.</summary>
public sealed class CipherSolution
{
    internal unsafe CipherSolution(CipherSolutionsHandle solutions, int index)
    {
        gpu_cipher_solutions_get_solution(solutions, index, out var solution, sizeof(gpu_cipher_solution)).Check();
        Plaintext = Copy.Text(solution.plaintext);
        Key = CipherKey.Within(solutions, solution.key);
        Score = solution.score;
        Words = Copy.Text(solution.words);
        Description = Copy.Text(solution.description);
    }

    /// <summary>The plaintext, in the ciphertext's layout and the order of reading.</summary>
    public string Plaintext { get; }

    /// <summary>The plaintext, with breaks between its words where it has none.</summary>
    public string Words { get; }

    /// <summary>The key on one line, such as "keyword LEMON". It leaves out a substitution's alphabet.</summary>
    public string Description { get; }

    /// <summary>The key that gives it.</summary>
    public CipherKey Key { get; }

    /// <summary>The log-probability of the text under the key, in nats for each symbol.</summary>
    public double Score { get; }
}

/// <summary>What the search of a <see cref="CipherText"/> found.</summary>
public sealed class CipherSolveResult
{
    internal unsafe CipherSolveResult(CipherSolutionsHandle handle)
    {
        gpu_cipher_solutions_get_info(handle, out var info, sizeof(gpu_cipher_solutions_info)).Check();
        Solutions = Copy.List(info.count, index => new CipherSolution(handle, index));
        IsConfident = info.confident != 0;
        Family = info.family;
        Language = info.language;
        Saving = info.saving;
        Spaces = info.spaces;
        Kind = info.kind;
        Ending = info.ending;
        Chains = info.chains;
        AgreeingChains = info.agreeing;
        Elapsed = Copy.Time(info.seconds);
        Warnings = Copy.Lines(info.warnings);
    }

    /// <summary>The likeliest reading.</summary>
    public CipherSolution Best => Solutions[0];

    /// <summary>The readings, the best first.</summary>
    public ImmutableArray<CipherSolution> Solutions { get; }

    /// <summary>
    /// Whether the best reading fits the language by more than chance could. If not, <see cref="Warnings"/> says why.
    /// </summary>
    public bool IsConfident { get; }

    /// <summary>The family of all the readings.</summary>
    public CipherFamily Family { get; }

    /// <summary>Their language, which is <see cref="CipherLanguage.Auto"/> for a model of the caller's own.</summary>
    public CipherLanguage Language { get; }

    /// <summary>By how many nats the best key and its plaintext are shorter than the ciphertext.</summary>
    public double Saving { get; }

    /// <summary>What the best reading takes the text's spaces to mean.</summary>
    public CipherSpaces Spaces { get; }

    /// <summary>The kind of substitution, or <see cref="CipherKind.Auto"/> where there is no one alphabet.</summary>
    public CipherKind Kind { get; }

    /// <summary>Why the search ended.</summary>
    public CipherEnding Ending { get; }

    /// <summary>How many chains ran.</summary>
    public long Chains { get; }

    /// <summary>Independent chains that ended at nearly the best plaintext, counted up to 64.</summary>
    public long AgreeingChains { get; }

    /// <summary>How long the search took, without making the first model's table.</summary>
    public TimeSpan Elapsed { get; }

    /// <summary>What the user should know, such as that the text is too short to trust.</summary>
    public ImmutableArray<string> Warnings { get; }
}
