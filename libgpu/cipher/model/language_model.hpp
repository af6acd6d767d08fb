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

#include "libgpu/core/arithmetic.hpp"
#include "libgpu/io/text.hpp"

namespace libgpu::cipher {

/// A number whose digits are letters, with the gap between words as the last letter.
struct Gram {
  std::uint64_t letters;
  std::uint64_t count;
};

struct TableForm {
  int order;  ///< At most.
  bool with_gaps;
  bool rotated;

  auto operator<=>(const TableForm&) const = default;
};

/// The cost of every letter after every context.
struct CostTable {
  int order = 0;  ///< Lower than the model's where that would not fit.
  int radix = 0;
  Index size = 0;
  /// The table; and if rotated, behind it one for each earlier place of an n-gram, with that place as the last axis.
  std::vector<std::uint8_t> costs;
  /// The nats for each letter of the corpus that the table saves over the letters' frequencies alone.
  double gain = 0;

  auto tied() { return std::tie(order, radix, size, costs, gain); }
};

class LanguageModel {
 public:
  int order = 0;
  std::vector<std::string> alphabet;  ///< In lower case, by code point.
  std::vector<Gram> spaced;           ///< Of the text with its gaps, in rising order,
  std::vector<Gram> joined;           ///< and without them.
  std::string credit;

  [[nodiscard]] int gap() const { return static_cast<int>(alphabet.size()); }
  [[nodiscard]] Index letters_seen() const;
  /// Made on first use, and kept. Thread-safe.
  [[nodiscard]] std::shared_ptr<const CostTable> table(const TableForm& form, int threads) const;

 private:
  mutable std::mutex mutex_;
  mutable std::map<TableForm, std::shared_ptr<const CostTable>> tables_;
};

std::unique_ptr<LanguageModel> count_grams(std::span<const io::Text> texts, Index order, std::string credit);

// model_file.cpp
std::unique_ptr<LanguageModel> parse_model(const std::string& name, std::string_view bytes);
void write_model(const std::string& path, const LanguageModel& model);

// english.cpp
std::unique_ptr<LanguageModel> english_model();

// cost_table.cpp
/// In nats, of the distribution that is in proportion to `counts`.
double entropy_of(std::span<const double> counts);
CostTable make_cost_table(const LanguageModel& model, const TableForm& form, int threads);

}  // namespace libgpu::cipher
