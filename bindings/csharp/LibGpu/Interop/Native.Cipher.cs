namespace LibGpu.Interop;

// The functions of gpu/cipher.h.
internal static unsafe partial class Native
{
    [LibraryImport(Library)]
    public static partial Status gpu_cipher_sets_translate(
        ContextHandle context, long letters, long word_count, ulong* words, long mapping_count, ulong* mappings,
        ulong* results);

    [LibraryImport(Library)]
    public static partial Status gpu_cipher_sets_pack(
        long letters, long count, ReadOnlySpan<byte> matrix, Span<ulong> sets);

    [LibraryImport(Library)]
    public static partial Status gpu_cipher_sets_unpack(
        long letters, long count, ReadOnlySpan<ulong> sets, Span<byte> matrix);

    [LibraryImport(Library)]
    public static partial Status gpu_cipher_key_create(
        long count, byte** symbols, byte** letters, out CipherKeyHandle key);

    [LibraryImport(Library, StringMarshalling = StringMarshalling.Utf8)]
    public static partial Status gpu_cipher_key_read(string path, out CipherKeyHandle key);

    [LibraryImport(Library, StringMarshalling = StringMarshalling.Utf8)]
    public static partial Status gpu_cipher_key_write(CipherKeyHandle key, string path);

    [LibraryImport(Library)]
    public static partial void gpu_cipher_key_destroy(nint key);

    [LibraryImport(Library)]
    public static partial Status gpu_cipher_key_get_info(
        CipherKeyHandle key, out gpu_cipher_key_info info, long struct_size);

    [LibraryImport(Library, StringMarshalling = StringMarshalling.Utf8)]
    public static partial Status gpu_cipher_text_create(
        string content, CipherSymbols symbols, CipherSpaces spaces, out CipherTextHandle text);

    [LibraryImport(Library, StringMarshalling = StringMarshalling.Utf8)]
    public static partial Status gpu_cipher_text_read(
        string path, CipherSymbols symbols, CipherSpaces spaces, out CipherTextHandle text);

    [LibraryImport(Library)]
    public static partial void gpu_cipher_text_destroy(nint text);

    [LibraryImport(Library)]
    public static partial Status gpu_cipher_text_get_info(
        CipherTextHandle text, out gpu_cipher_text_info info, long struct_size);

    [LibraryImport(Library)]
    public static partial Status gpu_cipher_text_translate(
        CipherTextHandle text, CipherKeyHandle key, Span<byte> plaintext, long capacity, out long size,
        out long unknown);

    [LibraryImport(Library, StringMarshalling = StringMarshalling.Utf8)]
    public static partial Status gpu_cipher_model_create(
        long count, byte** texts, long order, string? credit, out CipherModelHandle model);

    [LibraryImport(Library, StringMarshalling = StringMarshalling.Utf8)]
    public static partial Status gpu_cipher_model_create_from_files(
        long count, byte** paths, long order, string? credit, out CipherModelHandle model);

    [LibraryImport(Library)]
    public static partial Status gpu_cipher_model_create_english(out CipherModelHandle model);

    [LibraryImport(Library, StringMarshalling = StringMarshalling.Utf8)]
    public static partial Status gpu_cipher_model_read(string path, out CipherModelHandle model);

    [LibraryImport(Library, StringMarshalling = StringMarshalling.Utf8)]
    public static partial Status gpu_cipher_model_write(CipherModelHandle model, string path);

    [LibraryImport(Library)]
    public static partial void gpu_cipher_model_destroy(nint model);

    [LibraryImport(Library)]
    public static partial Status gpu_cipher_model_get_info(
        CipherModelHandle model, out gpu_cipher_model_info info, long struct_size);

    [LibraryImport(Library)]
    public static partial Status gpu_cipher_solve_options_init(out gpu_cipher_solve_options options, long struct_size);

    [LibraryImport(Library)]
    public static partial Status gpu_cipher_solve(
        ContextHandle context, CipherTextHandle text, CipherModelHandle model, in gpu_cipher_solve_options options,
        out CipherSolutionsHandle solutions);

    [LibraryImport(Library)]
    public static partial void gpu_cipher_solutions_destroy(nint solutions);

    [LibraryImport(Library)]
    public static partial Status gpu_cipher_solutions_get_info(
        CipherSolutionsHandle solutions, out gpu_cipher_solutions_info info, long struct_size);

    [LibraryImport(Library)]
    public static partial Status gpu_cipher_solutions_get_solution(
        CipherSolutionsHandle solutions, long index, out gpu_cipher_solution solution, long struct_size);

    [LibraryImport(Library)]
    public static partial Status gpu_cipher_words_options_init(out gpu_cipher_words_options options, long struct_size);

    [LibraryImport(Library, StringMarshalling = StringMarshalling.Utf8)]
    public static partial Status gpu_cipher_words_create(
        string content, in gpu_cipher_words_options options, out CipherWordsHandle words);

    [LibraryImport(Library, StringMarshalling = StringMarshalling.Utf8)]
    public static partial Status gpu_cipher_words_read(
        string path, in gpu_cipher_words_options options, out CipherWordsHandle words);

    [LibraryImport(Library)]
    public static partial void gpu_cipher_words_destroy(nint words);

    [LibraryImport(Library)]
    public static partial Status gpu_cipher_words_get_info(
        CipherWordsHandle words, out gpu_cipher_words_info info, long struct_size);

    [LibraryImport(Library)]
    public static partial Status gpu_cipher_match_options_init(out gpu_cipher_match_options options, long struct_size);

    [LibraryImport(Library)]
    public static partial Status gpu_cipher_match(
        ContextHandle context, CipherWordsHandle words, CipherWordsHandle lexicon, in gpu_cipher_match_options options,
        out CipherMatchesHandle matches);

    [LibraryImport(Library)]
    public static partial void gpu_cipher_matches_destroy(nint matches);

    [LibraryImport(Library)]
    public static partial Status gpu_cipher_matches_get_info(
        CipherMatchesHandle matches, out gpu_cipher_matches_info info, long struct_size);

    [LibraryImport(Library)]
    public static partial Status gpu_cipher_matches_get_entry(
        CipherMatchesHandle matches, long index, out gpu_cipher_match_entry entry, long struct_size);
}
