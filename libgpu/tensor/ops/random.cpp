// Tensors of random numbers. Each element depends on the seed and its position alone.
#include <cmath>

#include "libgpu/core/fail.hpp"
#include "libgpu/tensor/ops/ops.hpp"

namespace libgpu::tensor {
namespace {

template <class Draw>
Tensor draw(Engine& engine, const Dims& shape, const RandomStream& random, float first, float second) {
  Tensor out = Tensor::empty(engine, shape);
  if (out.size() > 0) engine.run(Task(Draw{{out.size()}, random, first, second, out.output()}));
  return out;
}

}  // namespace

Tensor random_uniform(Engine& engine, const Dims& shape, float low, float high, std::uint64_t seed) {
  require(low <= high && std::isfinite(high - low),
          "random_uniform: the range is {} to {}; it must be finite and rising", low, high);
  return draw<RandomUniform>(engine, shape, {seed, 0}, low, high);
}

Tensor random_normal(Engine& engine, const Dims& shape, float mean, float deviation, std::uint64_t seed) {
  require(std::isfinite(mean) && std::isfinite(deviation) && deviation >= 0,
          "random_normal: the mean is {} and the deviation {}; both must be finite, and the deviation not negative",
          mean, deviation);
  return draw<RandomNormal>(engine, shape, {seed, 1}, mean, deviation);
}

}  // namespace libgpu::tensor
