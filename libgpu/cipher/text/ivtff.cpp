// A line of text is a label and a transliteration, as in "<f1r.3,+P0;H> daiin.ol". The label names the locus, which is
// the line's place in the manuscript, and after a semicolon its transcriber. The header "#=IVTFF Eva- 2.0" names the
// alphabet, which decides whether such characters as ! and % are glyphs.
#include "libgpu/cipher/text/ivtff.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "libgpu/cipher/text/style.hpp"
#include "libgpu/core/fail.hpp"
#include "libgpu/io/letters.hpp"
#include "libgpu/io/records.hpp"

namespace libgpu::cipher {
namespace {

constexpr auto npos = std::string_view::npos;
constexpr std::string_view header = "#=IVTFF";

std::string_view trimmed(std::string_view line) {
  line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
  return line.substr(0, line.find_last_not_of(" \t") + 1);
}

/// Such as <f1r.3,+P0>, or <1r.3> in the original v101 file.
bool starts_with_locus(std::string_view line) {
  const std::string_view label = line.substr(0, line.find('>'));
  const std::size_t side = label.find_first_not_of("<0123456789");
  const bool names_a_page = line.starts_with("<f") || (line.starts_with('<') && side > 1 && side < label.size() &&
                                                       (label[side] == 'r' || label[side] == 'v'));
  return names_a_page && label.size() < line.size() && label.find('.') < label.find(' ');
}

struct Locus {
  int line = 0;
  std::string_view name;         ///< Such as "f1r.3".
  std::string_view transcriber;  ///< Empty if the label has none.
  /// Its label has the older form, without a comma. There braces hold comments, and in IVTFF ligatures.
  bool is_old = false;
  std::string text;
};

/// With wrapped lines joined.
std::vector<Locus> loci_of(const io::Text& text) {
  std::vector<Locus> loci;
  int number = 0;
  for (const std::string_view whole : io::lines_of(text.content)) {
    const std::string_view line = trimmed(whole);
    ++number;
    if (line.starts_with('<')) {
      const std::size_t end = line.find('>');
      if (end == npos) fail(Status::bad_file, "{}:{}: a < is never closed", text.name, number);
      const std::string_view label = line.substr(1, end - 1);
      loci.push_back({.line = number,
                      .name = label.substr(0, label.find_first_of(",;")),
                      .transcriber = label.find(';') == npos ? "" : label.substr(label.find(';') + 1),
                      .is_old = label.starts_with('f') && label.find(',') == npos,
                      .text = std::string(trimmed(line.substr(end + 1)))});
    } else if (line.starts_with('/') && !loci.empty()) {
      loci.back().text += trimmed(line.substr(1));
    } else if (!line.empty() && !line.starts_with('#') && !loci.empty()) {
      fail(Status::bad_file,
           "{}:{}: {} has no locus; start it with / to continue the line above, or with # for a comment", text.name,
           number, io::quoted(line));
    }
  }
  return loci;
}

/// Without comments and marks, and with one of each choice of readings.
std::string first_reading(const Locus& locus, const std::string& name) {
  const auto refuse = [&](std::string_view cause) { fail(Status::bad_file, "{}:{}: {}", name, locus.line, cause); };
  std::string plain;
  bool in_choice = false;
  bool passed_over = false;
  char between_choices = ':';
  for (std::string_view rest = locus.text; !rest.empty();) {
    const char c = rest[0];
    const bool opens_comment = c == '<' || (c == '{' && locus.is_old);
    const std::size_t length = opens_comment ? rest.find(c == '<' ? '>' : '}') + 1 : 1;
    if (length == 0) refuse(fmt::format("a {} is never closed", c));
    if (c == '[' || c == ']') {
      if (std::exchange(in_choice, c == '[') == (c == '[')) refuse("its square brackets do not pair up");
      passed_over = false;
      // Older files write [a|o], but in v101 the bar is a glyph.
      between_choices = rest.find(':') < rest.find(']') ? ':' : '|';
    } else if (in_choice && c == between_choices) {
      passed_over = true;
    } else if (!passed_over && (rest.starts_with("<->") || rest.starts_with("<~>"))) {
      plain += '.';
    } else if (!passed_over && std::string_view("<{}/").find(c) == npos) {
      plain += c;
    }
    rest.remove_prefix(length);
  }
  if (in_choice) refuse("a [ is never closed");
  return plain;
}

/// What the characters of a transliteration mean.
struct Script {
  std::string_view fillers;      ///< They stand for nothing.
  std::string_view unread;       ///< They stand for a glyph that was not read.
  bool has_pairs = false;        ///< A glyph is two characters.
  bool spaces_separate = false;  ///< Otherwise they only align the transcribers' lines.
};

/// Whether it has a digit outside a code such as @254;. Eva has none, and v101 has many.
bool has_digit_glyph(const Locus& locus) {
  bool in_code = false;
  return std::ranges::any_of(locus.text, [&](char c) {
    in_code = c == '@' || (in_code && c != ';');
    return !in_code && c >= '0' && c <= '9';
  });
}

Script alphabet_of(const io::Text& text, const std::vector<Locus>& loci) {
  const std::size_t at = text.content.find(header);
  const bool is_interlinear = std::ranges::any_of(loci, [](const Locus& each) { return !each.transcriber.empty(); });
  const std::string_view likely = !is_interlinear && std::ranges::any_of(loci, has_digit_glyph) ? "v101" : "Eva-";
  const std::string_view named =
      at == npos ? likely : trimmed(std::string_view(text.content).substr(at + header.size()));
  const std::string code = io::fold(named.substr(0, named.find_first_of(" \t\n")));
  Script alphabet{.fillers = "", .unread = illegible, .has_pairs = code.starts_with("sta")};
  // In these alphabets ! pads a line and % marks what a transcriber left out. Eva's ' only adds a plume to its glyph.
  if (code.starts_with("eva") || code.starts_with("fsg") || code.starts_with("cur")) {
    alphabet.fillers = code.starts_with("eva") ? "!'" : "!";
    alphabet.unread = "?%*";
  }
  alphabet.spaces_separate = std::ranges::none_of(loci, [](const Locus& each) { return each.text.find('.') != npos; });
  return alphabet;
}

std::vector<Symbols> words_in(const std::string& reading, const Script& alphabet) {
  std::vector<Symbols> words(1);
  bool is_open = false;  // The last glyph has more characters to come, as in @254;
  for (const std::string_view symbol : io::graphemes_of(reading)) {
    const bool is_space = io::category_of(symbol) == io::Category::space;
    if (std::string_view(".,-=").find(symbol) != npos || (is_space && alphabet.spaces_separate)) {
      words.emplace_back();
      is_open = false;
    } else if (is_space || alphabet.fillers.find(symbol) != npos) {
      continue;
    } else if (is_open) {
      words.back().back() += symbol;
      is_open = words.back().back().starts_with('@') && symbol != ";";
    } else if (alphabet.unread.find(symbol) != npos) {
      words.back().emplace_back(illegible);
    } else {
      words.back().emplace_back(symbol);
      is_open = symbol == "@" || alphabet.has_pairs;
    }
  }
  std::erase(words, Symbols());
  return words;
}

/// Empty if every line is to be read, since none has two readings.
std::string_view choose_transcriber(const io::Text& text, const std::vector<Locus>& loci, const std::string& wanted,
                                    std::vector<std::string>& warnings) {
  std::vector<std::string_view> codes;  // In the order of their first lines.
  std::map<std::string_view, Index> lines;
  std::set<std::string_view> names;
  bool has_rivals = false;
  for (const Locus& locus : loci) {
    if (locus.transcriber.empty()) continue;
    if (lines[locus.transcriber]++ == 0) codes.push_back(locus.transcriber);
    has_rivals = !names.insert(locus.name).second || has_rivals;
  }
  if (!wanted.empty()) {
    require(lines.contains(wanted), "{}: it has no line by the transcriber {}; {}{}", text.name, io::quoted(wanted),
            codes.empty() ? "its lines name none" : "it has ", fmt::join(codes, ", "));
    return wanted;
  }
  if (!has_rivals || codes.size() < 2) return {};
  const std::string_view fullest = *std::ranges::max_element(codes, {}, [&](auto code) { return lines.at(code); });
  warnings.push_back(
      fmt::format("{}: of the transcribers {}, {} was read, who has {} of the {} lines; --transcriber picks another",
                  text.name, fmt::join(codes, ", "), fullest, lines.at(fullest), names.size()));
  return fullest;
}

/// As the values of the page variable $I, which are the initials of the names.
std::string section_codes(const std::string& sections) {
  constexpr std::array names{"astronomical",   "biological", "cosmological", "herbal",
                             "pharmaceutical", "stars",      "text",         "zodiac"};
  std::string codes;
  for (const std::string_view item : split_at(sections, ",")) {
    const std::string own = io::to_lower(item);
    require(std::ranges::any_of(names, [&](std::string_view name) { return name == own || name.substr(0, 1) == own; }),
            "the section {} is none of {}", io::quoted(item), fmt::join(names, ", "));
    codes += io::to_upper(own.substr(0, 1));
  }
  return codes;
}

/// A page's header sets its variables, as in $L=A, and a tag such as <@L=B> changes one from its line on.
void select_pages(const io::Text& text, std::vector<Locus>& loci, const PageSelection& pages) {
  const std::string sections = section_codes(pages.sections);
  const std::string language = io::to_upper(pages.currier_language);
  require(language.empty() || language == "A" || language == "B", "the Currier language is {}; it must be A or B",
          io::quoted(language));
  std::map<char, char> variables;
  std::erase_if(loci, [&](const Locus& locus) {
    const bool is_header = locus.name.find('.') == npos;
    if (is_header) variables.clear();
    for (const char name : {'I', 'L'}) {
      const std::string tag = fmt::format("{}{}=", is_header ? "$" : "<@", name);
      if (const std::size_t at = locus.text.find(tag); at != npos) variables[name] = locus.text[at + tag.size()];
    }
    return (!sections.empty() && sections.find(variables['I']) == npos) ||
           (!language.empty() && variables['L'] != language[0]);
  });
  require(!loci.empty() || (sections.empty() && language.empty()),
          "{}: no page's header has that section ($I) and Currier language ($L)", text.name);
}

}  // namespace

bool is_ivtff(const io::Text& text) {
  const std::vector<std::string_view> lines = io::lines_of(std::string_view(text.content).substr(0, 1 << 16));
  return std::ranges::any_of(lines, [](std::string_view line) {
    return trimmed(line).starts_with(header) || starts_with_locus(trimmed(line));
  });
}

std::vector<std::vector<Symbols>> read_ivtff(const io::Text& text, const std::string& transcriber,
                                             std::vector<std::string>& warnings, const PageSelection& pages) {
  std::vector<Locus> loci = loci_of(text);
  select_pages(text, loci, pages);
  for (Locus& locus : loci) locus.text = first_reading(locus, text.name);
  const Script alphabet = alphabet_of(text, loci);
  const std::string_view chosen = choose_transcriber(text, loci, transcriber, warnings);
  std::vector<std::vector<Symbols>> lines;
  for (const Locus& locus : loci) {
    if (!chosen.empty() && !locus.transcriber.empty() && locus.transcriber != chosen) continue;
    std::vector<Symbols> words = words_in(locus.text, alphabet);
    if (!words.empty()) lines.push_back(std::move(words));
  }
  return lines;
}

void check_no_transcriber(const io::Text& text, const std::string& transcriber) {
  require(transcriber.empty(), "{}: only IVTFF has transcribers, and this is plain text", text.name);
}

}  // namespace libgpu::cipher
