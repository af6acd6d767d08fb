// Three large matrices on a GPU, and the timing of libgpu's and cuBLAS's products of them.
#pragma once

#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <functional>
#include <memory>
#include <random>
#include <source_location>
#include <stdexcept>
#include <vector>

#include "gpu/gpu.h"

namespace gemm_bench {

using Index = std::int64_t;
using Work = std::function<void()>;

inline void check(int status, std::source_location where = std::source_location::current()) {
  if (status != 0)
    throw std::runtime_error(fmt::format("status {} at line {}. {}", status, where.line(), gpu_last_error()));
}

/// The median seconds of each, from bursts that take turns, so that all meet the same clocks and heat.
inline std::vector<double> race(const std::vector<Work>& runners, double burst_seconds = 0.01) {
  const auto burst = [](const Work& run, int count) {
    check(cudaDeviceSynchronize());
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < count; ++i) run();
    check(cudaDeviceSynchronize());
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / count;
  };
  constexpr int rounds = 7;
  std::vector<std::vector<double>> times(runners.size());
  std::vector<int> counts;
  for (const Work& run : runners) {
    run();
    counts.push_back(static_cast<int>(std::clamp(burst_seconds / burst(run, 2), 2.0, 1000.0)));
  }
  for (int round = 0; round < rounds; ++round) {
    for (std::size_t i = 0; i < runners.size(); ++i) times[i].push_back(burst(runners[i], counts[i]));
  }
  std::vector<double> medians;
  for (std::vector<double>& each : times) {
    std::ranges::sort(each);
    medians.push_back(each[rounds / 2]);
  }
  return medians;
}

struct Shape {
  Index m, n, k, batches = 1;
  bool transpose_a = false;

  [[nodiscard]] std::string name() const {
    return fmt::format("{}{} × {} × {}{}", batches > 1 ? fmt::format("{} of ", batches) : "", m, n, k,
                       transpose_a ? ", A transposed" : "");
  }
};

class Rig {
 public:
  Rig() {
    gpu_context_options options;
    check(gpu_context_options_init(&options, sizeof options));
    options.device = "cuda";
    check(gpu_context_create(&options, &context_));
    gpu_context_info info;
    check(gpu_context_get_info(context_, &info, sizeof info));
    check(cublasCreate(&blas_));
    check(cublasSetStream(blas_, static_cast<cudaStream_t>(info.stream)));
    for (float*& matrix : device_) matrix = allocate<float>(GPU_MEMORY_DEVICE, capacity);
  }

 protected:
  using Random = std::mt19937_64;
  using Source = std::function<float(Random&, int matrix, Index at)>;
  using Matrices = std::array<float*, 3>;
  static constexpr Index capacity = Index{1} << 27;
  static constexpr Index period = Index{4096} * 4096;

  static float normal(Random& random, int /*matrix*/, Index /*at*/) {
    return std::normal_distribution<float>()(random);
  }

  template <class T>
  T* allocate(gpu_memory_kind kind, Index count) {
    gpu_buffer* buffer = nullptr;
    check(gpu_buffer_create(context_, kind, count * Index{sizeof(T)}, &buffer));
    buffers_.emplace_back(buffer, gpu_buffer_destroy);
    return static_cast<T*>(gpu_buffer_data(buffer));
  }

  template <class T>
  void copy(T* to, const T* from, Index count) {
    check(gpu_memory_copy(context_, to, from, count * Index{sizeof(T)}));
  }

  /// Draws `period` values for each matrix, which repeats them.
  void fill(const Source& source) {
    constexpr Index run = 1 << 16;
    for (int matrix = 0; matrix < 3; ++matrix) {
      std::vector<float>& values = host_[matrix];
      values.resize(period);
#pragma omp parallel for
      for (Index first = 0; first < period; first += run) {
        Random random(first + matrix);
        for (Index at = first; at < first + run; ++at) values[at] = source(random, matrix, at);
      }
      copy(device_[matrix], values.data(), period);
      for (Index done = period; done < capacity; done *= 2) copy(device_[matrix] + done, device_[matrix], done);
    }
  }

  [[nodiscard]] double workspace(const Work& run) const {
    gpu_context_info info;
    check(gpu_context_trim(context_));
    run();
    check(gpu_context_get_info(context_, &info, sizeof info));
    return static_cast<double>(info.memory_peak - info.memory_in_use);
  }

  [[nodiscard]] Work ours(const Shape& shape, gpu_gemm_algorithm algorithm = GPU_GEMM_ALGORITHM_AUTO) const {
    return ours(shape, algorithm, device_, 0);
  }

  [[nodiscard]] Work ours(const Shape& s, gpu_gemm_algorithm algorithm, const Matrices& on, float beta) const {
    gpu_gemm_options options;
    check(gpu_gemm_options_init(&options, sizeof options));
    options.algorithm = algorithm;
    return [=, this] {
      check(gpu_sgemm_strided_batched(context_, GPU_LAYOUT_ROW_MAJOR,
                                      s.transpose_a ? GPU_TRANSPOSE_YES : GPU_TRANSPOSE_NO, GPU_TRANSPOSE_NO, s.m, s.n,
                                      s.k, 1, on[0], s.transpose_a ? s.m : s.k, s.m * s.k, on[1], s.n, s.k * s.n, beta,
                                      on[2], s.n, s.m * s.n, s.batches, &options));
    };
  }

  [[nodiscard]] Work cublas(const Shape& s) const {
    return [=, this] {
      const float one = 1;
      const float zero = 0;
      const cublasOperation_t op = s.transpose_a ? CUBLAS_OP_T : CUBLAS_OP_N;
      const Index lda = s.transpose_a ? s.m : s.k;
      check(s.batches == 1
                ? cublasSgemm(blas_, CUBLAS_OP_N, op, s.n, s.m, s.k, &one, device_[1], s.n, device_[0], lda, &zero,
                              device_[2], s.n)
                : cublasSgemmStridedBatched(blas_, CUBLAS_OP_N, op, s.n, s.m, s.k, &one, device_[1], s.n, s.k * s.n,
                                            device_[0], lda, s.m * s.k, &zero, device_[2], s.n, s.m * s.n, s.batches));
    };
  }

  gpu_context* context_ = nullptr;
  cublasHandle_t blas_ = nullptr;
  std::vector<std::unique_ptr<gpu_buffer, void (*)(gpu_buffer*)>> buffers_;
  std::array<std::vector<float>, 3> host_;
  Matrices device_{};
};

}  // namespace gemm_bench
