// How often each run of letters occurs in a language.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "libgpu/cipher/options.g.hpp"
#include "libgpu/core/arithmetic.hpp"
#include "libgpu/io/text.hpp"

namespace libgpu::cipher {

/// The values are those of gpu_cipher_language.
enum class Language : std::uint8_t { automatic, english, german, french, spanish, italian, latin };

/// A number whose digits are letters, with the gap between words as the last letter.
struct Gram {
  std::uint64_t letters;
  std::uint64_t count;
};

/// A longer run of letters is not kept as a word.
constexpr std::size_t longest_word = 32;

struct Word {
  std::string letters;  ///< A byte for each, which is its place in the alphabet.
  std::uint64_t count;
};

struct TableForm {
  int order;  ///< At most.
  bool with_gaps;
  bool rotated;
  /// Of a text in which some letters are replaced at random. A key that is partly right then earns more for it.
  bool noisy = false;

  auto operator<=>(const TableForm&) const = default;
};

/// The cost of every letter after every context.
struct CostTable {
  int order = 0;  ///< Lower than the model's where that would not fit.
  int radix = 0;
  Index size = 0;
  /// The table; and if rotated, behind it one for each other set of an n-gram's places. There a row has the costs of
  /// each letter in all those places at once.
  std::vector<std::uint8_t> costs;
  /// The nats for each letter of the corpus that the table saves over the letters' frequencies alone.
  double gain = 0;
  std::vector<std::uint8_t> letter_costs = {};  ///< By the letters' frequencies. Only a noisy table has them.

  /// Of the table for a set of places, whose lowest bit is the last. The other places' letters count its rows.
  [[nodiscard]] Index first_row(unsigned places) const;

  auto tied() { return std::tie(order, radix, size, costs, gain, letter_costs); }
};

class LanguageModel {
 public:
  int order = 0;
  std::vector<std::string> alphabet;  ///< In lower case, by code point.
  std::vector<Gram> spaced;           ///< Of the text with its gaps, in rising order,
  std::vector<Gram> joined;           ///< and without them.
  std::vector<Word> words;            ///< In rising order. A file of the first version has none.
  std::string credit;
  Language language = Language::automatic;  ///< Of a built-in model.

  [[nodiscard]] int gap() const { return static_cast<int>(alphabet.size()); }
  [[nodiscard]] Index letters_seen() const;
  /// The places of the letters that `letter` counts as: itself if the alphabet has it, or else its folded form, or else
  /// the gap.
  [[nodiscard]] std::vector<std::uint8_t> spelling_of(char32_t letter) const;
  /// Made on first use, and kept. Thread-safe.
  [[nodiscard]] std::shared_ptr<const CostTable> table(const TableForm& form, int threads) const;
  /// Lets go of the tables of 5-grams, which a search that uses them keeps alive.
  void forget_large_tables() const;

 private:
  mutable std::recursive_mutex mutex_;
  mutable std::map<TableForm, std::shared_ptr<const CostTable>> tables_;
};

/// gpu_cipher_model_options documents these.
struct ModelOptions {
  Index order = cipher_model_options::default_order;
  std::string credit = {};
  std::string alphabet = {};
};

std::unique_ptr<LanguageModel> count_grams(std::span<const io::Text> texts, const ModelOptions& options);

// model_file.cpp
std::unique_ptr<LanguageModel> parse_model(const std::string& name, std::string_view bytes);
void write_model(const std::string& path, const LanguageModel& model);

// cost_table.cpp
/// In nats, of the distribution that is in proportion to `counts`.
double entropy_of(std::span<const double> counts);
CostTable make_cost_table(const LanguageModel& model, const TableForm& form, int threads);
CostTable make_noisy_table(const LanguageModel& model, const TableForm& form, int threads);

}  // namespace libgpu::cipher
