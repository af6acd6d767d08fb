namespace LibGpu.Interop;

// The structs of gpu/cipher.h.

internal unsafe struct gpu_cipher_key_info
{
    public long struct_size;
    public long count;
    public byte** symbols;
    public byte** letters;
}

internal unsafe struct gpu_cipher_text_info
{
    public long struct_size;
    public long length;
    public long symbol_count;
    public byte** symbols;
    public CipherSymbols symbol_kind;
    public CipherSpaces spaces;
    public byte* warnings;
}

internal unsafe struct gpu_cipher_model_info
{
    public long struct_size;
    public long order;
    public long letter_count;
    public byte** letters;
    public long corpus_letters;
    public byte* credit;
}

internal unsafe struct gpu_cipher_solve_options
{
    public long struct_size;
    public CipherKind kind;
    public int reserved;
    public long top;
    public double time_limit;
    public long chains;
    public long rounds;
    public ulong seed;
    public long crib_count;
    public byte** cribs;
    public long* crib_positions;
    public nint @fixed;
    public delegate* unmanaged<gpu_progress*, nint, int> progress;
    public nint user_data;
}

internal unsafe struct gpu_cipher_solutions_info
{
    public long struct_size;
    public long count;
    public CipherKind kind;
    public CipherEnding ending;
    public long chains;
    public long agreeing;
    public double seconds;
    public byte* warnings;
}

internal unsafe struct gpu_cipher_solution
{
    public long struct_size;
    public byte* plaintext;
    public nint key;
    public double score;
}

internal unsafe struct gpu_cipher_words_options
{
    public long struct_size;
    public CipherSymbols symbols;
    public int merge_finals;
    public long limit;
    public byte* alphabet;
}

internal unsafe struct gpu_cipher_words_info
{
    public long struct_size;
    public long count;
    public byte** words;
    public ulong* sets;
    public long letter_count;
    public byte** letters;
    public byte* warnings;
}

internal unsafe struct gpu_cipher_match_options
{
    public long struct_size;
    public CipherMatchMode mode;
    public int controls;
    public long top;
    public double time_limit;
    public long chains;
    public long rounds;
    public ulong seed;
    public long key_count;
    public byte* keys;
    public ulong* matrices;
    public byte* keys_path;
    public byte* checkpoint_path;
    public delegate* unmanaged<gpu_progress*, nint, int> progress;
    public nint user_data;
}

internal unsafe struct gpu_cipher_matches_info
{
    public long struct_size;
    public long count;
    public long controls;
    public long* control_hits;
    public int significant;
    public CipherEnding ending;
    public byte* verdict;
    public long keys;
    public long rounds;
    public double seconds;
    public byte* warnings;
}

internal unsafe struct gpu_cipher_match_entry
{
    public long struct_size;
    public long hits;
    public long index;
    public nint key;
    public byte** translations;
}
