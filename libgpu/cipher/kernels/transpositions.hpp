// The families that only move letters: reversal, rail fence, routes through a grid, skips and columnar transposition.
#pragma once

#include "libgpu/cipher/kernels/family_key.hpp"

namespace libgpu::cipher {

/// The longest text that a grid is made for.
constexpr int most_routed = 4000;

/// One of 48 ways through a grid. Its number is 8 times its shape, plus 4 if rows and columns change roles, plus 2 if
/// it starts at the bottom, plus 1 if it starts at the right. Path 0 is the order of reading.
struct Path {
  enum Shape : std::uint8_t {
    lines,
    alternating_lines,
    diagonals,
    alternating_diagonals,
    inward_spiral,
    outward_spiral
  };
  static constexpr int corners = 4;
  static constexpr int count = 48;

  int number;

  /// Calls visit(cell) for the first `length` cells of a grid, which are numbered by rows.
  template <class Visit>
  GPU_HOST_DEVICE void walk(int width, int length, const Visit& visit) const {
    const int height = (length + width - 1) / width;
    const bool turned = (number & 4) != 0;
    const int down = (number & 2) != 0 ? -width : width;
    const int across = (number & 1) != 0 ? -1 : 1;
    const int corner = (down < 0 ? (height - 1) * width : 0) + (across < 0 ? width - 1 : 0);
    trace(turned ? width : height, turned ? height : width, [&](int line, int place) {
      const int cell = corner + (line * (turned ? across : down)) + (place * (turned ? down : across));
      if (cell < length) visit(cell);
    });
  }

 private:
  template <class Visit>
  GPU_HOST_DEVICE void trace(int rows, int columns, const Visit& visit) const {
    const int shape = number / 8;
    if (shape <= alternating_lines) {
      for (int row = 0; row < rows; ++row) {
        const bool back = shape == alternating_lines && row % 2 == 1;
        for (int i = 0; i < columns; ++i) visit(row, back ? columns - 1 - i : i);
      }
    } else if (shape <= alternating_diagonals) {
      for (int sum = 0; sum < rows + columns - 1; ++sum) {
        const bool back = shape == alternating_diagonals && sum % 2 == 1;
        const int low = sum < columns ? 0 : sum - columns + 1;
        const int high = sum < rows ? sum : rows - 1;
        for (int i = low; i <= high; ++i) visit(back ? low + high - i : i, sum - (back ? low + high - i : i));
      }
    } else {
      const int rings = ((rows < columns ? rows : columns) + 1) / 2;
      for (int i = 0; i < rings; ++i) trace_ring(shape == inward_spiral ? i : rings - 1 - i, rows, columns, visit);
    }
  }

  template <class Visit>
  GPU_HOST_DEVICE void trace_ring(int ring, int rows, int columns, const Visit& visit) const {
    const int high = rows - 1 - (2 * ring);
    const int wide = columns - 1 - (2 * ring);
    const int cells = high == 0 || wide == 0 ? high + wide + 1 : 2 * (high + wide);
    for (int i = 0; i < cells; ++i) {
      const int at = number / 8 == inward_spiral ? i : cells - 1 - i;
      if (at <= wide + high) {
        at <= wide ? visit(ring, ring + at) : visit(ring + at - wide, ring + wide);
      } else {
        const int back = at - wide - high;
        back <= wide ? visit(ring + high, ring + wide - back) : visit(ring + high - back + wide, ring);
      }
    }
  }
};

/// Calls visit(i, source) with the place in the ciphertext of each of the plaintext's first `count` letters.
template <class Visit>
GPU_HOST_DEVICE void follow(const Route& route, int length, int count, const Visit& visit) {
  if (route.kind == Route::Kind::reversal) {
    for (int i = 0; i < count; ++i) visit(i, length - 1 - i);
  } else if (route.kind == Route::Kind::rail_fence) {
    const int cycle = 2 * (route.size - 1);
    const auto rail_of = [&](int phase) { return phase < route.size ? phase : cycle - phase; };
    int next[longest_period + 1]{};
    // NOLINTBEGIN(clang-analyzer-security.ArrayBound): a fence has from 2 to longest_period rails.
    for (int i = 0; i < cycle; ++i) next[rail_of((i + route.first) % cycle) + 1] += (length - i + cycle - 1) / cycle;
    for (int rail = 1; rail < route.size; ++rail) next[rail] += next[rail - 1];
    for (int i = 0, phase = route.first; i < count; ++i, phase = phase + 1 == cycle ? 0 : phase + 1)
      visit(i, next[rail_of(phase)]++);
    // NOLINTEND(clang-analyzer-security.ArrayBound)
  } else if (route.kind == Route::Kind::skip) {
    // A modulus above the length has a place that is passed over, and one below it leaves the last letter where it is.
    const int modulus = length + route.first;
    for (int i = 0, source = route.second; i < count;) {
      if (i == modulus) source = modulus;
      if (source < length) visit(i++, source);
      source += source + route.size < modulus ? route.size : route.size - modulus;
    }
  } else {
    // NOLINTBEGIN(clang-analyzer-*): every path visits each cell once, and no other.
    std::uint16_t sources[most_routed];
    int next = 0;
    Path{route.second}.walk(route.size, length, [&](int cell) { sources[cell] = next++; });
    next = 0;
    Path{route.first}.walk(route.size, length, [&](int cell) {
      if (next < count) visit(next++, sources[cell]);
    });
    // NOLINTEND(clang-analyzer-*)
  }
}

/// Reversal, the rail fence and routes. The scheme's variant is the kind of route, and its period the route's size.
class Routes {
 public:
  GPU_HOST_DEVICE Routes(const Scheme& scheme, const FamilyText& text) : scheme_(scheme), text_(text) {}

