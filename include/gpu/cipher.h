/** @file
 * Classical ciphers: breaking them, matching their words against a lexicon, and translating sets of letters. core.h
 * states the conventions. Texts, keys, models and word lists belong to no context, and never change. With the same
 * seed, chains and rounds, every device gives the same result. */
#ifndef GPU_CIPHER_H
#define GPU_CIPHER_H

#include "gpu/core.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Sets of letters. Bit i of a set is letter i of an alphabet of 1 to 64 `letters`. */

/** A mapping is a binary matrix as `letters` sets: row i is what letter i becomes. results[m * word_count + w] is the
 * union of the rows of mapping m that word w has. On a CUDA context each array may be in device or host memory. */
GPU_API gpu_status gpu_cipher_sets_translate(gpu_context* context, int64_t letters, int64_t word_count,
                                             GPU_ANY_MEMORY const uint64_t* words, int64_t mapping_count,
                                             GPU_ANY_MEMORY const uint64_t* mappings, GPU_ANY_MEMORY uint64_t* results);
/** These convert between `count` sets and as many rows of `letters` bytes, each 0 or 1, in host memory. */
GPU_API gpu_status gpu_cipher_sets_pack(int64_t letters, int64_t count, const uint8_t* matrix, uint64_t* sets);
GPU_API gpu_status gpu_cipher_sets_unpack(int64_t letters, int64_t count, const uint64_t* sets, uint8_t* matrix);

/** What counts as one symbol of a text. */
typedef int32_t gpu_cipher_symbols;
enum {
  GPU_CIPHER_SYMBOLS_AUTO = 0,       /**< The text decides. */
  GPU_CIPHER_SYMBOLS_LETTERS = 1,    /**< Letters of either case. All other characters stay as they are. */
  GPU_CIPHER_SYMBOLS_CHARACTERS = 2, /**< Every grapheme that is not white space. */
  GPU_CIPHER_SYMBOLS_TOKENS = 3      /**< Strings that white space separates, such as numbers. */
};

/** What a ciphertext's spaces mean. */
typedef int32_t gpu_cipher_spaces;
enum {
  GPU_CIPHER_SPACES_AUTO = 0,      /**< The text decides. */
  GPU_CIPHER_SPACES_WORDS = 1,     /**< They separate the plaintext's words. */
  GPU_CIPHER_SPACES_NONE = 2,      /**< They mean nothing. */
  GPU_CIPHER_SPACES_ENCIPHERED = 3 /**< They mean nothing, and some symbols stand for the plaintext's spaces. */
};

/** Which letter each symbol stands for. The key of a cipher that is more than one alphabet has named entries in the
 * place of symbols, such as "family" with "vigenere" and "keyword" with "LEMON". */
typedef struct gpu_cipher_key gpu_cipher_key;

typedef struct gpu_cipher_key_info {
  int64_t struct_size;
  int64_t count;
  const char* const* symbols;
  const char* const* letters; /**< A symbol that has no letter has "". */
} gpu_cipher_key_info;

GPU_API gpu_status gpu_cipher_key_create(int64_t count, const char* const* symbols, const char* const* letters,
                                         gpu_cipher_key** key);
/** Reads a JSON object of symbols and letters, which may be under "key", or lines of a symbol and its letter. */
GPU_API gpu_status gpu_cipher_key_read(const char* path, gpu_cipher_key** key);
/** Writes the key as JSON. */
GPU_API gpu_status gpu_cipher_key_write(const gpu_cipher_key* key, const char* path);
GPU_API void gpu_cipher_key_destroy(gpu_cipher_key* key);
GPU_API gpu_status gpu_cipher_key_get_info(const gpu_cipher_key* key, gpu_cipher_key_info* info, int64_t struct_size);

/** A ciphertext with its layout. It is plain text, numbers, or IVTFF, the format of Voynich transliterations. */
typedef struct gpu_cipher_text gpu_cipher_text;

typedef struct gpu_cipher_text_info {
  int64_t struct_size;
  int64_t length; /**< The length in symbols. */
  int64_t symbol_count;
  const char* const* symbols;
  gpu_cipher_symbols symbol_kind;
  gpu_cipher_spaces spaces;
  const char* warnings; /**< One warning on each line, as in every info struct. */
} gpu_cipher_text_info;

