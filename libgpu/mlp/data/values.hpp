// A column as a feature reads it: as numbers, or as points in time.
#pragma once

#include <memory>

#include "libgpu/mlp/data/dataset.hpp"

namespace libgpu::mlp {

/// How a training column was written. A model keeps it, because a few new rows may not show it.
struct Notation {
  std::string unit;  ///< A currency, or "%".
  Decimal decimal = Decimal::unknown;
  io::DateOrder date_order = io::DateOrder::unknown;
};

/// A number for each row, or NaN. It borrows the data.
class Values {
 public:
  Values() = default;
  /// The column's numbers as they stand.
  Values(const Dataset& data, Index column);
  explicit Values(std::vector<double> own);

  [[nodiscard]] double operator[](Index row) const {
    return narrow_ != nullptr ? narrow_[row * stride_] : wide_[row * stride_];
  }

  Notation notation;

 private:
  const float* narrow_ = nullptr;
  const double* wide_ = nullptr;
  Index stride_ = 1;
  std::shared_ptr<const std::vector<double>> own_;
};

// These two refuse a cell of another kind, and an ambiguous column. `trained` is null during training.

Values numbers_of(const Dataset& data, Index column, const Notation* trained);
/// Seconds since 1970.
Values times_of(const Dataset& data, Index column, const Notation* trained);

}  // namespace libgpu::mlp
