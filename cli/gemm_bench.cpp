// gpucli gemm bench
#include <algorithm>
#include <cmath>
#include <fstream>
#include <random>

#include "gemm.hpp"

namespace gpucli {
namespace {

constexpr const char* failure_file = "gemmValidationFailure.txt";

/// The entries that differ most from their references.
struct Comparison {
  void add(std::int64_t row, std::int64_t column, float found, double expected, const char* reference) {
    const double error = std::isfinite(found) ? std::abs(found - expected) / std::abs(expected) : HUGE_VAL;
    largest_error = std::max(largest_error, error);
    constexpr std::int64_t most_listed = 1000;
    if (error > tolerance && mismatches++ < most_listed) {
      listing += fmt::format("[{}, {}] is {}, and {} gives {}\n", row, column, found, reference, expected);
    }
  }

  double tolerance = 0;
  double largest_error = 0;
  std::int64_t mismatches = 0;
  std::string listing;
};

/// C = A B + C for square matrices, with A and B uniform in [0, 1) and C all ones, so no entry cancels.
class Workload {
 public:
  Workload(Session& session, std::int64_t size, std::uint64_t seed)
      : session_(session),
        size_(size),
        on_cuda_(session.context_info().backend == GPU_BACKEND_CUDA),
        host_(session, GPU_MEMORY_HOST, 3 * size * size),
        device_(session, GPU_MEMORY_DEVICE, on_cuda_ ? 3 * size * size : 0) {
    std::mt19937_64 random(seed);
    std::generate_n(host_.data, 2 * size * size, [&] { return static_cast<float>(random() >> 40) * 0x1p-24F; });
    if (on_cuda_) copy(device_.data, host_.data, 2);
  }

  [[nodiscard]] bool on_cuda() const { return on_cuda_; }

  /// The two forms that are about copying start and end on the host.
  [[nodiscard]] bool from_host(const gpu_gemm_options& options) const {
    return !on_cuda_ || options.algorithm == GPU_GEMM_ALGORITHM_SHAREDMEM_MULTIOUTPUT_1STREAM ||
           options.algorithm == GPU_GEMM_ALGORITHM_SHAREDMEM_MULTIOUTPUT_MULTISTREAM;
  }

  [[nodiscard]] gpu_status queue(const gpu_gemm_options& options) const {
    float* a = (from_host(options) ? host_ : device_).data;
    return gpu_sgemm(session_.context().get(), GPU_LAYOUT_ROW_MAJOR, GPU_TRANSPOSE_NO, GPU_TRANSPOSE_NO, size_, size_,
                     size_, 1, a, size_, a + (size_ * size_), size_, 1, a + (2 * size_ * size_), size_, &options);
  }

  /// One product from a fresh C, which is left in result().
  [[nodiscard]] gpu_status compute(const gpu_gemm_options& options) const {
    std::fill_n(result(), size_ * size_, 1.0F);
    if (from_host(options)) return queue(options);
    float* c = device_.data + (2 * size_ * size_);
    copy(c, result(), 1);
    const gpu_status status = queue(options);
    if (status == GPU_OK) copy(result(), c, 1);
    return status;
  }

  /// cuBLAS on every entry, where it is there. Float64 on as many rows as a few seconds allow, which checks cuBLAS too.
  void make_references() {
    auto options = filled<gpu_gemm_options>(gpu_gemm_options_init);
    options.algorithm = GPU_GEMM_ALGORITHM_CUBLAS;
    if (on_cuda_ && compute(options) == GPU_OK) cublas_.assign(result(), result() + (size_ * size_));
    const double affordable = cublas_.empty() ? 0x1p31 : 0x1p28;
    row_step_ = static_cast<std::int64_t>(std::pow(static_cast<double>(size_), 3) / affordable) | 1;
    const float* b = host_.data + (size_ * size_);
    for (std::int64_t row = size_ - 1; row >= 0; row -= row_step_) {
      std::vector<double>& sums = float64_.emplace_back(size_, 1.0);
      for (std::int64_t k = 0; k < size_; ++k) {
        const double a = host_.data[(row * size_) + k];
        for (std::int64_t column = 0; column < size_; ++column) sums[column] += a * b[(k * size_) + column];
      }
    }
  }

  [[nodiscard]] Comparison compare(double tolerance) const {
    Comparison comparison;
    comparison.tolerance = tolerance;
    for (std::int64_t at = 0; at < std::ssize(cublas_); ++at)
      comparison.add(at / size_, at % size_, result()[at], cublas_[at], "cuBLAS");
    std::int64_t row = size_ - 1;
    for (const std::vector<double>& sums : float64_) {
      for (std::int64_t column = 0; column < size_; ++column) {
        comparison.add(row, column, result()[(row * size_) + column], sums[column], "float64");
      }
      row -= row_step_;
    }
    return comparison;
  }

  [[nodiscard]] std::string references() const {
    return fmt::format("{}float64 on {} of {} rows", cublas_.empty() ? "" : "cuBLAS, and ", float64_.size(), size_);
  }

