// Times a large product and a solve through the C++ wrappers, beside the bare C calls. Usage: overhead_bench [DEVICE]
#include <algorithm>
#include <chrono>
#include <cstdio>

#include "gpu/gpu.hpp"

namespace {

/// They take turns, so that both meet the same clocks.
template <class Wrapped, class Bare>
void compare(const char* name, const gpu::Context& context, const Wrapped& wrapped, const Bare& bare) {
  constexpr int repeats = 45;
  std::vector<double> seconds[2];
  for (int turn = 0; turn < 2 * repeats; ++turn) {
    const int side = (turn + (turn / 2)) % 2;
    const auto start = std::chrono::steady_clock::now();
    side == 0 ? wrapped() : bare();
    context.synchronize();
    seconds[side].push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  for (std::vector<double>& each : seconds) std::ranges::sort(each);
  std::printf("%s %g\n%s_bare %g\n", name, seconds[0][repeats / 2], name, seconds[1][repeats / 2]);
}

void time_gemm(const gpu::Context& context, gpu::Index n) {
  std::vector<float> values(n * n);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<float>(1 + (i % 1021)) / 1021;
  const gpu::Buffer<float> a(context, n * n);
  const gpu::Buffer<float> c(context, n * n);
  context.copy(a.span(), values);
  compare(
      "gemm", context, [&] { gpu::gemm::multiply(context, {a.span(), n, n}, {a.span(), n, n}, {c.span(), n, n}); },
      [&] {
        gpu::check(gpu_sgemm(context.get(), GPU_LAYOUT_ROW_MAJOR, GPU_TRANSPOSE_NO, GPU_TRANSPOSE_NO, n, n, n, 1,
                             a.span().data(), n, a.span().data(), n, 0, c.span().data(), n, nullptr));
      });
}

void time_solve(const gpu::Context& context, gpu::Index steps) {
  const auto problem = gpu::ising::Problem::generate("complete", 2000);
  gpu_ising_options options;
  gpu::check(gpu_ising_options_init(&options, sizeof options));
  options.steps = steps;
  compare(
      "solve", context, [&] { (void)solve(context, problem, {.steps = steps}); },
      [&] {
        gpu_ising_result* result = nullptr;
        gpu::check(gpu_ising_solve(context.get(), problem.get(), &options, &result));
        gpu_ising_result_destroy(result);
      });
}

}  // namespace

int main(int argc, char** argv) try {
  const gpu::Context context({.device = argc > 1 ? argv[1] : "auto"});
  const bool on_cpu = context.info().backend == GPU_BACKEND_CPU;
  time_gemm(context, on_cpu ? 2048 : 12'288);
  time_solve(context, on_cpu ? 200 : 10'000);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
