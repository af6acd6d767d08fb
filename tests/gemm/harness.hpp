// Runs a product from any kind of memory and holds it to a float64 one.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "libgpu/gemm/gemm.hpp"

namespace libgpu::gemm {

enum class Place : std::uint8_t { device, pinned, pageable };

/// A matrix by its logical indices.
using Entries = std::function<float(Index batch, Index row, Index column)>;

Entries uniform_entries(std::uint64_t seed, float low = -1, float high = 1);
Entries normal_entries(std::uint64_t seed);
Entries constant(float value);
/// The same entries, but for one of each matrix.
Entries with(const Entries& entries, Index row, Index column, float value);
Entries scaled(const Entries& entries, const std::function<double(Index, Index)>& factor);

struct Trial {
  Index m = 1;
  Index n = 1;
  Index k = 1;
  Index batches = 1;
  float alpha = 1;
  float beta = 0;
  bool column_major = false;
  bool transpose_a = false;
  bool transpose_b = false;
  bool share_b = false;
  Index padding = 0;  ///< Added to leading dimensions and strides.
  Index offset = 0;   ///< Floats by which every pointer is off its alignment.
  std::array<Place, 3> places{};
  Entries a = uniform_entries(1);
  Entries b = uniform_entries(2);
  Entries c = uniform_entries(3);
  Entries bias = nullptr;  ///< Its row 0, in the same kind of memory as C.
  Activation activation = Activation::none;
  bool as_weights = false;  ///< B is given as Weights, and so shared.
  using Method = std::function<void(Context&, const Call&, const Options&)>;
  Method method = multiply<float>;  ///< What makes the product.

  [[nodiscard]] std::string describe() const;

  /// C in row-major order. Fails the test if anything but the entries of C has changed.
  [[nodiscard]] std::vector<float> run(Context& context, const Options& options) const;

  /// Each entry is within float32's usual error of the exact one, or is the same infinity, or is NaN where that is.
  void expect_right(Context& context, const Options& options) const;
  /// The same for each of several methods, with the inputs and the reference made once.
  void expect_right_by_each(Context& context, const std::vector<Method>& methods, const Options& options = {}) const;
  /// The norm of the error over that of the result.
  [[nodiscard]] double relative_error(Context& context, const Options& options) const;
};

}  // namespace libgpu::gemm
