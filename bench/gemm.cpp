// libgpu's products beside cuBLAS's, as the tab-separated rows of gemm.py. Usage: gemm_bench [square] [error] [shapes]
// [drawn] [host]
#include <cublasXt.h>
#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <functional>
#include <map>
#include <memory>
#include <random>
#include <source_location>
#include <stdexcept>
#include <vector>

#include "gpu/gpu.h"

namespace {

using Index = std::int64_t;
using Work = std::function<void()>;

void check(int status, std::source_location where = std::source_location::current()) {
  if (status != 0)
    throw std::runtime_error(fmt::format("status {} at line {}. {}", status, where.line(), gpu_last_error()));
}

void row(const std::string& name, const char* unit, double ours, double peer, const std::string& note) {
  fmt::print("{}\t{}\t{}\t{}\t{}\n", name, unit, ours, peer, note);
  std::fflush(stdout);
}

/// The median seconds of each, from bursts of about 10 ms that take turns, so that all meet the same clocks and heat.
std::vector<double> race(const std::vector<Work>& runners) {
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
    counts.push_back(static_cast<int>(std::clamp(0.01 / burst(run, 2), 2.0, 1000.0)));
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

class Bench {
 public:
  Bench() {
    gpu_context_options options;
    check(gpu_context_options_init(&options, sizeof options));
    options.device = "cuda";
    check(gpu_context_create(&options, &context_));
    gpu_context_info info;
    check(gpu_context_get_info(context_, &info, sizeof info));
    check(cublasCreate(&blas_));
    check(cublasSetStream(blas_, static_cast<cudaStream_t>(info.stream)));
    for (int i = 0; i < 3; ++i) {
      host_[i] = allocate<float>(GPU_MEMORY_HOST, capacity);
      device_[i] = allocate<float>(GPU_MEMORY_DEVICE, capacity);
    }
  }

  void square() {
    fill(capacity, normal);
    for (const Index n : {512, 1024, 2048, 4096, 8192}) {
      const Shape shape{n, n, n};
      const auto seconds = race({ours(shape), ours(shape, GPU_GEMM_ALGORITHM_TUNED), cublas(shape)});
      const auto rates = [&](int which) {
        const double flop = 2e-12 * std::pow(static_cast<double>(n), 3);
        return fmt::format("{:.1f} and {:.1f} TFLOP/s", flop / seconds[which], flop / seconds[2]);
      };
      row(fmt::format("Default, n = {}", n), "ms", seconds[0] * 1e3, seconds[2] * 1e3,
          fmt::format("{}; workspace {:.2f} of A and B", rates(0),
                      workspace(ours(shape)) / static_cast<double>(8 * n * n)));
      if (n == 4096) row("Plain float32 kernel, n = 4096", "ms", seconds[1] * 1e3, seconds[2] * 1e3, rates(1));
    }
  }

  void error() {
    const auto decades = [](Index line) {
      return static_cast<float>(std::pow(10.0, static_cast<double>((line * 7 % 25) - 12)));
    };
    const std::vector<std::pair<const char*, Source>> inputs{
        {"uniform(0, 1)", [](Random& random, int, Index) { return std::uniform_real_distribution<float>()(random); }},
        {"normal", normal},
        {"rows of A and columns of B scaled by 1e-12 to 1e12",
         [&](Random& random, int matrix, Index at) {
           return normal(random, 0, 0) * decades(matrix == 0 ? at / 4096 : at % 4096);
         }},
        {"each value scaled by 1e-6 to 1e6", [](Random& random, int, Index) {
           return normal(random, 0, 0) * std::pow(10.0F, std::uniform_real_distribution<float>(-6, 6)(random));
         }}};
    const Shape shape{4096, 4096, 4096};
    const Index count = shape.m * shape.n;
    auto* wide = allocate<double>(GPU_MEMORY_DEVICE, 3 * count);
    for (const auto& [name, source] : inputs) {
      fill(count, source);
      for (int i = 0; i < 2; ++i)
        copy(wide + (i * count), std::vector<double>(host_[i], host_[i] + count).data(), count);
      const double one = 1;
      const double zero = 0;
      check(cublasDgemm(blas_, CUBLAS_OP_N, CUBLAS_OP_N, shape.n, shape.m, shape.k, &one, wide + count, shape.n, wide,
                        shape.k, &zero, wide + (2 * count), shape.n));
      std::vector<double> exact(count);
      copy(exact.data(), wide + (2 * count), count);
      const auto error_of = [&](const Work& run) {
        run();
        copy(host_[2], device_[2], count);
        double errors = 0;
        double values = 0;
        for (Index at = 0; at < count; ++at) {
          errors += (host_[2][at] - exact[at]) * (host_[2][at] - exact[at]);
          values += exact[at] * exact[at];
        }
        return std::sqrt(errors / values);
      };
      const auto seconds = race({ours(shape), cublas(shape)});
      row(fmt::format("Error, n = 4096, {}", name), "relative", error_of(ours(shape)), error_of(cublas(shape)),
          fmt::format("{:.2f} times as fast", seconds[1] / seconds[0]));
    }
  }

  void shapes() {
    fill(capacity, normal);
    const std::vector<Shape> mixed{{8, 8, 8},
                                   {64, 64, 64},
                                   {127, 129, 131},
                                   {256, 256, 256},
                                   {384, 384, 384},
                                   {600, 600, 600},
                                   {16, 300, 1400},
                                   {1000, 1000, 16},
                                   {800, 800, 32},
                                   {1500, 701, 8},
                                   {1700, 1700, 30},
                                   {600, 500, 60},
                                   {64, 64, 2048},
                                   {64, 1024, 1500},
                                   {1, 2000, 1000},
                                   {700, 500, 400},
                                   {200, 200, 4000},
                                   {1100, 1000, 64},
                                   {5000, 3, 700},
                                   {777, 777, 777},
                                   {1000, 1000, 1000},
                                   {1537, 1535, 1539},
                                   {3001, 2999, 3003},
                                   {1, 4096, 4096},
                                   {4096, 1, 4096},
                                   {32, 1024, 784},
                                   {8192, 64, 8192},
                                   {8192, 128, 4096},
                                   {4096, 4096, 32},
                                   {4096, 4096, 256},
                                   {128, 128, 65536},
                                   {784, 1024, 1024, 1, true},
                                   {16, 16, 16, 10000},
                                   {64, 64, 64, 1000},
                                   {256, 256, 256, 100},
                                   {512, 512, 512, 64},
                                   {1024, 1024, 1024, 16}};
    for (const Shape& shape : mixed) {
      const auto seconds = race({ours(shape), cublas(shape)});
      row(shape.name(), "µs", seconds[0] * 1e6, seconds[1] * 1e6, "");
    }
  }

  /// Shapes that nobody picked: each side is drawn from 4 to 4,096, evenly in its logarithm.
  void drawn() {
    fill(capacity, normal);
    constexpr int count = 150;
    Random random(1);
    const auto side = [&] { return std::lround(std::exp2(std::uniform_real_distribution(2.0, 12.0)(random))); };
    std::map<double, std::pair<Shape, std::vector<double>>> by_ratio;
    std::array<double, 2> logarithms{};
    for (int i = 0; i < count; ++i) {
      const Shape shape{side(), side(), side()};
      const auto seconds = race({ours(shape), cublas(shape)});
      by_ratio[seconds[1] / seconds[0]] = {shape, seconds};
      for (const int which : {0, 1}) logarithms[which] += std::log(seconds[which] * 1e6) / count;
    }
    row(fmt::format("Geometric mean of {} random shapes", count), "µs", std::exp(logarithms[0]),
        std::exp(logarithms[1]),
        fmt::format("{} are under 0.95", std::distance(by_ratio.begin(), by_ratio.lower_bound(0.95))));
    const auto& [shape, seconds] = by_ratio.begin()->second;
    row("The worst random shape, " + shape.name(), "µs", seconds[0] * 1e6, seconds[1] * 1e6, "");
  }

  void host() {
    fill(capacity, normal);
    cublasXtHandle_t xt = nullptr;
    int gpu = 0;
    check(cublasXtCreate(&xt));
    check(cublasXtDeviceSelect(xt, 1, &gpu));
    constexpr Index n = 8192;
    const float one = 1;
    std::array<std::vector<float>, 3> copies;
    for (int i = 0; i < 3; ++i) copies[i].assign(host_[i], host_[i] + capacity);
    for (const bool pinned : {true, false}) {
      const Matrices matrices = pinned ? host_ : Matrices{copies[0].data(), copies[1].data(), copies[2].data()};
      std::vector<Work> runners{ours({n, n, n}, GPU_GEMM_ALGORITHM_AUTO, matrices, 1)};
      for (const int tile : {1024, 2048, 4096}) {
        if (!pinned && tile != 4096) continue;
        runners.emplace_back([&, tile] {
          check(cublasXtSetBlockDim(xt, tile));
          check(cublasXtSgemm(xt, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, matrices[1], n, matrices[0], n, &one,
                              matrices[2], n));
        });
      }
      const auto seconds = race(runners);
      row(fmt::format("{} host to host, n = 8192, beta 1", pinned ? "Pinned" : "Pageable"), "ms", seconds[0] * 1e3,
          *std::min_element(seconds.begin() + 1, seconds.end()) * 1e3,
          pinned ? "cuBLASXt at its best tile" : "cuBLASXt, tile 4096");
    }
    check(cublasXtDestroy(xt));
  }

 private:
  using Random = std::mt19937_64;
  using Source = std::function<float(Random&, int matrix, Index at)>;
  using Matrices = std::array<float*, 3>;
  static constexpr Index capacity = Index{8192} * 8192;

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

  void fill(Index count, const Source& source) {
    constexpr Index run = 1 << 16;
    for (int matrix = 0; matrix < 3; ++matrix) {
#pragma omp parallel for
      for (Index first = 0; first < count; first += run) {
        Random random(first + matrix);
        for (Index at = first; at < first + run; ++at) host_[matrix][at] = source(random, matrix, at);
      }
      copy(device_[matrix], host_[matrix], count);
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
  Matrices host_{};
  Matrices device_{};
};

}  // namespace

int main(int argc, char** argv) {
  try {
    const std::map<std::string, void (Bench::*)()> parts{{"square", &Bench::square},
                                                         {"error", &Bench::error},
                                                         {"shapes", &Bench::shapes},
                                                         {"drawn", &Bench::drawn},
                                                         {"host", &Bench::host}};
    std::vector<std::string> names(argv + 1, argv + argc);
    if (names.empty()) names = {"square", "error", "shapes", "drawn", "host"};
    Bench bench;
    for (const std::string& name : names) {
      if (!parts.contains(name)) throw std::runtime_error("the parts are square, error, shapes, drawn and host");
      (bench.*parts.at(name))();
    }
  } catch (const std::exception& error) {
    std::fprintf(stderr, "gemm_bench: %s\n", error.what());
    return 1;
  }
}
