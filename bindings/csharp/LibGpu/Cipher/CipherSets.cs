namespace LibGpu;

/// <summary>Sets of letters, where bit i of a set is letter i of an alphabet of 1 to 64.</summary>
public static unsafe class CipherSets
{
    /// <summary>
    /// Translates every word by every mapping. Each span may be on the host or on the context's GPU.
    /// </summary>
    /// <param name="context">The device.</param>
    /// <param name="letterCount">The size of the alphabet.</param>
    /// <param name="words">A set for each word.</param>
    /// <param name="mappings">For each mapping, a set for each letter: what that letter becomes.</param>
    /// <param name="results">
    /// At <c>[mapping * words.Length + word]</c>, the union of what the word's letters become.
    /// </param>
    public static void Translate(
        GpuContext context, int letterCount, ReadOnlyGpuSpan<ulong> words, ReadOnlyGpuSpan<ulong> mappings,
        GpuSpan<ulong> results)
    {
        ArgumentNullException.ThrowIfNull(context);
        long count = Require.Rows(mappings.Length, letterCount, nameof(mappings));
        Require.Length(results.Length, (Int128)count * words.Length, nameof(results));
        results.View.RequireApartFrom(words);
        results.View.RequireApartFrom(mappings);
        using Lease first = words.Lease(context), second = mappings.Lease(context), third = results.View.Lease(context);
        using var call = context.Handle.Enter();
        fixed (ulong* sets = &words.First, rows = &mappings.First, output = &results.View.First)
            gpu_cipher_sets_translate(call.Context, letterCount, words.Length, sets, count, rows, output).Check();
    }

    /// <summary>A set for each row of <paramref name="letterCount"/> bytes, which are 0 or 1.</summary>
    public static ulong[] Pack(int letterCount, ReadOnlySpan<byte> matrix)
    {
        var sets = new ulong[Require.Rows(matrix.Length, letterCount, nameof(matrix))];
        gpu_cipher_sets_pack(letterCount, sets.Length, matrix, sets).Check();
        return sets;
    }

    /// <summary>A row of <paramref name="letterCount"/> bytes, each 0 or 1, for each set.</summary>
    public static byte[] Unpack(int letterCount, ReadOnlySpan<ulong> sets)
    {
        ArgumentOutOfRangeException.ThrowIfNegativeOrZero(letterCount);
        ArgumentOutOfRangeException.ThrowIfGreaterThan(letterCount, 64);
        var matrix = new byte[(long)letterCount * sets.Length];
        gpu_cipher_sets_unpack(letterCount, sets.Length, sets, matrix).Check();
        return matrix;
    }
}