  /// A full grid may be written along any path, and by symmetry that starts at the top left. A grid with a short last
  /// row is either written or read by rows.
  [[nodiscard]] GPU_HOST_DEVICE int keys() const {
    switch (kind()) {
      case Route::Kind::reversal: return 1;
      case Route::Kind::rail_fence: return 2 * (scheme_.period - 1);
      case Route::Kind::grid: return (is_full() ? Path::count / Path::corners : 2) * Path::count;
      default: return skip_forms * text_.length;
    }
  }

  /// Where a skip would not reach every letter, this gives the reversal in its place.
  [[nodiscard]] GPU_HOST_DEVICE Route route(int number) const {
    const int path = number % Path::count;
    const int rest = number / Path::count;
    if (kind() == Route::Kind::grid && is_full()) return {kind(), scheme_.period, rest * Path::corners, path};
    if (kind() == Route::Kind::grid) return {kind(), scheme_.period, rest == 0 ? 0 : path, rest == 0 ? path : 0};
    if (kind() != Route::Kind::skip) return {kind(), scheme_.period, number, 0};
    // Turning a full grid is a skip modulo the length plus 1, and transposing it one modulo the length less 1.
    const int step = (number / skip_forms) + 1;
    const int form = number % skip_forms;
    const int excess = form == 0 ? -1 : (form == 1 ? 1 : 0);
    return step > 1 && step < text_.length + excess && are_coprime(step, text_.length + excess)
               ? Route{kind(), step, excess, form % 2 == 1 ? step - 1 : 0}
               : Route{};
  }

  GPU_HOST_DEVICE void start(FamilyKey& key, Draws& draws) const { move(key, 0, draws); }
  GPU_HOST_DEVICE void move(FamilyKey& key, int step, Draws& /*draws*/) const { key.route = route(step % keys()); }
  GPU_HOST_DEVICE void decode(const FamilyKey& key, int count, std::uint8_t* plain) const {
    follow(key.route, text_.length, count,
           [=, letters = text_.letters](int i, int source) { plain[i] = letters[source]; });
  }

  GPU_HOST_DEVICE static bool are_coprime(int a, int b) {
    while (b != 0) {
      const int rest = a % b;
      a = b;
      b = rest;
    }
    return a == 1;
  }

 private:
  static constexpr int skip_forms = 4;

  [[nodiscard]] GPU_HOST_DEVICE Route::Kind kind() const { return static_cast<Route::Kind>(scheme_.variant); }
  [[nodiscard]] GPU_HOST_DEVICE bool is_full() const { return text_.length % scheme_.period == 0; }

  Scheme scheme_;
  FamilyText text_;
};

/// The plaintext is written in rows, of which the last may be short, and the columns are read out in the key's order.
class Columnar {
 public:
  GPU_HOST_DEVICE Columnar(const Scheme& scheme, const FamilyText& text) : width_(scheme.period), text_(text) {}

  GPU_HOST_DEVICE void start(FamilyKey& key, Draws& draws) const {
    for (int column = 0; column < width_; ++column) key.shifts[column] = column;
    shuffle_places(key.shifts, width_, draws);
  }

  /// Moves are made among the plaintext's columns, where neighbours that fit each other can stay together.
  GPU_HOST_DEVICE void move(FamilyKey& key, int /*step*/, Draws& draws) const {
    std::uint8_t ranks[longest_period];
    for (int rank = 0; rank < width_; ++rank) ranks[key.shifts[rank]] = rank;
    const int choice = draws.below(10);
    const int middle = 1 + draws.below(width_ - 1);
    if (choice < 3) {
      swap_any(ranks, width_, draws);
    } else if (choice < 4) {
      rotate_places(ranks, 0, middle, width_);
    } else {
      const int begin = draws.below(middle);
      rotate_places(ranks, begin, middle, middle + 1 + draws.below(width_ - middle));
    }
    for (int column = 0; column < width_; ++column) key.shifts[ranks[column]] = column;
  }

  GPU_HOST_DEVICE void decode(const FamilyKey& key, int count, std::uint8_t* plain) const {
    follow(key, width_, text_.length, count,
           [=, letters = text_.letters](int i, int source) { plain[i] = letters[source]; });
  }

  /// As for a route.
  template <class Visit>
  GPU_HOST_DEVICE static void follow(const FamilyKey& key, int width, int length, int count, const Visit& visit) {
    const int rows = length / width;
    const int long_columns = length % width;
    for (int rank = 0, top = 0; rank < width; ++rank) {
      const int column = key.shifts[rank];
      for (int i = column, source = top; i < count; i += width, ++source) visit(i, source);
      top += rows + (column < long_columns ? 1 : 0);
    }
  }

 private:
  int width_;
  FamilyText text_;
};

}  // namespace libgpu::cipher
