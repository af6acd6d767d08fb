#include "libgpu/cipher/text/ivtff.hpp"

#include <algorithm>

#include "libgpu/core/fail.hpp"
#include "libgpu/io/letters.hpp"

namespace libgpu::cipher {
namespace {

/// Such as <f1r.3,+P0>.
bool starts_with_locus(std::string_view line) {
  const std::string_view label = line.substr(0, line.find('>'));
  return line.starts_with("<f") && label.size() < line.size() && label.find('.') < label.find(' ');
}

/// Without comments and marks, and with one of each choice of readings.
std::string first_reading(std::string_view line, const std::string& place) {
  std::string plain;
  bool in_choice = false;
  bool passed_over = false;
  while (!line.empty()) {
    const char c = line[0];
    const std::size_t length = c == '<' ? line.find('>') + 1 : 1;
    if (length == 0) fail(Status::bad_file, "{}: a < is never closed", place);
    if (c == '[' || c == ']') {
      if (std::exchange(in_choice, c == '[') == (c == '['))
        fail(Status::bad_file, "{}: its square brackets do not pair up", place);
      passed_over = false;
    } else if (in_choice && (c == ':' || c == '|')) {
      passed_over = true;
    } else if (!passed_over && (line.starts_with("<->") || line.starts_with("<~>"))) {
      plain += '.';
    } else if (!passed_over && std::string_view("<{}!%'/ \t").find(c) == std::string_view::npos) {
      plain += c;
    }
    line.remove_prefix(length);
  }
  if (in_choice) fail(Status::bad_file, "{}: a [ is never closed", place);
  return plain;
}

std::vector<Symbols> words_in(const std::string& reading) {
  std::vector<Symbols> words(1);
  bool in_code = false;  // Such as @254;
  for (const std::string_view symbol : io::graphemes_of(reading)) {
    if (symbol == "." || symbol == "," || symbol == "-" || symbol == "=") {
      words.emplace_back();
    } else if (in_code) {
      words.back().back() += symbol;
    } else {
      words.back().emplace_back(symbol);
    }
    in_code = !words.back().empty() && (in_code ? symbol != ";" : symbol == "@");
  }
  std::erase(words, Symbols());
  return words;
}

}  // namespace

bool is_ivtff(const io::Text& text) {
  const std::vector<std::string_view> lines = io::lines_of(std::string_view(text.content).substr(0, 1 << 16));
  return std::ranges::any_of(
      lines, [](std::string_view line) { return line.starts_with("#=IVTFF") || starts_with_locus(line); });
}

std::vector<std::vector<Symbols>> read_ivtff(const io::Text& text) {
  std::vector<std::vector<Symbols>> lines;
  int number = 0;
  for (std::string_view line : io::lines_of(text.content)) {
    ++number;
    line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
    if (!line.starts_with('<') && !line.starts_with('/')) continue;
    std::vector<Symbols> words = words_in(first_reading(line, fmt::format("{}:{}", text.name, number)));
    if (!words.empty()) lines.push_back(std::move(words));
  }
  return lines;
}

}  // namespace libgpu::cipher
