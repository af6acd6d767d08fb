// The Intermediate Voynich Transliteration File Format, and the older interlinear files that it grew from.
#pragma once

#include <string>
#include <vector>

#include "libgpu/io/text.hpp"

namespace libgpu::cipher {

using Symbols = std::vector<std::string>;
constexpr const char* illegible = "?";

bool is_ivtff(const io::Text& text);

/// The pages to read, by what their headers say of them. An empty string admits all.
struct PageSelection {
  std::string sections;  ///< Names or their initials, between commas.
  std::string currier_language;
};

/// The words of each line. Of alternative readings the first is taken, and an uncertain space counts as one.
/// Where several transcribers read the same lines, only one's are taken: those of `transcriber`, or if that is empty,
/// of the one with the most lines.
std::vector<std::vector<Symbols>> read_ivtff(const io::Text& text, const std::string& transcriber,
                                             std::vector<std::string>& warnings, const PageSelection& pages = {});

/// Refuses a transcriber for a text that is not IVTFF.
void check_no_transcriber(const io::Text& text, const std::string& transcriber);

}  // namespace libgpu::cipher
