// How fast a GPU runs the split kernels.
#include <cmath>
#include <map>
#include <mutex>

#include "libgpu/gemm/cuda/kernels.hpp"
#include "libgpu/gemm/cuda/split/plan.hpp"
#include "libgpu/gemm/cuda/workspace.hpp"
#include "libgpu/gemm/weights.hpp"

namespace libgpu::gemm::split {
namespace {

constexpr Rates hopper_rates{
    .online = 2.35, .one_sided = 1.6, .prepared = 1.15, .plain = 5.44, .bytes_per_microsecond = 2.6e6};
constexpr Rates portable_rates{
    .online = 3.7, .one_sided = 0, .prepared = 2.35, .plain = 5.44, .bytes_per_microsecond = 2.6e6};

/// The least of three runs, in microseconds.
template <class Queue>
double time_of(cudaStream_t stream, const Queue& queue) {
  const cuda::Event start = cuda::make_event(cudaEventDefault);
  const cuda::Event end = cuda::make_event(cudaEventDefault);
  float least = INFINITY;
  for (int run = 0; run < 3; ++run) {
    // The first keeps the GPU busy while the timed one is launched.
    queue();
    cuda::record(start, stream);
    queue();
    cuda::record(end, stream);
    float milliseconds = 0;
    cuda::check(cudaEventSynchronize(end.get()), "timing a kernel");
    cuda::check(cudaEventElapsedTime(&milliseconds, start.get(), end.get()), "timing a kernel");
    least = std::min(least, milliseconds);
  }
  return least * 1e3;
}

double attribute_of(const cuda::Context& context, cudaDeviceAttr attribute) {
  int value = 0;
  cuda::check(cudaDeviceGetAttribute(&value, attribute, context.ordinal()), "reading a GPU's properties");
  return value;
}

/// Times two tiles for each multiprocessor. They all multiply the same matrix, and write the same C.
Rates measure(cuda::Context& context) {
  constexpr Index steps = 32;
  constexpr Index k = steps * step_depth;
  const Buffer<float> values(context.pool(), side * k, "timing the tensor cores");
  const Buffer<float> c(context.pool(), Index{side} * side, "timing the tensor cores");
  context.clear(values);
  const Weights weights(context, {values.data(), k}, side, k);
  const Product product{.m = side,
                        .n = side,
                        .k = k,
                        .batches = Index{2} * context.multiprocessors(),
                        .a = weights.operand(),
                        .b = weights.operand(),
                        .c = c.data(),
                        .ldc = side};
  constexpr double tuned_share = 0.93;  // Of cuBLAS's speed.
  const double plain =
      tuned_share * time_of(context.stream(), [&] { launch_tuned(product, context.stream()); }) / (2 * steps);
  // Coarse steps keep the noise of the timing from changing the choice, and so the rounding, between processes.
  const auto rounded = [](double rate) { return std::exp2(std::round(4 * std::log2(rate)) / 4); };
  const auto rate_of = [&](bool prepares) {
    return rounded(
        time_of(context.stream(),
                [&] { queue(context, product, {.prepares_a = prepares, .prepares_b = prepares, .cut = {}}); }) /
        (2 * steps));
  };
  // The clock is in kHz, the width in bits, and data moves on both edges.
  const double peak =
      attribute_of(context, cudaDevAttrMemoryClockRate) * attribute_of(context, cudaDevAttrGlobalMemoryBusWidth) / 4000;
  constexpr double usable = 0.8;
  return {rate_of(false), 0, rate_of(true), rounded(plain), usable * peak};
}

}  // namespace

Rates assumed_rates(const cuda::Context& context) { return context.hopper_kernels() ? hopper_rates : portable_rates; }

std::optional<Rates> rates_of(cuda::Context& context) {
  if (context.hopper_kernels()) return hopper_rates;
  if (!context.has_tensor_cores()) return std::nullopt;
  static std::mutex mutex;
  static std::map<int, Rates> by_gpu;
  const std::scoped_lock lock(mutex);
  if (!by_gpu.contains(context.ordinal()) &&
      (context.is_captured() || !fits([&] { by_gpu.emplace(context.ordinal(), measure(context)); })))
    return std::nullopt;
  return by_gpu.at(context.ordinal());
}

}  // namespace libgpu::gemm::split
