// A model as a file; docs/formats.md describes it.
#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <cmath>

#include "libgpu/cipher/kernels/letter_chains.hpp"
#include "libgpu/cipher/model/language_model.hpp"
#include "libgpu/core/fail.hpp"
#include "libgpu/core/host_memory.hpp"
#include "libgpu/io/letters.hpp"
#include "libgpu/io/limits.hpp"
#include "libgpu/io/output.hpp"

namespace libgpu::cipher {
namespace {

constexpr std::string_view signature = "libgpu n-grams\n";
constexpr std::uint64_t ngram_format_version = 2;
constexpr char end_of_word = '\xff';

/// Seven bits a byte, the lowest first.
void put_number(std::string& bytes, std::uint64_t number) {
  for (; number >= 128; number >>= 7) bytes += static_cast<char>(number | 128);
  bytes += static_cast<char>(number);
}

void put_text(std::string& bytes, const std::string& text) {
  put_number(bytes, text.size());
  bytes += text;
}

void put_grams(std::string& bytes, const std::vector<Gram>& grams) {
  put_number(bytes, grams.size());
  std::uint64_t next = 0;
  for (const Gram& gram : grams) put_number(bytes, gram.letters - std::exchange(next, gram.letters + 1));
  for (const Gram& gram : grams) put_number(bytes, gram.count - 1);
}

/// Front coding: a word is how many letters it shares with the one before, and the rest.
void put_words(std::string& bytes, const std::vector<Word>& words) {
  put_number(bytes, words.size());
  std::string shared;
  std::string rests;
  std::string_view before;
  for (const Word& word : words) {
    const auto same = std::ranges::mismatch(word.letters, before).in1 - word.letters.begin();
    put_number(shared, same);
    rests += word.letters.substr(same) + end_of_word;
    before = word.letters;
  }
  bytes += shared + rests;
  for (const Word& word : words) put_number(bytes, word.count - 1);
}

class ByteReader {
 public:
  ByteReader(const std::string& name, std::string_view bytes) : name_(name), bytes_(bytes) {}

  [[nodiscard]] std::string_view rest() const { return bytes_; }
  void expect(bool holds, const char* cause) const {
    if (!holds) fail(Status::bad_file, "{}: the model is damaged: {}", name_, cause);
  }

  std::uint64_t number(std::uint64_t most) {
    std::uint64_t value = 0;
    for (int shift = 0;; shift += 7) {
      expect(!bytes_.empty() && shift < 63, "it is cut short");
      const auto byte = static_cast<unsigned char>(bytes_[0]);
      bytes_.remove_prefix(1);
      value |= std::uint64_t{byte & 127U} << shift;
      if (byte < 128) break;
    }
    expect(value <= most, "a number is out of range");
    return value;
  }

  std::string text() {
    const std::uint64_t length = number(bytes_.size());
    const std::string_view whole = bytes_.substr(0, length);
    bytes_.remove_prefix(whole.size());
    expect(io::is_utf8(whole), "its text is not UTF-8");
    return std::string(whole);
  }

  std::vector<Gram> grams(std::uint64_t possible) {
    const std::uint64_t count = number(bytes_.size() / 2);
    require_host_memory(static_cast<double>(count) * sizeof(Gram), "reading " + name_);
    std::vector<Gram> all(count);
    std::uint64_t next = 0;
    for (Gram& gram : all) {
      gram.letters = next + number(possible);
      next = gram.letters + 1;
      expect(next <= possible, "an n-gram is out of range");
    }
    for (Gram& gram : all) gram.count = number(std::uint64_t{1} << 48) + 1;
    expect(count > 0, "it has no n-grams");
    return all;
  }

  std::vector<Word> words(int letters) {
    const std::uint64_t count = number(bytes_.size() / 4);
    require_host_memory(static_cast<double>(count) * 2 * sizeof(Word), "reading " + name_);
    std::vector<Word> all(count);
    for (Word& word : all) word.letters.resize(number(longest_word));
    std::string_view before;
    for (Word& word : all) {
      const std::size_t end = bytes_.find(end_of_word);
      expect(end <= longest_word - word.letters.size() && word.letters.size() <= before.size(), "a word is too long");
      const std::string_view rest = bytes_.substr(0, end);
      word.letters.assign(before.substr(0, word.letters.size())).append(rest);
      expect(before < word.letters && std::ranges::all_of(
                                          rest, [&](std::uint8_t each) { return each < letters; }),
             "a word is out of order, or outside the alphabet");
      bytes_.remove_prefix(end + 1);
      before = word.letters;
    }
    for (Word& word : all) word.count = number(std::uint64_t{1} << 48) + 1;
    return all;
  }

 private:
  const std::string& name_;
  std::string_view bytes_;
};

}  // namespace

std::unique_ptr<LanguageModel> parse_model(const std::string& name, std::string_view bytes) {
  if (!bytes.starts_with(signature))
    fail(Status::bad_file, "{}: this is no n-gram model; `gpucli cipher model` makes one from text", name);
  ByteReader outer(name, bytes.substr(signature.size()));
  const std::uint64_t version = outer.number(INT64_MAX);
  if (version < 1 || version > ngram_format_version) {
    fail(Status::bad_file, "{}: the model's format is version {}, and this libgpu reads versions 1 to {}", name,
         version, ngram_format_version);
  }
  constexpr Index most_compression = 1032;  // Of deflate.
  uLongf size =
      outer.number(std::min(most_compression * std::ssize(bytes), io::limits::unpacked_bytes(std::ssize(bytes))));
  require_host_memory(static_cast<double>(size), "reading " + name);
  std::string body(size, 0);
  const int result = uncompress(reinterpret_cast<Bytef*>(body.data()), &size,
                                reinterpret_cast<const Bytef*>(outer.rest().data()), outer.rest().size());
  outer.expect(result == Z_OK && size == body.size(), "it is cut short, or its checksum is wrong");

  ByteReader reader(name, body);
  auto model = std::make_unique<LanguageModel>();
  model->order = static_cast<int>(reader.number(highest_order));
  model->alphabet.resize(reader.number(most_letters));
  for (std::string& letter : model->alphabet) letter = reader.text();
  reader.expect(model->order >= 2 && model->gap() >= 2 &&
                    std::ranges::adjacent_find(model->alphabet, std::greater_equal()) == model->alphabet.end(),
                "its order or alphabet is not valid");
  model->credit = reader.text();
  const auto possible = static_cast<std::uint64_t>(std::llround(std::pow(model->gap() + 1, model->order)));
  model->spaced = reader.grams(possible);
  model->joined = reader.grams(possible);
  if (version >= 2) model->words = reader.words(model->gap());
  return model;
}

void write_model(const std::string& path, const LanguageModel& model) {
  std::string body;
  put_number(body, model.order);
  put_number(body, model.alphabet.size());
  for (const std::string& letter : model.alphabet) put_text(body, letter);
  put_text(body, model.credit);
  put_grams(body, model.spaced);
  put_grams(body, model.joined);
  put_words(body, model.words);

  uLongf size = compressBound(body.size());
  std::string packed(size, 0);
  if (compress2(reinterpret_cast<Bytef*>(packed.data()), &size, reinterpret_cast<const Bytef*>(body.data()),
                body.size(), Z_BEST_COMPRESSION) != Z_OK)
    throw std::bad_alloc();
  std::string head(signature);
  put_number(head, ngram_format_version);
  put_number(head, body.size());
  io::Output output(path);
  output.write(head);
  output.write({packed.data(), size});
  output.commit();
}

}  // namespace libgpu::cipher
