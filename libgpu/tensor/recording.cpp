#include "libgpu/tensor/recording.hpp"

#include <algorithm>

#include "libgpu/core/fail.hpp"
#include "libgpu/tensor/absorption.hpp"
#include "libgpu/tensor/autograd.hpp"
#include "libgpu/tensor/fusion.hpp"

namespace libgpu::tensor {
namespace {

/// The engine stops recording even if this fails.
std::unique_ptr<Tape> finished_tape(Engine& engine) {
  require(engine.tape != nullptr, "this context is not recording");
  try {
    pin_cleared_gradients(engine);
  } catch (...) {
    engine.tape.reset();
    throw;
  }
  return std::move(engine.tape);
}

}  // namespace

void begin_recording(Engine& engine) {
  require(!engine.tape, "this context is already recording");
  engine.flush();
  engine.tape = std::make_unique<Tape>();
}

Recording::Recording(Engine& engine) : engine_(engine.shared_from_this()), tape_(finished_tape(engine)) {
  std::erase_if(tape_->written, [](const auto& storage) { return storage.expired(); });
  const auto has_gradient = [](const std::weak_ptr<Node>& leaf) {
    return !leaf.expired() && leaf.lock()->has_gradient;
  };
  require(std::ranges::none_of(tape_->skipped, has_gradient),
          "the recorded optimizer step came before a parameter's first gradient, so no replay would update it; record "
          "backward first");
  for (auto& [leaf, had_gradient] : tape_->leaves) had_gradient = has_gradient(leaf);
  if (engine.has(Routine::absorption)) absorb_maps(*tape_);
  if (engine.has(Routine::chain)) tape_->calls = fused_calls(*tape_);
  if (tape_->replays)
    tape_->calls.emplace(tape_->calls.begin(), Task(CountReplay{{1}, static_cast<Index*>(tape_->replays.get())}));
  engine.flush();
  repeat_ = engine.kernels().compile([&calls = tape_->calls, &kernels = engine.kernels()] {
    for (const KernelCall& call : calls) std::visit([&](const auto& each) { kernels.run(each); }, call);
  });
}

void Recording::replay() {
  require(!engine_->tape, "a recording cannot be replayed while its context is recording");
  for (const auto& written : tape_->written) {
    if (const auto storage = written.lock()) storage->note_write();
  }
  for (const auto& [leaf, has_gradient] : tape_->leaves) {
    if (const auto node = leaf.lock()) node->has_gradient = has_gradient;
  }
  engine_->flush();
  repeat_();
  if (engine_->context()->backend() == Backend::cpu) engine_->synchronize();
}

}  // namespace libgpu::tensor
