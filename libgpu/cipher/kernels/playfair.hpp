// Playfair's cipher of letter pairs in a square of five by five.
#pragma once

#include "libgpu/cipher/kernels/family_key.hpp"

namespace libgpu::cipher {

/// The variant is the letter that the square lacks, which is kept in the last place of the key's plain alphabet.
class Playfair {
 public:
  static constexpr int side = 5;
  static constexpr int cells = side * side;

  GPU_HOST_DEVICE Playfair(const Scheme& scheme, const FamilyText& text) : scheme_(scheme), text_(text) {
    for (int a = 0; a < cells; ++a) {
      for (int b = 0; b < cells; ++b) {
        const int row = a / side;
        const int column = a % side;
        const int left = (row * side) + ((column + side - 1) % side);
        const int above = (a + cells - side) % cells;
        sources_[a][b] = row == b / side ? left : (column == b % side ? above : (row * side) + (b % side));
      }
    }
  }

  GPU_HOST_DEVICE void start(FamilyKey& key, Draws& draws) const {
    key.plain = straight_alphabet();
    swap_places(key.plain.letters, scheme_.variant, cells);
    mix_alphabet(key.plain, cells, scheme_.keyworded, draws);
  }

  GPU_HOST_DEVICE void move(FamilyKey& key, int /*step*/, Draws& draws) const {
    if (scheme_.keyworded) return change_keyword(key.plain, cells, draws);
    std::uint8_t* square = key.plain.letters;
    if (draws.below(10) > 0) return swap_any(square, cells, draws);
    const bool by_columns = draws.below(2) == 0;
    if (by_columns) transpose(square);
    const int drawn = draws.below(side);
    const int other = draws.other_than(drawn, side);
    const int upper = side * (drawn < other ? drawn : other);
    const int lower = side * (drawn < other ? other : drawn);
    switch (draws.below(8)) {
      case 0: return transpose(square);
      case 1: reverse_places(square, 0, cells); break;
      case 2:
      case 3: relocate_any(square + (drawn * side), side, draws); break;
      case 4:
      case 5: rotate_places(square, upper, upper + side, lower + side); break;
      default:
        for (int i = 0; i < side; ++i) swap_places(square, upper + i, lower + i);
    }
    if (by_columns) transpose(square);
  }

  /// A last letter without a partner stays as it is.
  GPU_HOST_DEVICE void decode(const FamilyKey& key, int count, std::uint8_t* plain) const {
    std::uint8_t places[latin_letters]{};
    std::uint8_t square[cells];
    for (int cell = 0; cell < cells; ++cell) places[square[cell] = key.plain.letters[cell]] = cell;
    const std::uint8_t* letters = text_.letters;
    for (int i = 0; i + 1 < count; i += 2) {
      const int a = places[letters[i]];
      const int b = places[letters[i + 1]];
      plain[i] = square[sources_[a][b]];
      plain[i + 1] = square[sources_[b][a]];
    }
    if (count % 2 == 1) plain[count - 1] = letters[count - 1];
  }

 private:
  GPU_HOST_DEVICE static void transpose(std::uint8_t* square) {
    for (int row = 1; row < side; ++row) {
      for (int column = 0; column < row; ++column) swap_places(square, (row * side) + column, (column * side) + row);
    }
  }

  Scheme scheme_;
  FamilyText text_;
  std::uint8_t sources_[cells][32]{};  ///< The plaintext's cell for the first of two cells.
};

}  // namespace libgpu::cipher
