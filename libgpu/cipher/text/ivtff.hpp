// The Intermediate Voynich Transliteration File Format.
#pragma once

#include <string>
#include <vector>

#include "libgpu/io/text.hpp"

namespace libgpu::cipher {

using Symbols = std::vector<std::string>;
constexpr const char* illegible = "?";

bool is_ivtff(const io::Text& text);
/// The words of each line. Of alternative readings the first is taken, and an uncertain space counts as one.
std::vector<std::vector<Symbols>> read_ivtff(const io::Text& text);

}  // namespace libgpu::cipher