/** How to read a ciphertext. */
typedef struct gpu_cipher_text_options {
  int64_t struct_size;
  /** What a symbol is: a letter of either case, any character, or a token between spaces.
   * @default GPU_CIPHER_SYMBOLS_AUTO: found from the text */
  gpu_cipher_symbols symbols;
  /** Whether spaces separate words, mean nothing, or are themselves enciphered as symbols.
   * @default GPU_CIPHER_SPACES_AUTO: found from the text */
  gpu_cipher_spaces spaces;
  /** How many lines at the top are not part of the cipher, not counting blank lines and # comments.
   * @range [0, inf) @default -1: found from the text, and an ambiguous line is an error */
  int64_t title_lines;
  /** The transcriber whose lines of an IVTFF file are read, such as H. @default NULL: the one with the most lines */
  const char* transcriber;
} gpu_cipher_text_options;

GPU_API gpu_status gpu_cipher_text_options_init(gpu_cipher_text_options* options, int64_t struct_size);
GPU_API gpu_status gpu_cipher_text_create_with_options(const char* content, const gpu_cipher_text_options* options,
                                                       gpu_cipher_text** text);
GPU_API gpu_status gpu_cipher_text_read_with_options(const char* path, const gpu_cipher_text_options* options,
                                                     gpu_cipher_text** text);
/** The same, with the other options at their defaults. */
GPU_API GPU_C_ONLY gpu_status gpu_cipher_text_create(const char* content, gpu_cipher_symbols symbols,
                                                     gpu_cipher_spaces spaces, gpu_cipher_text** text);
GPU_API GPU_C_ONLY gpu_status gpu_cipher_text_read(const char* path, gpu_cipher_symbols symbols,
                                                   gpu_cipher_spaces spaces, gpu_cipher_text** text);
GPU_API void gpu_cipher_text_destroy(gpu_cipher_text* text);
GPU_API gpu_status gpu_cipher_text_get_info(const gpu_cipher_text* text, gpu_cipher_text_info* info,
                                            int64_t struct_size);
/** Applies a key. *size receives the bytes that the plaintext needs with its final zero, and it is written if
 * `capacity` is not 0. A symbol that the key lacks becomes _; *unknown receives how many different ones do, and may be
 * NULL. A text that was read with SYMBOLS_AUTO is taken to have the key's kind of symbol, if the key then fits it
 * better. */
GPU_API gpu_status gpu_cipher_text_translate(const gpu_cipher_text* text, const gpu_cipher_key* key, char* plaintext,
                                             int64_t capacity, GPU_OUT int64_t* size, GPU_OUT int64_t* unknown);

/** A language whose model is built into the library. These models have the letters a to z, with accents folded. */
typedef int32_t gpu_cipher_language;
enum {
  GPU_CIPHER_LANGUAGE_AUTO = 0, /**< Any of them. In a result, it stands for a model that the caller gave. */
  GPU_CIPHER_LANGUAGE_EN = 1,   /**< English. */
  GPU_CIPHER_LANGUAGE_DE = 2,   /**< German. */
  GPU_CIPHER_LANGUAGE_FR = 3,   /**< French. */
  GPU_CIPHER_LANGUAGE_ES = 4,   /**< Spanish. */
  GPU_CIPHER_LANGUAGE_IT = 5,   /**< Italian. */
  GPU_CIPHER_LANGUAGE_LA = 6    /**< Latin. */
};

/** A language's n-grams, with and without the spaces between words, and the counts of its words. */
typedef struct gpu_cipher_model gpu_cipher_model;

typedef struct gpu_cipher_model_info {
  int64_t struct_size;
  int64_t order;
  int64_t letter_count;
  const char* const* letters;
  int64_t corpus_letters; /**< The letters that were counted, which leave out the first order - 1 of each text. */
  const char* credit;
} gpu_cipher_model_info;

/** How to build a language model. */
typedef struct gpu_cipher_model_options {
  int64_t struct_size;
  /** The letters in an n-gram. @range [2, 5] @default 5 */
  int64_t order;
  /** Where the text is from, to keep in the model. @default NULL: no credit */
  const char* credit;
  /** The model's letters. Any other letter loses its accents, or else ends a word.
   * @default NULL: all but the text's rarest letters */
  const char* alphabet;
} gpu_cipher_model_options;

GPU_API gpu_status gpu_cipher_model_options_init(gpu_cipher_model_options* options, int64_t struct_size);
/** These count the n-grams and words of texts or of files. */
GPU_API gpu_status gpu_cipher_model_create_with_options(int64_t count, const char* const* texts,
                                                        const gpu_cipher_model_options* options,
                                                        gpu_cipher_model** model);
