#include "libgpu/cipher/solve/cribs.hpp"

#include <algorithm>

#include "libgpu/core/fail.hpp"
#include "libgpu/io/letters.hpp"
#include "libgpu/io/records.hpp"

namespace libgpu::cipher {
namespace {

constexpr int unsettled = -1;

std::vector<int> letters_of(const std::string& text, const char* what, const LanguageModel& model, bool with_gaps) {
  std::vector<int> letters;
  io::for_each_letter(text, [&](char32_t code) {
    if (code == ' ' && !with_gaps) return;
    for (const int letter : model.spelling_of(code)) {
      require(code == ' ' || letter != model.gap(), "{} {} has {}, which the model's alphabet lacks", what,
              io::quoted(text), io::quoted(io::utf8_of(code)));
      letters.push_back(letter);
    }
  });
  require(!letters.empty(), "{} {} has no letter", what, io::quoted(text));
  return letters;
}

}  // namespace

std::vector<int> letters_of_crib(const Crib& crib, const Ciphertext& text, const LanguageModel& model, bool with_gaps) {
  std::vector<int> letters = letters_of(crib.text, "the crib", model, with_gaps);
  require(crib.position.value_or(0) >= 0 && crib.position.value_or(0) <= text.length() - std::ssize(letters),
          "the crib {} of {} letters does not fit a text of {} at position {}", io::quoted(crib.text), letters.size(),
          text.length(), crib.position.value_or(0));
  return letters;
}

Knowledge::Knowledge(const Ciphertext& text, const LanguageModel& model, bool simple, std::span<const Crib> cribs,
                     const Key* fixed)
    : text_(text),
      model_(model),
      simple_(simple),
      letters_(model.gap() + (text.spacing == Spacing::enciphered ? 1 : 0)),
      known_{std::vector(text.symbols.size(), unsettled), std::vector(letters_, no_symbol)} {
  std::ranges::remove_copy(text.sequence, std::back_inserter(symbols_), Ciphertext::gap);
  const std::vector<int> places = fixed == nullptr ? std::vector<int>() : text.places_of(fixed->symbols);
  for (std::size_t i = 0; i < places.size(); ++i) {
    const int symbol = places[i];
    const std::vector<int> letter =
        fixed->letters[i] == " " && letters_ > model.gap()
            ? std::vector{model.gap()}
            : letters_of(fixed->letters[i], "the fixed letter", model, letters_ > model.gap());
    require(symbol >= 0, "the fixed symbol {} is not in the text", io::quoted(fixed->symbols[i]));
    require(letter.size() == 1, "the fixed letter {} is more than one", io::quoted(fixed->letters[i]));
    const std::string obstacle = settle(known_, symbol, letter[0]);
    require(obstacle.empty(), "the fixed letters contradict each other: {}", obstacle);
  }
  for (const bool anchored : {true, false}) {
    for (const Crib& crib : cribs) {
      if (crib.position.has_value() == anchored) add_crib(crib);
    }
  }
  Index tries = 1'000'000;
  require(place_floating(fallback_ = known_, 0, 0, {}, tries),
          "the cribs contradict each other wherever they were put; give one a position");
}

Index Knowledge::placements() const {
  Index most = 1;
  for (const Floating& crib : floating_) most = std::max(most, std::ssize(crib.positions));
  return most;
}

void Knowledge::start(std::span<std::uint8_t> key, std::span<std::uint8_t> locked, Index number,
                      const RandomStream& random, std::span<const std::uint8_t> near) const {
  Partial partial = known_;
  Index tries = 2000;
  if (!place_floating(partial, 0, number, near, tries)) partial = fallback_;
  for (std::size_t symbol = 0; symbol < partial.letters.size(); ++symbol)
    locked[symbol] = partial.letters[symbol] == unsettled ? 0 : 1;
  const auto is_free = [&](int letter) { return !simple_ || partial.owners[letter] == no_symbol; };
  for (int symbol = 0; symbol < std::ssize(partial.letters); ++symbol) {
    if (locked[symbol] == 0) {
      int letter = near.empty() ? static_cast<int>(random.below(symbol, letters_)) : near[symbol];
      while (!is_free(letter)) letter = (letter + 1) % letters_;
      settle(partial, symbol, letter);
    }
    key[symbol] = partial.letters[symbol];
  }
}

std::string Knowledge::name_of(int letter) const {
  return io::quoted(letter == model_.gap() ? " " : io::to_upper(model_.alphabet[letter]));
}

std::string Knowledge::settle(Partial& partial, int symbol, int letter) const {
  if (partial.letters[symbol] == letter) return {};
  if (partial.letters[symbol] != unsettled) {
    return fmt::format("the symbol {} would be both {} and {}", io::quoted(text_.symbols[symbol]),
                       name_of(partial.letters[symbol]), name_of(letter));
  }
  if (simple_ && partial.owners[letter] != no_symbol) {
    return fmt::format("the symbols {} and {} would both be {}, as only a homophonic cipher allows",
                       io::quoted(text_.symbols[partial.owners[letter]]), io::quoted(text_.symbols[symbol]),
                       name_of(letter));
  }
  partial.letters[symbol] = letter;
  partial.owners[letter] = symbol;
  return {};
}

std::string Knowledge::place(Partial& partial, std::span<const int> letters, Index position) const {
  for (const int letter : letters) {
    if (std::string obstacle = settle(partial, symbols_[position++], letter); !obstacle.empty()) return obstacle;
  }
  return {};
}

void Knowledge::add_crib(const Crib& crib) {
  Floating floating{letters_of_crib(crib, text_, model_, letters_ > model_.gap()), {}};
  const Index last = std::ssize(symbols_) - std::ssize(floating.letters);
  if (crib.position) {
    const std::string obstacle = place(known_, floating.letters, *crib.position);
    require(obstacle.empty(), "the crib {} contradicts itself or another at position {}, counted from 0: {}",
            io::quoted(crib.text), *crib.position, obstacle);
    return;
  }
  for (Index position = 0; position <= last; ++position) {
    if (Partial trial = known_; place(trial, floating.letters, position).empty())
      floating.positions.push_back(position);
  }
  require(!floating.positions.empty(),
          "the crib {} contradicts itself or another at every position: its pattern of repeated letters fits nowhere",
          io::quoted(crib.text));
  floating_.push_back(std::move(floating));
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as there are cribs.
bool Knowledge::place_floating(Partial& partial, std::size_t crib, Index number, std::span<const std::uint8_t> near,
                               Index& tries) const {
  if (crib == floating_.size()) return true;
  const Floating& own = floating_[crib];
  const Index count = std::ssize(own.positions);
  const auto agreement = [&](Index position) {
    return std::ranges::count_if(own.letters, [&](int letter) { return near[symbols_[position++]] == letter; });
  };
  const Index first =
      near.empty() ? number : std::ranges::max_element(own.positions, {}, agreement) - own.positions.begin();
  for (Index i = 0; i < count && tries-- > 0; ++i) {
    Partial trial = partial;
    const auto next = static_cast<Index>(RandomStream(crib, 0).bits(number) >> 2);
    if (place(trial, own.letters, own.positions[(first + i) % count]).empty() &&
        place_floating(trial, crib + 1, next, near, tries)) {
      partial = std::move(trial);
      return true;
    }
  }
  return false;
}

}  // namespace libgpu::cipher