 private:
  [[nodiscard]] float* result() const { return host_.data + (2 * size_ * size_); }
  void copy(float* to, const float* from, std::int64_t matrices) const {
    check(gpu_memory_copy(session_.context().get(), to, from, matrices * size_ * size_ * std::int64_t{sizeof(float)}));
  }

  Session& session_;
  std::int64_t size_;
  bool on_cuda_;
  Memory host_;
  Memory device_;
  std::vector<float> cublas_;
  std::vector<std::vector<double>> float64_;
  std::int64_t row_step_ = 1;
};

struct Bench {
  std::int64_t size = 128;
  std::int64_t reps = 1;
  bool validate = true;
  std::int64_t rngseed = -1;
  double tolerance = 0;
  GemmFlags how;

  std::vector<Option> options() {
    std::vector<Option> all{{"--size", &size, "Rows and columns of the matrices (default: 128)", Range::positive},
                            {"--reps", &reps, "Timed products, after one to warm up (default: 1)", Range::positive},
                            {"--validate", &validate, "Check the result (the default); --validate=false does not"},
                            {"--rngseed", &rngseed, "The same as --seed", Range::not_negative},
                            {"--tolerance", &tolerance,
                             "The largest relative error allowed (default: grows with the size)", Range::positive}};
    how.add_options(
        all,
        "0 cublas, 1 basic, 2 gmem_coalesced, 3 sharedmem, 4 sharedmem_multioutput, 5 its _1stream form, 6 its "
        "_multistream form, 7 tuned, 8 split, 9 auto (the default), or all");
    return all;
  }

  void operator()(Session& session) const {
    if (size > (1 << 24)) throw UsageError("--size is more than any memory holds");
    const bool all = how.algorithm == "all";
    std::vector<gpu_gemm_options> chosen{how.settings(all ? "0" : how.algorithm)};
    while (all && chosen.back().algorithm != GPU_GEMM_ALGORITHM_AUTO)
      chosen.push_back(how.settings(std::to_string(chosen.size())));

    Workload workload(session, size, rngseed >= 0 ? rngseed : session.flags().seed);
    if (validate) workload.make_references();
    Json results = Json::array();
    std::string failures;
    for (const gpu_gemm_options& settings : chosen) {
      const gpu_status status = workload.compute(settings);
      const bool unavailable = status == GPU_ERROR_BAD_ARGUMENT || status == GPU_ERROR_NO_DEVICE;
      if (all && unavailable && settings.algorithm != GPU_GEMM_ALGORITHM_AUTO) {
        if (workload.on_cuda()) session.warn(gpu_last_error());
        continue;
      }
      check(status);
      results.push_back(measure(session, workload, settings, failures));
    }
    if (validate) session.detail("checked", "against " + workload.references());
    session.json() = {{"size", size}, {"reps", reps}, {"results", results}};
    if (failures.empty()) return;
    const bool written = static_cast<bool>(std::ofstream(failure_file) << failures << std::flush);
    throw std::runtime_error(
        fmt::format("the product failed validation; {} {}", written ? "see" : "could not write", failure_file));
  }

  Json measure(Session& session, const Workload& workload, const gpu_gemm_options& settings,
               std::string& failures) const {
    const char* name = gpu_gemm_algorithm_name(settings.algorithm);
    Json error;
    if (validate) {
      // Rounding errors in a sum of k terms grow as its root. TF32 adds that of the factors.
      const double usual = (0x1p-22 * (4 + std::sqrt(static_cast<double>(size)))) +
                           (settings.precision == GPU_PRECISION_TF32 ? 0x1p-9 : 0);
      const Comparison comparison = workload.compare(tolerance > 0 ? tolerance : usual);
      error = comparison.largest_error;
      if (comparison.mismatches > 0) {
        failures +=
            fmt::format("{} at size {}, alpha 1, beta 1, C all ones: {} comparisons differ by more than {:.2g}\n{}\n",
                        name, size, comparison.mismatches, comparison.tolerance, comparison.listing);
      }
    }
    const double seconds = session.timed([&] {
      for (std::int64_t rep = 0; rep < reps; ++rep) check(workload.queue(settings));
      check(gpu_context_synchronize(session.context().get()));
    }) / static_cast<double>(reps);
    const double gflops = 2e-9 * std::pow(static_cast<double>(size), 3) / seconds;
    session.line("", fmt::format("{} {:<34} {:>10.1f} GFLOPS {:>10.4f} ms{}", settings.algorithm, name, gflops,
                                 seconds * 1e3, validate ? fmt::format("   error {:.1e}", error.get<double>()) : ""));
    return {{"algo", name}, {"number", settings.algorithm}, {"gflops", gflops}, {"seconds", seconds}, {"error", error}};
  }
};

}  // namespace

Command gemm_bench_command() {
  return make_command<Bench>("gemm", "bench", "Time and check the algorithms on square matrices",
                             "gpucli gemm bench --size 2048 --reps 10 --algo all");
}

}  // namespace gpucli
