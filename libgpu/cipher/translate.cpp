#include "libgpu/cipher/translate.hpp"

#include <algorithm>

#include "libgpu/cipher/device.hpp"
#include "libgpu/core/fail.hpp"

namespace libgpu::cipher {
namespace {

void check_sets(int letters, std::span<const LetterSet> sets, Index first, const char* name) {
  const auto bad =
      std::ranges::find_if(sets, [&](LetterSet set) { return letters < largest_alphabet && set >> letters != 0; });
  require(bad == sets.end(), "{}[{}] has a letter beyond the {} of the alphabet", name, first + (bad - sets.begin()),
          letters);
}

}  // namespace

int checked_letters(Index letters) {
  require(letters >= 1 && letters <= largest_alphabet, "letters is {}; it must be from 1 to {}", letters,
          largest_alphabet);
  return static_cast<int>(letters);
}

void translate(Context& context, int letters, std::span<const LetterSet> words, std::span<const LetterSet> mappings,
               LetterSet* results) {
  if (words.empty() || mappings.empty()) return;
  constexpr Index each = sizeof(LetterSet);
  const Index word_count = std::ssize(words);
  const Index mapping_count = std::ssize(mappings) / letters;
  const std::unique_ptr<Device> device = open_device(context);
  const bool results_in_reach = device->reaches(results, "results");
  const bool mappings_in_reach = device->reaches(mappings.data(), "mappings");

  // Arrays that the device cannot read directly are copied in tiles: whole rows of the result, or else parts of one.
  const Index room =
      context.pool().limit() > 0 ? (context.pool().limit() - context.pool().usage().in_use) / (4 * each) : INT64_MAX;
  const Index tile = std::clamp<Index>(room, largest_alphabet, Index{1} << 23);
  const Index tile_words = std::min(word_count, tile);
  const Index tile_mappings = results_in_reach && mappings_in_reach
                                  ? mapping_count
                                  : std::min(mapping_count, tile / std::max<Index>(tile_words, letters));
  const Buffer<LetterSet> sets(context.pool(), tile_words, "the words");
  const Buffer<LetterSet> rows(context.pool(), mappings_in_reach ? 0 : tile_mappings * letters, "the mappings");
  const Buffer<LetterSet> made(context.pool(), results_in_reach ? 0 : tile_mappings * tile_words, "the translations");

  std::vector<LetterSet> checked;
  for (Index word = 0; word < word_count; word += tile_words) {
    checked.resize(std::min(tile_words, word_count - word));
    context.copy(checked.data(), &words[word], std::ssize(checked) * each);
    check_sets(letters, checked, word, "words");
  }
  for (Index word = 0; word < word_count; word += tile_words) {
    const Index width = std::min(tile_words, word_count - word);
    context.copy(sets.data(), &words[word], width * each);
    for (Index mapping = 0; mapping < mapping_count; mapping += tile_mappings) {
      const Index count = std::min(tile_mappings, mapping_count - mapping);
      LetterSet* out = results + (mapping * word_count) + word;
      if (!mappings_in_reach) device->upload(rows.data(), &mappings[mapping * letters], count * letters * each);
      device->run(Translate{count, width, letters, sets.data(),
                            mappings_in_reach ? &mappings[mapping * letters] : rows.data(),
                            results_in_reach ? out : made.data(), results_in_reach ? word_count : width});
      if (!results_in_reach) device->download(out, made.data(), count * width * each);
    }
  }
}

void pack(int letters, std::span<const std::uint8_t> matrix, LetterSet* sets) {
  const auto bad = std::ranges::find_if(matrix, [](std::uint8_t entry) { return entry > 1; });
  require(bad == matrix.end(), "row {} of the matrix holds a value that is not 0 or 1",
          (bad - matrix.begin()) / letters);
  for (; !matrix.empty(); matrix = matrix.subspan(letters)) {
    LetterSet set = 0;
    for (int letter = 0; letter < letters; ++letter) set |= LetterSet{matrix[letter]} << letter;
    *sets++ = set;
  }
}

void unpack(int letters, std::span<const LetterSet> sets, std::uint8_t* matrix) {
  check_sets(letters, sets, 0, "sets");
  for (const LetterSet set : sets) {
    for (int letter = 0; letter < letters; ++letter) *matrix++ = (set >> letter) & 1U;
  }
}

}  // namespace libgpu::cipher
