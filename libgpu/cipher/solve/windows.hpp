// A text's n-grams, listed by the symbols that are in them.
#pragma once

#include <tuple>
#include <vector>

#include "libgpu/cipher/kernels/letter_chains.hpp"
#include "libgpu/cipher/model/language_model.hpp"
#include "libgpu/cipher/text/ciphertext.hpp"

namespace libgpu::cipher {

/// The arrays of LetterChains that come from the text.
struct Windows {
  Windows() = default;
  /// Of a long text, only enough to settle every symbol.
  Windows(const Ciphertext& text, const CostTable& table, bool simple);

  std::vector<Window> all;
  std::vector<Window> windows;
  std::vector<int> window_starts{0};
  std::vector<Surroundings> surroundings;
  std::vector<int> surroundings_starts{0};
  std::vector<int> occurrences;
  std::vector<int> choice_costs;

  auto tied() {
    return std::tie(all, windows, window_starts, surroundings, surroundings_starts, occurrences, choice_costs);
  }
};

}  // namespace libgpu::cipher