GPU_API gpu_status gpu_cipher_model_create_from_files_with_options(int64_t count, const char* const* paths,
                                                                   const gpu_cipher_model_options* options,
                                                                   gpu_cipher_model** model);
/** The same, with the alphabet of the texts. `credit` may be NULL. */
GPU_API GPU_C_ONLY gpu_status gpu_cipher_model_create(int64_t count, const char* const* texts, int64_t order,
                                                      GPU_OPTIONAL const char* credit, gpu_cipher_model** model);
GPU_API GPU_C_ONLY gpu_status gpu_cipher_model_create_from_files(int64_t count, const char* const* paths, int64_t order,
                                                                 GPU_OPTIONAL const char* credit,
                                                                 gpu_cipher_model** model);
/** Gives a model that is built into the library. */
GPU_API gpu_status gpu_cipher_model_create_built_in(gpu_cipher_language language, gpu_cipher_model** model);
GPU_API GPU_C_ONLY gpu_status gpu_cipher_model_create_english(gpu_cipher_model** model);
GPU_API gpu_status gpu_cipher_model_read(const char* path, gpu_cipher_model** model);
GPU_API gpu_status gpu_cipher_model_write(const gpu_cipher_model* model, const char* path);
GPU_API void gpu_cipher_model_destroy(gpu_cipher_model* model);
GPU_API gpu_status gpu_cipher_model_get_info(const gpu_cipher_model* model, gpu_cipher_model_info* info,
                                             int64_t struct_size);

/* Solving. */

/** A family of ciphers. All but the substitutions are over the letters A to Z. */
typedef int32_t gpu_cipher_family;
enum {
  GPU_CIPHER_FAMILY_AUTO = 0,         /**< Any of them. */
  GPU_CIPHER_FAMILY_SUBSTITUTION = 1, /**< Each symbol stands for one letter. */
  GPU_CIPHER_FAMILY_CAESAR = 2,       /**< The alphabet is shifted. */
  GPU_CIPHER_FAMILY_AFFINE = 3,       /**< The alphabet is multiplied and shifted, as in Atbash. */
  GPU_CIPHER_FAMILY_VIGENERE = 4,     /**< A repeating keyword is added or, as a variant, subtracted. */
  GPU_CIPHER_FAMILY_BEAUFORT = 5,     /**< The text is subtracted from a repeating keyword. */
  GPU_CIPHER_FAMILY_AUTOKEY = 6,      /**< A keyword is followed by the text itself. */
  GPU_CIPHER_FAMILY_QUAGMIRE = 7,     /**< A repeating keyword slides mixed alphabets, in any of the four types. */
  GPU_CIPHER_FAMILY_REVERSAL = 8,     /**< The text is written backwards. */
  GPU_CIPHER_FAMILY_RAIL_FENCE = 9,   /**< The text is written in a zigzag, and read by rows. */
  GPU_CIPHER_FAMILY_ROUTE = 10,       /**< The text follows a path through a grid, or every nth letter is taken. */
  GPU_CIPHER_FAMILY_COLUMNAR = 11,    /**< The text is written in rows, and its columns are read in a key's order. */
  GPU_CIPHER_FAMILY_PLAYFAIR = 12,    /**< Pairs of letters are exchanged in a square. */
  GPU_CIPHER_FAMILY_TRANSPOSED_SUBSTITUTION = 13 /**< A substitution on top of a reversal, a rail fence or a route. */
};

/** The statistics of a ciphertext, and the families that they suggest. */
typedef struct gpu_cipher_analysis gpu_cipher_analysis;

typedef struct gpu_cipher_analysis_info {
  int64_t struct_size;
  double index_of_coincidence; /**< The chance that two of its symbols are the same. */
  double entropy;              /**< Of single symbols, in bits. */
  int64_t family_count;
  const gpu_cipher_family* families; /**< Those that the text can be of, the likeliest first. */
  const double* probabilities;       /**< Of each family, supposing that it is of one of them. */
  int64_t period_count;
  const int64_t* periods; /**< The likely lengths of a repeating key, the likeliest first. There may be none. */
  const double* period_coincidences; /**< The index of coincidence within the columns of each period. */
} gpu_cipher_analysis_info;

