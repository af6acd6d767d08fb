// The product on the CPU. OpenBLAS computes blocks of C on the context's OpenMP threads and keeps its own threads idle,
// so the two pools never fight and each context gets the threads that it asked for.
#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <mutex>
#include <string_view>
#include <thread>
#include <tuple>

#include "libgpu/core/blas_threads.hpp"
#include "libgpu/core/fail.hpp"
#include "libgpu/core/host_memory.hpp"
#include "libgpu/core/parallel.hpp"
#include "libgpu/core/shared_library.hpp"
#include "libgpu/gemm/cpu/block.hpp"

namespace libgpu::gemm {
namespace {

/// OpenBLAS takes 32-bit sizes.
constexpr Index largest_size = Index{1} << 30;

/// Loaded on first use: it is 36 MB, and starts its threads as it loads.
class OpenBlas {
 public:
  /// Returns null if OpenBLAS is missing, or if there is no address space for the buffers of `threads` more callers.
  /// Refuses a library that the user named and that cannot be used.
  static OpenBlas* get(int threads) {
    static std::atomic<Index> threads_to_start = std::thread::hardware_concurrency();
    if (!can_map_host_memory((threads_to_start + (Index{BlasThreads::holders() + 1} * threads)) *
                             BlasThreads::bytes_per_thread))
      return nullptr;
    static OpenBlas loaded;
    threads_to_start = 0;
    const std::string& problem = loaded.library_.problem();
    require(problem.empty() || named() == nullptr || std::string_view(named()) == "none",
            "GPU_OPENBLAS names {}, which cannot be used: {}", named() == nullptr ? "" : named(), problem);
    return problem.empty() ? &loaded : nullptr;
  }

  /// An OpenBLAS that is older than the processor runs kernels for narrower vectors, at half the speed of ours or less.
  [[nodiscard]] bool suits(SimdLevel level) const { return level <= widest_; }

  void lock() { threads_.lock(); }
  void unlock() { threads_.unlock(); }

  template <class T>
  void multiply(const ProductOf<T>& p, const Block& block) const {
    const auto [batch, row, rows, column, columns, first, depth] = block;
    constexpr int row_major = 101;
    constexpr int as_it_is = 111;
    constexpr int transposed = 112;
    // A leading dimension past the limit is never stepped over, because such a block has one stored line.
    const auto narrow = [](Index size) { return static_cast<int>(std::min(size, largest_size)); };
    std::get<Gemm<T>>(gemms_)(row_major, p.a.along_k ? as_it_is : transposed, p.b.along_k ? transposed : as_it_is,
                              narrow(rows), narrow(columns), narrow(depth), p.alpha, p.a.at(batch, row, first),
                              narrow(p.a.leading), p.b.at(batch, column, first), narrow(p.b.leading),
                              first == 0 ? p.beta : 1, p.c_at(batch, row, column), narrow(p.ldc));
  }

 private:
  template <class T>
  using Gemm = void (*)(int, int, int, int, int, int, T, const T*, int, const T*, int, T, T*, int);

  OpenBlas() {
    library_.find(std::get<Gemm<float>>(gemms_), "cblas_sgemm");
    library_.find(std::get<Gemm<double>>(gemms_), "cblas_dgemm");
    const char* (*core_name)() = nullptr;
    if (SharedLibrary optional = library_; named() == nullptr) optional.find(core_name, "openblas_get_corename");
    const std::string_view core = core_name == nullptr ? "" : core_name();
    if (core == "Haswell" || core == "Zen") widest_ = SimdLevel::avx2;
    if (core == "Prescott" || core == "Barcelona") widest_ = SimdLevel::baseline;
  }

  /// The library that the user chose, which is then always used; or null.
  static const char* named() {
    const char* name = std::getenv("GPU_OPENBLAS");
    return name != nullptr && *name != '\0' ? name : nullptr;
  }
  static SharedLibrary open() {
    const std::vector<std::string> usual{in_python_packages("scipy_openblas32/lib/libscipy_openblas.so"),
                                         "libopenblas.so.0", "libopenblas.so"};
    SharedLibrary library(named() != nullptr ? std::vector<std::string>{named()} : usual);
    if (library.has("scipy_cblas_sgemm")) library.use_prefix("scipy_");
    return library;
  }

