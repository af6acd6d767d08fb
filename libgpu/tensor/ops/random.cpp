// Tensors of random numbers, and dropout.
#include <cmath>

#include "libgpu/core/fail.hpp"
#include "libgpu/tensor/ops/ops.hpp"

namespace libgpu::tensor {
namespace {

/// The count of replays of the recording in progress, or an empty handle if there is none.
Tensor replay_count(Engine& engine) {
  if (!engine.tape) return {};
  Tape& tape = *engine.tape;
  if (!tape.replays) {
    const auto once = without_recording(engine);
    tape.replays = filled(engine, {}, 0, Type::int64).storage().memory;
  }
  return {std::make_shared<Storage>(Storage{.engine = engine.shared_from_this(), .memory = tape.replays}), Layout{},
          Type::int64};
}

template <class Draw>
Tensor draw(Engine& engine, const Dims& shape, std::uint64_t seed, Draws::Kind kind, float first, float second) {
  Tensor out = Tensor::empty(engine, shape);
  if (out.size() == 0) return out;
  engine.run(Task(Draw{{.count = out.size(), .work = 4},
                       {seed, kind, source_of<Index>(replay_count(engine))},
                       first,
                       second,
                       out.output()}));
  return out;
}

}  // namespace

Tensor random_uniform(Engine& engine, const Dims& shape, float low, float high, std::uint64_t seed) {
  require(low <= high && std::isfinite(high - low),
          "random_uniform: the range is {} to {}; it must be finite and rising", low, high);
  return draw<RandomUniform>(engine, shape, seed, Draws::Kind::uniform, low, high);
}

Tensor random_normal(Engine& engine, const Dims& shape, float mean, float deviation, std::uint64_t seed) {
  require(std::isfinite(mean) && std::isfinite(deviation) && deviation >= 0,
          "random_normal: the mean is {} and the deviation {}; both must be finite, and the deviation not negative",
          mean, deviation);
  return draw<RandomNormal>(engine, shape, seed, Draws::Kind::normal, mean, deviation);
}

Tensor dropout(const Tensor& a, float probability, std::uint64_t seed) {
  require(probability >= 0 && probability <= 1, "dropout: the probability is {}; it must be from 0 to 1", probability);
  const auto thinned = [=, replays = replay_count(a.engine())](const Tensor& values, int /*input*/ = 0,
                                                               std::span<const Tensor> /*saved*/ = {}) {
    const Tensor from = packed(values);
    Tensor out = Tensor::empty(from.engine(), from.shape());
    if (out.size() == 0) return out;
    const Draws draws{seed, Draws::Kind::dropout, source_of<Index>(replays)};
    from.engine().run(Task(Dropout{
        {out.size()}, draws, probability, probability < 1 ? 1 / (1 - probability) : 0, from.input(), out.output()}));
    return out;
  };
  return track(thinned(as_float("dropout", a)), "dropout", {a}, {}, thinned);
}

}  // namespace libgpu::tensor