/** Without a `model`, the plaintext may be in any built-in language. */
GPU_API gpu_status gpu_cipher_analyze(const gpu_cipher_text* text, GPU_OPTIONAL const gpu_cipher_model* model,
                                      gpu_cipher_analysis** analysis);
GPU_API void gpu_cipher_analysis_destroy(gpu_cipher_analysis* analysis);
GPU_API gpu_status gpu_cipher_analysis_get_info(const gpu_cipher_analysis* analysis, gpu_cipher_analysis_info* info,
                                                int64_t struct_size);

/** A kind of substitution cipher. */
typedef int32_t gpu_cipher_kind;
enum {
  GPU_CIPHER_KIND_AUTO = 0,      /**< Simple, unless there are more symbols than letters. */
  GPU_CIPHER_KIND_SIMPLE = 1,    /**< Each letter has one symbol. */
  GPU_CIPHER_KIND_HOMOPHONIC = 2 /**< A letter may have several symbols. */
};

/** Why a search for a key ended. */
typedef int32_t gpu_cipher_ending;
enum {
  GPU_CIPHER_ENDING_FINISHED = 0,   /**< The planned work was done. */
  GPU_CIPHER_ENDING_AGREED = 1,     /**< Independent annealing chains reached the same result. */
  GPU_CIPHER_ENDING_TIME_LIMIT = 2, /**< The time ran out. */
  GPU_CIPHER_ENDING_CANCELLED = 3   /**< The caller cancelled it. */
};

/** The settings of a search for a cipher's key. */
typedef struct gpu_cipher_solve_options {
  int64_t struct_size;
  /** The kind of substitution. Giving one rules out the other families, unless a family is named.
   * @default GPU_CIPHER_KIND_AUTO: simple, unless there are more symbols than letters */
  gpu_cipher_kind kind;
  int32_t reserved;
  /** How many of the best keys to return. @range [1, 2^20] @default 1 */
  int64_t top;
  /** The most seconds to search. @range (0, inf] @default 0: 30 seconds, or no limit if rounds are given */
  double time_limit;
  /** The annealing chains in one round of a substitution. @range [1, 2^20] @default 0: chosen for the device */
  int64_t chains;
  /** How many rounds of chains to run, at most, for each family and language. @range [1, inf) @default 0: until the
   * chains agree */
  int64_t rounds;
  /** The random seed. With the same chains and rounds, it gives one answer on every device. @default 0 */
  uint64_t seed;
  int64_t crib_count;
  const char* const* cribs;       /**< Plaintext that is known to occur. Only its letters count. */
  const int64_t* crib_positions;  /**< Each crib's first symbol, from 0, or -1 for anywhere. It may be NULL. */
  const gpu_cipher_key* fixed;    /**< Letters that are known. */
  gpu_progress_callback progress; /**< Its value is the best score. */
  void* user_data;
  /** The family of the cipher. @default GPU_CIPHER_FAMILY_AUTO: found by the search */
  gpu_cipher_family family;
  /** The language of the plaintext, where no model is given. @default GPU_CIPHER_LANGUAGE_AUTO: found by the search */
  gpu_cipher_language language;
  /** The search resumes from this file if it exists, and keeps it up to date. @default NULL: no checkpoint */
  const char* checkpoint_path;
} gpu_cipher_solve_options;

typedef struct gpu_cipher_solutions gpu_cipher_solutions;

typedef struct gpu_cipher_solutions_info {
  int64_t struct_size;
  int64_t count;
  gpu_cipher_kind kind; /**< It is AUTO where the cipher has no one alphabet. */
  gpu_cipher_ending ending;
  int64_t chains;
  int64_t agreeing; /**< Independent chains that ended at nearly the best plaintext, counted up to 64. */
  double seconds;   /**< This leaves out the time to build the first model's table on its first use. */
  const char* warnings;
  /** Not 0 if the best plaintext fits the model's language better than a key of this size could achieve by chance.
   * Otherwise the warnings say why not, and what to try. */
  int32_t confident;
  int32_t reserved;
  gpu_cipher_family family; /**< Of all the solutions, as the language is. */
  gpu_cipher_language language;
  /** By how many nats the best key and its plaintext are shorter to write down than the ciphertext. Noise saves none.
   */
  double saving;
  gpu_cipher_spaces spaces; /**< What the best reading takes the text's spaces to mean. */
  int32_t reserved_2;
} gpu_cipher_solutions_info;

