// Reads a file of keys.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "libgpu/cipher/match/match.hpp"
#include "libgpu/io/array.hpp"
#include "libgpu/io/array_file.hpp"
#include "libgpu/io/letters.hpp"
#include "libgpu/io/records.hpp"

namespace libgpu::cipher {
namespace {

StoredBatch batch_in_array(io::Input input, Index symbols, Index letters) {
  const std::string name = input.name;
  const io::Array<float> array = io::read_array<float>(std::move(input));
  const bool matrices = array.shape.size() == 3;
  if (array.values.empty() || array.shape.size() < 2 || array.shape[1] != symbols || array.shape.size() > 3 ||
      (matrices && array.shape[2] != letters)) {
    fail(Status::bad_file, "{0}: its shape is {1}; keys are [count, {2}], or as matrices [count, {2}, {3}]", name,
         io::format_shape(array.shape), symbols, letters);
  }
  const Index width = matrices ? letters : 1;
  const Index limit = matrices ? 2 : letters;
  StoredBatch batch;
  batch.matrices.resize(matrices ? array.shape[0] * symbols : 0);
  for (Index at = 0; at < std::ssize(array.values); ++at) {
    const float value = array.values[at];
    if (!(value >= 0 && value < static_cast<float>(limit) && value == std::trunc(value))) {
      fail(Status::bad_file, "{}: key {} holds {}, which is no whole number from 0 to {}", name, at / width / symbols,
           value, limit - 1);
    }
    if (matrices) batch.matrices[at / width] |= static_cast<LetterSet>(value) << (at % width);
    if (!matrices) batch.letters.push_back(static_cast<std::uint8_t>(value));
  }
  return batch;
}

/// In lower case, if the alphabet lacks it as it is.
auto find_letter(const std::vector<std::string>& alphabet, std::string_view letter) {
  const auto found = std::ranges::find(alphabet, letter);
  return found != alphabet.end() ? found : std::ranges::find(alphabet, io::to_lower(letter));
}

/// One key, as a search writes it.
StoredBatch batch_in_json(const io::Text& text, const WordList& words, const WordList& lexicon) {
  const Key key = parse_key(text);
  StoredBatch batch;
  for (const std::string& symbol : words.alphabet) {
    const auto place = std::ranges::find(key.symbols, symbol);
    const auto found = place == key.symbols.end()
                           ? lexicon.alphabet.end()
                           : find_letter(lexicon.alphabet, key.letters[place - key.symbols.begin()]);
    if (found == lexicon.alphabet.end())
      fail(Status::bad_file, "{}: it gives {} no letter of the lexicon", text.name, io::quoted(symbol));
    batch.letters.push_back(found - lexicon.alphabet.begin());
  }
  return batch;
}

StoredBatch batch_in_text(const io::Text& text, const WordList& words, const WordList& lexicon) {
  if (text.content.find('{') == text.content.find_first_not_of(" \t\n") && !text.content.empty())
    return batch_in_json(text, words, lexicon);
  StoredBatch batch;
  Index number = 0;
  const std::string content = io::composed(text.content);
  for (const std::string_view line : io::lines_of(content)) {
    ++number;
    if (line.starts_with("# ")) continue;
    const std::size_t before = batch.letters.size();
    for (const std::string_view letter : io::graphemes_of(line)) {
      const auto found = find_letter(lexicon.alphabet, letter);
      if (found != lexicon.alphabet.end()) {
        batch.letters.push_back(found - lexicon.alphabet.begin());
      } else if (io::category_of(letter) != io::Category::space && letter != "," && letter != ";" && letter != "\"") {
        fail(Status::bad_file, "{}:{}: {} is no letter of the lexicon", text.name, number, io::quoted(letter));
      }
    }
    if (const std::size_t count = batch.letters.size() - before; count != 0 && count != words.alphabet.size()) {
      fail(Status::bad_file, "{}:{}: this key has {} letters, but needs one for each of the {} symbols {}", text.name,
           number, count, words.alphabet.size(), fmt::join(words.alphabet, ""));
    }
  }
  if (batch.letters.empty()) fail(Status::bad_file, "{}: there is no key in it", text.name);
  return batch;
}

}  // namespace

StoredBatch read_key_batch(const std::string& path, const WordList& words, const WordList& lexicon) {
  io::Input input = io::read_input(path);
  if (io::is_binary_array(input))
    return batch_in_array(std::move(input), std::ssize(words.alphabet), std::ssize(lexicon.alphabet));
  return batch_in_text(io::decode_text(std::move(input)), words, lexicon);
}

}  // namespace libgpu::cipher
