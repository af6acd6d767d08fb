// COIN-OR's simplex solver Clp, through its C interface. It is loaded on first use.
#pragma once

#include <string>

#include "libgpu/core/blas_threads.hpp"

namespace libgpu::optimize {

class Clp {
 public:
  /// Null if it is missing. GPU_CLP names its file, or is "none".
  static const Clp* get();
  /// Clp factorises dense blocks with LAPACK, which is often OpenBLAS. Hold this while it iterates.
  [[nodiscard]] BlasThreads& blas_threads() const { return blas_threads_; }

  void* (*create)() = nullptr;
  void (*destroy)(void*) = nullptr;
  void (*load)(void*, int columns, int rows, const int* starts, const int* indices, const double* weights,
               const double* lower, const double* upper, const double* costs, const double* row_lower,
               const double* row_upper) = nullptr;
  void (*add_rows)(void*, int count, const double* lower, const double* upper, const int* starts, const int* indices,
                   const double* weights) = nullptr;
  void (*delete_rows)(void*, int count, const int* which) = nullptr;
  void (*set_lower)(void*, const double*) = nullptr;
  void (*set_upper)(void*, const double*) = nullptr;
  void (*set_log_level)(void*, int) = nullptr;
  void (*set_scaling)(void*, int) = nullptr;
  void (*set_perturbation)(void*, int) = nullptr;
  void (*set_primal_tolerance)(void*, double) = nullptr;
  void (*set_most_iterations)(void*, int) = nullptr;
  int (*dual_simplex)(void*, int from_values) = nullptr;
  int (*iterations)(void*) = nullptr;
  int (*status)(void*) = nullptr;
  unsigned char* (*basis)(void*) = nullptr;
  void (*set_basis)(void*, const unsigned char*) = nullptr;
  void (*set_dual_bound)(void*, double) = nullptr;
  double* (*infeasibility_ray)(void*) = nullptr;
  void (*free_ray)(void*, double*) = nullptr;
  double (*objective)(void*) = nullptr;
  double* (*values)(void*) = nullptr;
  double* (*duals)(void*) = nullptr;

 private:
  explicit Clp(const std::vector<std::string>& names);

  SharedLibrary library_;
  BlasThreads& blas_threads_ = BlasThreads::of(library_);
};

}  // namespace libgpu::optimize
