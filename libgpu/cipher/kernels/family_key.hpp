// What the families of ciphers over the letters a to z share: their keys, and the moves that change an alphabet.
//
// A family is a class that is made from a Scheme and a FamilyText, and has three functions:
//   start(key, draws)         sets a key to begin from;
//   move(key, step, draws)    changes it a little, or sets it to key number `step` if the family's keys are few;
//   decode(key, count, plain) writes the first `count` letters of the plaintext.
#pragma once

#include "libgpu/cipher/kernels/annealing.hpp"

namespace libgpu::cipher {

constexpr int latin_letters = 26;
/// Of a keyword, and the most columns of a columnar transposition.
constexpr int longest_period = 40;
/// A search scores no more letters than this.
constexpr int most_scored = 1024;

/// The values are those of gpu_cipher_family.
enum class Family : std::uint8_t {
  automatic,
  substitution,
  caesar,
  affine,
  vigenere,
  beaufort,
  autokey,
  quagmire,
  reversal,
  rail_fence,
  route,
  columnar,
  playfair,
  transposed_substitution,
};

constexpr int no_word = -1;

/// The part of a key that a chain does not change.
struct Scheme {
  Family family = Family::automatic;
  int period = 1;             ///< Or the number of columns or rails.
  int variant = 0;            ///< Each family says what it means.
  bool keyworded = false;     ///< Alphabets are a keyword and then the other letters in order.
  bool derived = false;       ///< Moves change only a Quagmire's shifts, and its cipher alphabet is fitted to them.
  bool moves_spaces = false;  ///< A transposition moves spaces and punctuation with the letters.
  int first_word = no_word;   ///< If it is set, the steps try the text's `keywords` in turn, from this one.
};

struct Alphabet {
  std::uint8_t letters[latin_letters];
  std::uint8_t keyword;  ///< Its length, where the scheme is keyworded.
};

/// A transposition with few keys.
struct Route {
  enum class Kind : std::uint8_t { reversal, rail_fence, grid, skip };

  Kind kind = Kind::reversal;
  int size = 0;  ///< The rails, the grid's width, or the skip's step.
  int first =
      0;  ///< The fence's offset, the path that the grid is written along, or the skip's modulus less the length.
  int second = 0;  ///< The path that the grid is read along, or the place that the skip starts at.

  bool operator==(const Route&) const = default;
};

struct FamilyKey {
  Alphabet plain;  ///< Or Playfair's square, by rows.
  Alphabet cipher;
  std::uint8_t shifts[longest_period];  ///< Or the columns, in the order that they are read out.
  Route route;
};

struct FamilyText {
  const std::uint8_t* letters;
  int length;
  int scored;                          ///< How many letters a key is judged by.
  const std::uint8_t* letter_costs;    ///< Of single letters in the language, to guess shifts by.
  bool polishing;                      ///< The key is nearly right, so moves keep as much of it as they can.
  const Alphabet* keywords = nullptr;  ///< Those that the words of the language give.
  int keyword_count = 0;
};

/// The random numbers of one step of a chain.
class Draws {
 public:
  GPU_HOST_DEVICE Draws(const RandomStream& random, Index step) : random_(random), next_(step * most_in_a_step) {}

  GPU_HOST_DEVICE int below(int bound) { return static_cast<int>(((random_.bits(next_++) >> 32) * bound) >> 32); }
  /// In [0, bound), and not `taken`.
  GPU_HOST_DEVICE int other_than(int taken, int bound) {
    const int drawn = below(bound - 1);
    return drawn + (drawn >= taken ? 1 : 0);
  }

 private:
  static constexpr Index most_in_a_step = 256;

  RandomStream random_;
  std::uint64_t next_;
};

GPU_HOST_DEVICE inline void swap_places(std::uint8_t* items, int a, int b) {
  const std::uint8_t kept = items[a];
  items[a] = items[b];
  items[b] = kept;
}

GPU_HOST_DEVICE inline void swap_any(std::uint8_t* items, int count, Draws& draws) {
  const int a = draws.below(count);
  swap_places(items, a, draws.other_than(a, count));
}

GPU_HOST_DEVICE inline void reverse_places(std::uint8_t* items, int begin, int end) {
  for (; begin + 1 < end; ++begin, --end) swap_places(items, begin, end - 1);
}

/// Exchanges [begin, middle) with [middle, end).
GPU_HOST_DEVICE inline void rotate_places(std::uint8_t* items, int begin, int middle, int end) {
  reverse_places(items, begin, middle);
  reverse_places(items, middle, end);
  reverse_places(items, begin, end);
}

/// Takes one item out, and puts it back elsewhere.
GPU_HOST_DEVICE inline void relocate_any(std::uint8_t* items, int count, Draws& draws) {
  const int from = draws.below(count);
  const int to = draws.other_than(from, count);
  from < to ? rotate_places(items, from, from + 1, to + 1) : rotate_places(items, to, from, from + 1);
}

GPU_HOST_DEVICE inline void shuffle_places(std::uint8_t* items, int count, Draws& draws) {
  for (int i = 1; i < count; ++i) swap_places(items, i, draws.below(i + 1));
}

GPU_HOST_DEVICE inline Alphabet straight_alphabet() {
  Alphabet alphabet{};
  for (int letter = 0; letter < latin_letters; ++letter) alphabet.letters[letter] = letter;
  return alphabet;
}

/// Puts the letters after the keyword in order, among the first `count`.
GPU_HOST_DEVICE inline void sort_after_keyword(Alphabet& alphabet, int count) {
  unsigned rest = 0;
  for (int i = alphabet.keyword; i < count; ++i) rest |= 1U << alphabet.letters[i];
  int place = alphabet.keyword;
  for (int letter = 0; place < count; ++letter) {
    alphabet.letters[place] = letter;
    place += static_cast<int>((rest >> letter) & 1U);
  }
}

constexpr int longest_keyword = 15;

/// Mixes the first `count` letters.
GPU_HOST_DEVICE inline void mix_alphabet(Alphabet& alphabet, int count, bool keyworded, Draws& draws) {
  shuffle_places(alphabet.letters, count, draws);
  if (!keyworded) return;
  alphabet.keyword = 4 + draws.below(5);
  sort_after_keyword(alphabet, count);
}

/// Inserts, deletes, replaces or moves a letter of the keyword.
GPU_HOST_DEVICE inline void change_keyword(Alphabet& alphabet, int count, Draws& draws) {
  const int length = alphabet.keyword;
  const int choice = draws.below(10);
  const int outside = length + draws.below(count - length);
  if (length < 2 || (choice < 2 && length < longest_keyword)) {
    rotate_places(alphabet.letters, draws.below(length + 1), outside, outside + 1);
    ++alphabet.keyword;
  } else if (choice < 4) {
    const int place = draws.below(length);
    rotate_places(alphabet.letters, place, place + 1, length);
    --alphabet.keyword;
  } else if (choice < 7) {
    swap_places(alphabet.letters, draws.below(length), outside);
  } else if (choice < 8) {
    swap_places(alphabet.letters, draws.below(length), outside);
    relocate_any(alphabet.letters, length, draws);
  } else {
    choice < 9 ? swap_any(alphabet.letters, length, draws) : relocate_any(alphabet.letters, length, draws);
  }
  sort_after_keyword(alphabet, count);
}

}  // namespace libgpu::cipher
