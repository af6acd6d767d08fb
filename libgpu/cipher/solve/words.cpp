#include "libgpu/cipher/solve/words.hpp"

#include <unordered_map>

#include "libgpu/cipher/model/word_breaks.hpp"
#include "libgpu/io/letters.hpp"

namespace libgpu::cipher {

std::string with_word_breaks(std::string_view plaintext, const LanguageModel& model, bool fillers, int threads) {
  std::vector<std::string_view> signs = io::graphemes_of(plaintext);
  std::erase_if(signs, [](std::string_view sign) { return io::category_of(sign) == io::Category::space; });
  std::unordered_map<std::string_view, int> known;
  std::vector<std::uint8_t> all;
  std::vector<std::size_t> places;
  for (std::size_t place = 0; place < signs.size(); ++place) {
    const auto [entry, is_new] = known.try_emplace(signs[place], model.gap());
    if (is_new)
      io::for_each_letter(signs[place], [&](char32_t letter) { entry->second = model.spelling_of(letter)[0]; });
    if (entry->second == model.gap()) continue;
    all.push_back(entry->second);
    places.push_back(place);
  }
  std::vector<std::uint8_t> letters;
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (fillers && i % 2 == 1 && all[i] == 'x' - 'a' && (i + 1 == all.size() || all[i - 1] == all[i + 1])) continue;
    places[letters.size()] = places[i];
    letters.push_back(all[i]);
  }
  const std::vector<bool> starts = break_words(model, letters, threads).starts;
  std::string words;
  std::size_t next = 0;
  for (std::size_t place = 0; place < signs.size(); ++place) {
    if (next < letters.size() && places[next] == place) {
      if (next > 0 && starts[next]) words += ' ';
      ++next;
    }
    words += signs[place];
  }
  return words;
}

}  // namespace libgpu::cipher
