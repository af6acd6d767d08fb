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
        host_(session.context(), 3 * size * size, gpu::Memory::host),
        device_(session.context(), on_cuda_ ? 3 * size * size : 0) {
    std::mt19937_64 random(seed);
    std::generate_n(host_.span().data(), 2 * size * size,
                    [&] { return static_cast<float>(random() >> 40) * 0x1p-24F; });
    if (on_cuda_) session.context().copy(device_.span().first(2 * size * size), host_.span().first(2 * size * size));
  }

  [[nodiscard]] bool on_cuda() const { return on_cuda_; }

  /// The two forms that are about copying start and end on the host.
  [[nodiscard]] bool from_host(const gpu::gemm::Options& options) const {
    return !on_cuda_ || options.algorithm == Algorithm::sharedmem_multioutput_1stream ||
           options.algorithm == Algorithm::sharedmem_multioutput_multistream;
  }

  void queue(gpu::gemm::Options options) const {
    const gpu::Buffer<float>& memory = from_host(options) ? host_ : device_;
    options.beta = 1;
    gpu::gemm::multiply(session_.context(), {matrix(memory, 0), size_, size_}, {matrix(memory, 1), size_, size_},
                        {matrix(memory, 2), size_, size_}, options);
  }

  /// One product from a fresh C, which is left in result().
  void compute(const gpu::gemm::Options& options) const {
    std::ranges::fill(result(), 1.0F);
    if (from_host(options)) return queue(options);
    session_.context().copy(matrix(device_, 2), result());
    queue(options);
    session_.context().copy(result(), matrix(device_, 2));
  }

  /// cuBLAS on every entry, where it is there. Float64 on as many rows as a few seconds allow, which checks cuBLAS too.
  void make_references() {
    try {
      if (on_cuda_) {
        compute({.algorithm = Algorithm::cublas});
        cublas_.assign(result().begin(), result().end());
      }
    } catch (const gpu::Error&) {  // NOLINT(bugprone-empty-catch): float64 alone is then the reference.
    }
    const double affordable = cublas_.empty() ? 0x1p31 : 0x1p28;
    row_step_ = static_cast<std::int64_t>(std::pow(static_cast<double>(size_), 3) / affordable) | 1;
    const std::span<const float> b = matrix(host_, 1);
    for (std::int64_t row = size_ - 1; row >= 0; row -= row_step_) {
      std::vector<double>& sums = float64_.emplace_back(size_, 1.0);
      for (std::int64_t k = 0; k < size_; ++k) {
        const double a = matrix(host_, 0)[(row * size_) + k];
        for (std::int64_t column = 0; column < size_; ++column) sums[column] += a * b[(k * size_) + column];
      }
    }
  }

  [[nodiscard]] Comparison compare(double tolerance) const {
    Comparison comparison;
    comparison.tolerance = tolerance;
    const std::span<const float> found = result();
    for (std::int64_t at = 0; at < std::ssize(cublas_); ++at)
      comparison.add(at / size_, at % size_, found[at], cublas_[at], "cuBLAS");
    std::int64_t row = size_ - 1;
    for (const std::vector<double>& sums : float64_) {
      for (std::int64_t column = 0; column < size_; ++column) {
        comparison.add(row, column, found[(row * size_) + column], sums[column], "float64");
      }
      row -= row_step_;
    }
    return comparison;
  }

  [[nodiscard]] std::string references() const {
    return fmt::format("{}float64 on {} of {} rows", cublas_.empty() ? "" : "cuBLAS, and ", float64_.size(), size_);
  }

 private:
  /// A buffer holds A, B and C in that order.
  [[nodiscard]] std::span<float> matrix(const gpu::Buffer<float>& memory, int which) const {
    return memory.span().subspan(which * size_ * size_, size_ * size_);
  }
  [[nodiscard]] std::span<float> result() const { return matrix(host_, 2); }

  Session& session_;
  std::int64_t size_;
  bool on_cuda_;
  gpu::Buffer<float> host_;
  gpu::Buffer<float> device_;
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
    std::vector<gpu::gemm::Options> chosen{how.settings(all ? "0" : how.algorithm)};
    while (all && chosen.back().algorithm != Algorithm::automatic)
      chosen.push_back(how.settings(std::to_string(chosen.size())));

    Workload workload(session, size, rngseed >= 0 ? rngseed : session.flags().seed);
    if (validate) workload.make_references();
    Json results = Json::array();
    std::string failures;
    for (const gpu::gemm::Options& settings : chosen) {
      try {
        workload.compute(settings);
      } catch (const gpu::Error& error) {
        const bool unavailable =
            error.status() == gpu::Status::bad_argument || error.status() == gpu::Status::no_device;
        if (!all || !unavailable || settings.algorithm == Algorithm::automatic) throw;
        if (workload.on_cuda()) session.warn(error.what());
        continue;
      }
      results.push_back(measure(session, workload, settings, failures));
    }
    if (validate) session.detail("checked", "against " + workload.references());
    session.json() = {{"size", size}, {"reps", reps}, {"results", results}};
    if (failures.empty()) return;
    const bool written = static_cast<bool>(std::ofstream(failure_file) << failures << std::flush);
    throw std::runtime_error(
        fmt::format("the product failed validation; {} {}", written ? "see" : "could not write", failure_file));
  }

  Json measure(Session& session, const Workload& workload, const gpu::gemm::Options& settings,
               std::string& failures) const {
    const std::string_view name = name_of(settings.algorithm);
    const auto number = static_cast<int>(settings.algorithm);
    Json error;
    if (validate) {
      // Rounding errors in a sum of k terms grow as its root. TF32 adds that of the factors.
      const double usual = (0x1p-22 * (4 + std::sqrt(static_cast<double>(size)))) +
                           (settings.precision == gpu::Precision::tf32 ? 0x1p-9 : 0);
      const Comparison comparison = workload.compare(tolerance > 0 ? tolerance : usual);
      error = comparison.largest_error;
      if (comparison.mismatches > 0) {
        failures +=
            fmt::format("{} at size {}, alpha 1, beta 1, C all ones: {} comparisons differ by more than {:.2g}\n{}\n",
                        name, size, comparison.mismatches, comparison.tolerance, comparison.listing);
      }
    }
    const double seconds = session.timed([&] {
      for (std::int64_t rep = 0; rep < reps; ++rep) workload.queue(settings);
      session.context().synchronize();
    }) / static_cast<double>(reps);
    const double gflops = 2e-9 * std::pow(static_cast<double>(size), 3) / seconds;
    session.line("", fmt::format("{} {:<34} {:>10.1f} GFLOPS {:>10.4f} ms{}", number, name, gflops, seconds * 1e3,
                                 validate ? fmt::format("   error {:.1e}", error.get<double>()) : ""));
    return {{"algo", name}, {"number", number}, {"gflops", gflops}, {"seconds", seconds}, {"error", error}};
  }
};

}  // namespace

Command gemm_bench_command() {
  return make_command<Bench>("gemm", "bench", "Time and check the algorithms on square matrices",
                             "gpucli gemm bench --size 2048 --reps 10 --algo all");
}

}  // namespace gpucli
