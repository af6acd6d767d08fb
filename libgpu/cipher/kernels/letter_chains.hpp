// Simulated annealing of a substitution key over n-gram costs, by Gibbs sampling. In a sweep, each symbol in turn
// scores all letters at once over the n-grams that it is in, and draws one by its probability at the chain's
// temperature.
#pragma once

#include "libgpu/cipher/kernels/annealing.hpp"

namespace libgpu::cipher {

constexpr int highest_order = 5;
constexpr int most_letters = 254;
constexpr int most_symbols = 4000;
/// A key ends with the letters of two more symbols: the gap, and one that pads the windows of a lower order.
constexpr int fixed_symbols = 2;
constexpr int no_symbol = -1;

/// The symbols of an n-gram.
struct Window {
  std::uint16_t symbols[highest_order];
};

/// An n-gram that holds some symbol: the others, behind padding, and where the rows for that symbol's places begin.
struct alignas(16) Surroundings {
  std::uint16_t symbols[highest_order - 1];
  Index first_row;
};

struct LetterChains {
  /// So many letters are scored at once.
  static constexpr int lanes = 32;
  /// The sums of so many rows fit in 16 bits.
  static constexpr int most_rows = 256;

  int symbols;
  int letters;  ///< That a symbol may stand for.
  int radix;    ///< Of the tables.
  bool simple;  ///< No two symbols have one letter, so moves are swaps.
  const std::uint8_t* costs;
  int row_length;  ///< The radix, and any padding that the backend gives a row.

  const Window* all;
  int length;
  /// Each symbol has windows if the key is simple, and otherwise surroundings.
  const Window* windows;
  const int* window_starts;
  const Surroundings* surroundings;
  const int* surroundings_starts;
  const int* occurrences;  ///< Of each symbol.
  /// By how often a letter occurs: what it costs to say which of its symbols each is. Without it, a homophonic key
  /// collapses to a few common letters.
  const int* choice_costs;
  const int* letter_costs;  ///< What each symbol of a homophonic key pays for its letter, in whole lanes.
  const int* noise;         ///< Gumbel's, with whole lanes for the most letters after each start.

  /// What a symbol of a homophonic key pays for each of its uses to keep its letter, in the steps that take risks.
  int cost_of_staying;

  std::uint64_t seed;

  int chains = 0;
  Index first_chain = 0;
  std::uint8_t* keys = nullptr;          ///< key_length() for each chain.
  const std::uint8_t* locked = nullptr;  ///< Laid out as the keys are.
  const int* heats = nullptr;
  Index* totals = nullptr;   ///< The cost of each chain's key after the call.
  Index* changes = nullptr;  ///< Grows by one for each letter of a homophonic key that changes.
  Cooling cooling = {};

  [[nodiscard]] GPU_HOST_DEVICE int key_length() const { return symbols + fixed_symbols; }

  /// With `symbol` standing for `letter`, and `other` for what `symbol` did.
  [[nodiscard]] GPU_HOST_DEVICE int cost_of(const Window& window, const std::uint8_t* key, int symbol = no_symbol,
                                            int letter = 0, int other = no_symbol) const {
    const auto letter_at = [&](int place) {
      const int each = window.symbols[place];
      return each == symbol ? letter : key[each == other ? symbol : each];
    };
    int row = 0;
    for (int place = 0; place < highest_order - 1; ++place) row = (row * radix) + letter_at(place);
    return costs[(row * row_length) + letter_at(highest_order - 1)];
  }

  /// The costs of all letters in these surroundings, side by side.
  [[nodiscard]] GPU_HOST_DEVICE Index row_of(const Surroundings& around, const std::uint8_t* key) const {
    int index = 0;
    for (const int each : around.symbols) index = (index * radix) + key[each];
    return (around.first_row + index) * row_length;
  }

  /// Of the symbol's own windows if it took `letter` from `owner`, and what that changes in the owner's other windows.
  [[nodiscard]] GPU_HOST_DEVICE int cost_of_taking(const std::uint8_t* key, int symbol, int letter, int owner) const {
    int cost = 0;
    for (int i = window_starts[symbol]; i < window_starts[symbol + 1]; ++i)
      cost += cost_of(windows[i], key, symbol, letter, owner);
    if (owner == no_symbol || owner == symbol) return cost;
    for (int i = window_starts[owner]; i < window_starts[owner + 1]; ++i) {
      const Window window = windows[i];
      bool counted = false;
      for (const int each : window.symbols) counted = counted || each == symbol;
      const int change = cost_of(window, key, owner, key[symbol]) - cost_of(window, key);
      cost += counted ? 0 : change;
    }
    return cost;
  }

  [[nodiscard]] GPU_HOST_DEVICE int cost_of_keeping(int symbol, Index temperature) const {
    return temperature > 0 ? cost_of_staying * occurrences[symbol] : 0;
  }

  /// `uses` is how often the other symbols make the letter occur.
  [[nodiscard]] GPU_HOST_DEVICE int cost_of_sharing(int uses, int symbol, int letter) const {
    return choice_costs[uses + occurrences[symbol]] - choice_costs[uses] + letter_costs[letter];
  }

  [[nodiscard]] GPU_HOST_DEVICE const int* noise_for(const RandomStream& random, int sweep, int symbol) const {
    return noise + (random.bits((static_cast<std::uint64_t>(sweep) * symbols) + symbol) % noise_starts);
  }

  /// The Gumbel-max trick: the letter with the lowest of these values is the one drawn. The value's low byte is the
  /// letter.
  GPU_HOST_DEVICE static Index bid(int cost, Index temperature, int noise, int letter) {
    return (((Index{cost} * fine * fine) - (temperature * noise)) * 256) + letter;
  }
};

/// Puts chains in the places of others, none of which is itself copied.
struct CopyChains {
  struct Pair {
    int from;
    int to;
  };

  Index count;
  const Pair* pairs;
  Index key_length;
  std::uint8_t* keys;
  std::uint8_t* locked;

  /// Copies every `step`-th symbol.
  GPU_HOST_DEVICE void operator()(Index pair, int first, int step) const {
    const Index from = pairs[pair].from * key_length;
    const Index to = pairs[pair].to * key_length;
    for (Index i = first; i < key_length; i += step) {
      keys[to + i] = keys[from + i];
      locked[to + i] = locked[from + i];
    }
  }
};

}  // namespace libgpu::cipher
