// The matching of cells to the names that a model knows.
#pragma once

#include <unordered_map>

#include "libgpu/io/numbers.hpp"
#include "libgpu/io/text.hpp"
#include "libgpu/mlp/data/dataset.hpp"

namespace libgpu::mlp {

/// Finds cells among a model's classes or levels. A cell that no name spells exactly may match the one name that
/// differs only in case and the like, or that is the same number.
class Lookup {
 public:
  explicit Lookup(const std::vector<std::string>& names) : names_(names) {
    for (std::int32_t i = 0; i < std::ssize(names); ++i) {
      known_.emplace(names[i], i);
      folded_.emplace(io::fold(names[i]), i);
      if (const auto value = value_of(names[i]))
        spelling_matters_ = !by_value_.emplace(*value, i).second || spelling_matters_;
    }
  }

  /// A place among the names, or no_label or unknown_class.
  std::int32_t find(const Column& column, Index row) {
    const auto [entry, is_new] = known_.try_emplace(column.key(row), unknown_class);
    if (is_new) entry->second = find_similar(entry->first, column.numbers[row]);
    return entry->second;
  }

 private:
  static bool is_digits(const std::string& text) { return text.find_first_not_of("0123456789") == std::string::npos; }

  static std::optional<double> value_of(const std::string& text) {
    const std::string word = io::fold(text);
    if (word == "true" || word == "false") return word == "true" ? 1 : 0;
    auto value = io::parse_number(text);
    if (!value) value = io::parse_number(text, ',');
    return value && std::isfinite(*value) && !is_zero_padded(text) ? value : std::nullopt;
  }

  [[nodiscard]] std::int32_t find_similar(const std::string& key, double number) const {
    if (const std::string folded = io::fold(key); folded_.count(folded) == 1) return folded_.find(folded)->second;
    if (marks_a_gap(key)) return no_label;
    const std::optional<double> value = value_of(key);
    if (!value || spelling_matters_) return unknown_class;
    const auto same = by_value_.find(std::isnan(number) ? *value : number);
    // Two strings of digits that differ are two codes, also where float64 cannot tell them apart.
    return same == by_value_.end() || (is_digits(key) && is_digits(names_[same->second])) ? unknown_class
                                                                                          : same->second;
  }

  const std::vector<std::string>& names_;
  std::unordered_map<std::string, std::int32_t> known_{{"", no_label}};
  std::unordered_multimap<std::string, std::int32_t> folded_;
  std::unordered_map<double, std::int32_t> by_value_;
  bool spelling_matters_ = false;  ///< Two names are the same number, as 2.1 and 2.10 are.
};

}  // namespace libgpu::mlp