  SharedLibrary library_ = open();
  std::tuple<Gemm<float>, Gemm<double>> gemms_{};
  SimdLevel widest_ = SimdLevel::avx512;
  BlasThreads& threads_ = BlasThreads::of(library_);
};

struct Blocks {
  Index rows;
  Index columns;
  Index depth;
};

/// Cuts C into one block for each thread. Blocks are as square as possible, since each packs its own rows of A and
/// columns of B.
template <class T>
Blocks choose_blocks(const ProductOf<T>& p, int threads) {
  constexpr double least_work = 1 << 20;  // Multiply-adds for which another thread pays.
  constexpr Index alignment = 16;
  constexpr Index packing_cost = 32;  // Packing a line costs as much as this many entries of C.
  const double work = static_cast<double>(p.m) * static_cast<double>(p.n) * static_cast<double>(p.k);
  const auto parts =
      static_cast<Index>(std::clamp(work / least_work, 1.0, static_cast<double>(ceil_div(threads, p.batches))));
  Blocks best{p.m, p.n, p.k};
  for (Index down = 1; down <= parts; ++down) {
    const Blocks blocks{std::min(p.m, round_up(ceil_div(p.m, down), alignment)),
                        std::min(p.n, round_up(ceil_div(p.n, parts / down), alignment)), p.k};
    const auto cost = [](const Blocks& b) {
      return static_cast<double>(b.rows + packing_cost) * static_cast<double>(b.columns + packing_cost);
    };
    if (cost(blocks) < cost(best)) best = blocks;
  }
  for (Index* size : {&best.rows, &best.columns, &best.depth}) *size = std::min(*size, largest_size);
  if (p.a.leading > largest_size) (p.a.along_k ? best.rows : best.depth) = 1;
  if (p.b.leading > largest_size) (p.b.along_k ? best.columns : best.depth) = 1;
  if (p.ldc > largest_size) best.rows = 1;
  return best;
}

/// GCC refuses a lambda that captures the types above in a template with external linkage.
template <class T>
void run_blocks(Context& context, const ProductOf<T>& product) {
  const int threads = std::min(context.threads(), BlasThreads::most_callers);
  OpenBlas* blas = OpenBlas::get(threads);
  if (blas != nullptr && !blas->suits(context.simd())) blas = nullptr;
  const auto single_threaded = blas == nullptr ? std::unique_lock<OpenBlas>() : std::unique_lock(*blas);
  const auto [rows, columns, depth] = choose_blocks(product, threads);
  const Index across = ceil_div(product.n, columns);
  const Index blocks = ceil_div(product.m, rows) * across;
  const Index small_blocks_per_task = std::max<Index>(1, (1 << 18) / rows / columns / depth);
  parallel_ranges(threads, product.batches * blocks, small_blocks_per_task, [&](Index begin, Index end) {
    for (Index block = begin; block < end; ++block) {
      const Index row = block % blocks / across * rows;
      const Index column = block % across * columns;
      for (Index first = 0; first < product.k; first += depth) {
        const Block part{block / blocks,
                         row,
                         std::min(rows, product.m - row),
                         column,
                         std::min(columns, product.n - column),
                         first,
                         std::min(depth, product.k - first)};
        blas == nullptr ? multiply_block(product, part, context.simd()) : blas->multiply(product, part);
      }
      apply_epilogue(product, {block / blocks, row, std::min(rows, product.m - row), column,
                               std::min(columns, product.n - column), 0, 0});
    }
  });
}

}  // namespace

template <class T>
void multiply_in_blocks(Context& context, const ProductOf<T>& product) {
  run_blocks(context, product);
}

template void multiply_in_blocks(Context&, const ProductOf<float>&);
template void multiply_in_blocks(Context&, const ProductOf<double>&);

}  // namespace libgpu::gemm