typedef struct gpu_cipher_solution {
  int64_t struct_size;
  const char* plaintext;     /**< In the order of reading. */
  const gpu_cipher_key* key; /**< It lives as long as the solutions. */
  double score;              /**< The log-probability of the text under the key, in nats for each symbol. */
  const char* words;         /**< The plaintext, with breaks between its words where it has none. */
  const char*
      description; /**< The key on one line, such as "keyword LEMON". It leaves out a substitution's alphabet. */
} gpu_cipher_solution;

GPU_API gpu_status gpu_cipher_solve_options_init(gpu_cipher_solve_options* options, int64_t struct_size);
/** Without a `model`, the built-in languages are tried. With GPU_ERROR_CANCELLED, *solutions is set too and holds the
 * best so far. */
GPU_API gpu_status gpu_cipher_solve(gpu_context* context, const gpu_cipher_text* text,
                                    GPU_OPTIONAL const gpu_cipher_model* model, const gpu_cipher_solve_options* options,
                                    gpu_cipher_solutions** solutions);
GPU_API void gpu_cipher_solutions_destroy(gpu_cipher_solutions* solutions);
GPU_API gpu_status gpu_cipher_solutions_get_info(const gpu_cipher_solutions* solutions, gpu_cipher_solutions_info* info,
                                                 int64_t struct_size);
/** The best is at index 0. */
GPU_API gpu_status gpu_cipher_solutions_get_solution(const gpu_cipher_solutions* solutions, int64_t index,
                                                     gpu_cipher_solution* solution, int64_t struct_size);

/* Matching. */

/** The different words of a list, a table with counts, a text or IVTFF, the commonest first. */
typedef struct gpu_cipher_words gpu_cipher_words;

/** How to read a list of words. */
typedef struct gpu_cipher_words_options {
  int64_t struct_size;
  /** What a symbol is: a letter of either case, or any character. Tokens are not allowed.
   * @default GPU_CIPHER_SYMBOLS_AUTO: found from the words */
  gpu_cipher_symbols symbols;
  /** Spell Hebrew's five final forms as their ordinary letters. @default false */
  int32_t merge_finals;
  /** Only this many of the commonest words are kept. @range [1, inf) @default 0: all words */
  int64_t limit;
  /** The alphabet's letters, in the order that given keys follow. @default NULL: those that occur, by code point */
  const char* alphabet;
  /** The column of a table that holds the words, by its heading or from 0. @default NULL: found from the table */
  const char* column;
  /** The transcriber whose lines of an IVTFF file are read, such as H. @default NULL: the one with the most lines */
  const char* transcriber;
  /** Runs of characters that are one symbol, such as ch,sh,iin. The longest that fits is taken. @default NULL: none */
  const char* glyphs;
  /** The sections of an IVTFF file to read, such as herbal,stars or H,S. @default NULL: all pages */
  const char* section;
  /** The Currier language, A or B, of the pages of an IVTFF file to read. @default NULL: all pages */
  const char* currier_language;
} gpu_cipher_words_options;

typedef struct gpu_cipher_words_info {
  int64_t struct_size;
  int64_t count;
  const char* const* words;
  const uint64_t* sets; /**< Each word's letters. */
  int64_t letter_count;
  const char* const* letters;
  const char* warnings;
} gpu_cipher_words_info;

GPU_API gpu_status gpu_cipher_words_options_init(gpu_cipher_words_options* options, int64_t struct_size);
GPU_API gpu_status gpu_cipher_words_create(const char* content, const gpu_cipher_words_options* options,
                                           gpu_cipher_words** words);
GPU_API gpu_status gpu_cipher_words_read(const char* path, const gpu_cipher_words_options* options,
                                         gpu_cipher_words** words);
GPU_API void gpu_cipher_words_destroy(gpu_cipher_words* words);
GPU_API gpu_status gpu_cipher_words_get_info(const gpu_cipher_words* words, gpu_cipher_words_info* info,
                                             int64_t struct_size);

/** When a translated word counts as a hit in the lexicon. */
typedef int32_t gpu_cipher_mode;
enum {
  GPU_CIPHER_MODE_SETS = 0,    /**< Some word of the lexicon has the same set of letters. */
  GPU_CIPHER_MODE_EXACT = 1,   /**< Some word of the lexicon has the same spelling. */
  GPU_CIPHER_MODE_ANAGRAM = 2, /**< Some word of the lexicon has the same letters as often, in any order. */
  GPU_CIPHER_MODE_AUTO = 3     /**< The mode of the checkpoint; or else sets for matrices, and exact otherwise. */
};

