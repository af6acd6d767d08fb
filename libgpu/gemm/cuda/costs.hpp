// How long a product would take in each way. The constants are microseconds, fitted to timings of 650 shapes on an
// H100. They are mostly the times of one multiprocessor, which differ little between GPUs.
#pragma once

#include <cmath>

#include "libgpu/gemm/cuda/kernels.hpp"

namespace libgpu::gemm {

/// The microseconds that a multiprocessor takes for 128 by 128 by 64 terms, and the speed of memory.
struct Rates {
  double online;     ///< With both operands split as they are loaded.
  double one_sided;  ///< With one of them split beforehand; 0 if there is no such kernel.
  double prepared;   ///< With both split beforehand.
  double plain;      ///< In plain float32, as cuBLAS multiplies.
  double bytes_per_microsecond;
};

inline double real(Index count) { return static_cast<double>(count); }

inline double operand_bytes(const Product& p, const Operand& operand, Index lines) {
  return sizeof(float) * real(operand.is_shared() ? 1 : p.batches) * real(lines) * real(p.k);
}

/// A smooth maximum, since two limits that are about equal hinder each other.
inline double overlapped(double a, double b) { return std::sqrt(std::sqrt((a * a * a * a) + (b * b * b * b))); }

/// To read and write each matrix once.
double memory_microseconds(const Product& product, const Rates& rates);

/// On the hopeful side, since cuBLAS's times vary severalfold between similar shapes.
double cublas_microseconds(const Product& product, const Rates& rates, Index processors);
/// How long a slow host takes to hand a product to cuBLAS, whose long sums take two launches.
double cublas_call_microseconds(const Product& product);
double tuned_microseconds(const Product& product, const Rates& rates, Index processors);
/// Infinite for a product that the kernel does not take.
double shallow_microseconds(const Product& product, const Rates& rates, Index processors);

struct SmallPlan {
  Slices slices;
  double microseconds;  ///< Infinite for a product that the kernel does not take.
};
SmallPlan plan_small(const Product& product, const Rates& rates, Index processors);
/// Its slices have only a count.
SmallPlan plan_unstaged(const Product& product, const Rates& rates, Index processors);

}  // namespace libgpu::gemm
