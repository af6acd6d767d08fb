// A renumbering of a problem's variables. A search draws its random numbers by variable, so the same labelled problem
// gives the same answer only if it is searched in an order that follows from the labels.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "libgpu/ising/problem.hpp"

namespace libgpu::ising {

class VariableOrder {
 public:
  VariableOrder() = default;
  /// Variable order[i] becomes number i. `order` must be a permutation.
  explicit VariableOrder(std::span<const Index> order);
  /// Names that are text come first, whatever the encoding of their accents, and whole numbers follow by value.
  static VariableOrder by_name(std::span<const std::string> names);

  [[nodiscard]] bool is_identity() const { return places_.empty(); }
  /// The new number of a variable.
  [[nodiscard]] Index place_of(Index variable) const { return is_identity() ? variable : places_[variable]; }

  [[nodiscard]] Problem apply(const Problem& problem) const;
  [[nodiscard]] Assignment apply(const Assignment& values) const;
  [[nodiscard]] Assignment undo(const Assignment& values) const;

 private:
  std::vector<Index> places_;
};

}  // namespace libgpu::ising