/** The settings of matching words against a lexicon. */
typedef struct gpu_cipher_match_options {
  int64_t struct_size;
  /** Whether a word must match in its spelling, as an anagram, or only in its set of letters.
   * @default GPU_CIPHER_MODE_AUTO: exact, unless matrices or a checkpoint need another */
  gpu_cipher_mode mode;
  /** How many decoy lexicons get the same search, to show what chance achieves. Without any, there is no verdict.
   * @range [0, 1000] @default 8 */
  int32_t controls;
  /** How many of the best keys to return. @range [1, 2^20] @default 1 */
  int64_t top;
  /** How many seconds to search. @range (0, inf] @default 0: no limit */
  double time_limit;
  /** The annealing chains for each lexicon in one round. @range [1, 2^20] @default 0: chosen for the device */
  int64_t chains;
  /** The total number of rounds of chains. @range [1, inf) @default 0: three, or as many as a time limit allows */
  int64_t rounds;
  /** The random seed of the decoys and the chains. @default 0 */
  uint64_t seed;
  /** The number of keys to score in place of a search. Each key has an entry for every letter of the words' alphabet.
   * In `keys` an entry is an index into the lexicon's alphabet, and in `matrices` it is a set of such indices. On a
   * CUDA context either array may be in device memory. Given keys may have been fitted to the lexicon, so a key is
   * significant only if it also beats a search of the decoys. */
  int64_t key_count;
  const uint8_t* keys;
  const uint64_t* matrices;
  /** A file of keys to score in place of a search: JSON, .npy, or a line of letters for each. @default NULL: search */
  const char* keys_path;
  /** The search resumes from this file if it exists, and keeps it up to date. @default NULL: no checkpoint */
  const char* checkpoint_path;
  gpu_progress_callback progress; /**< Its value is the most hits. */
  void* user_data;
  /** Let the search give several symbols one letter. @default false */
  int64_t many_to_one;
} gpu_cipher_match_options;

typedef struct gpu_cipher_matches gpu_cipher_matches;

typedef struct gpu_cipher_matches_info {
  int64_t struct_size;
  int64_t count;
  int64_t controls;
  const int64_t* control_hits; /**< The most hits that were found in each decoy lexicon. */
  int32_t significant;         /**< Not 0 if the best key has far more hits than those. */
  gpu_cipher_ending ending;
  const char* verdict; /**< A sentence that says whether the result is significant. */
  int64_t keys;        /**< How many keys were tried on the lexicon, and on each decoy. */
  int64_t rounds;
  double seconds;
  const char* warnings;
  /** 0 if too few chains ran to their end, or some given keys were not scored. A key that is not significant is then no
   * evidence against the language. */
  int32_t converged;
  gpu_cipher_mode mode; /**< The one that was used. */
  /** The best key's hits over the mean of the controls, in their standard deviations. Lexicons are ranked by it, since
   * a larger one gives any words more hits. It is 0 without controls. */
  double lead;
} gpu_cipher_matches_info;

typedef struct gpu_cipher_match_entry {
  int64_t struct_size;
  int64_t hits;
  int64_t index;                   /**< Its index among the given keys, or -1 in a search. */
  const gpu_cipher_key* key;       /**< It lives as long as the matches. */
  const char* const* translations; /**< For each word, the commonest match in the lexicon, or "". */
} gpu_cipher_match_entry;

GPU_API gpu_status gpu_cipher_match_options_init(gpu_cipher_match_options* options, int64_t struct_size);
/** With GPU_ERROR_CANCELLED, *matches is set too and holds the best so far. */
GPU_API gpu_status gpu_cipher_match(gpu_context* context, const gpu_cipher_words* words,
                                    const gpu_cipher_words* lexicon, const gpu_cipher_match_options* options,
                                    gpu_cipher_matches** matches);
GPU_API void gpu_cipher_matches_destroy(gpu_cipher_matches* matches);
GPU_API gpu_status gpu_cipher_matches_get_info(const gpu_cipher_matches* matches, gpu_cipher_matches_info* info,
                                               int64_t struct_size);
/** The best is at index 0. Among given keys with equal hits, the earliest comes first. */
GPU_API gpu_status gpu_cipher_matches_get_entry(const gpu_cipher_matches* matches, int64_t index,
                                                gpu_cipher_match_entry* entry, int64_t struct_size);

#ifdef __cplusplus
}
#endif

#endif
