// Finds the words and their counts in a list, a table or a text.
#pragma once

#include <string>
#include <vector>

#include "libgpu/core/arithmetic.hpp"
#include "libgpu/io/text.hpp"

namespace libgpu::cipher {

/// A line of a text or list, or the cell of a table. It holds any number of words.
struct CountedText {
  std::string text;
  double count = 1;
};

/// Without titles, headers, comments and the other columns. `column` is a heading or a number from 0, or empty if it is
/// to be found.
std::vector<CountedText> counted_texts(const io::Text& text, std::string_view column,
                                       std::vector<std::string>& warnings);

}  // namespace libgpu::cipher
