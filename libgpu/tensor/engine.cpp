#include "libgpu/tensor/engine.hpp"

#include <algorithm>
#include <cstdlib>

#include "libgpu/core/fail.hpp"

namespace libgpu::tensor {
namespace {

std::optional<SmallMap> as_small(const MapCall& call) {
  const Loop& loop = call.loop;
  if (loop.size > SmallMap::most_elements || loop.rank > 2) return std::nullopt;
  SmallMap small{.data = call.data, .size = static_cast<int>(loop.size), .width = static_cast<int>(loop.lengths[0])};
  for (int axis = 0; axis < loop.rank; ++axis) {
    for (int operand = 0; operand < Loop::operands; ++operand) {
      if (std::abs(loop.strides[axis][operand]) > INT32_MAX / (2 * SmallMap::most_elements)) return std::nullopt;
      small.strides[axis][operand] = static_cast<int>(loop.strides[axis][operand]);
    }
  }
  return small;
}

}  // namespace

Engine::Engine(std::shared_ptr<Context> context)
    : context_(std::move(context)),
      kernels_(context_->backend() == Backend::cuda ? make_cuda_kernels(*context_) : make_cpu_kernels(*context_)),
      fault_(context_->staging_pool(), 1, "the report of a fault") {
  *fault_.data() = {};
}

Engine::~Engine() {
  tape.reset();                    // Its memory goes back to the context's pool.
  context_->try_to_synchronize();  // A kernel may yet write to fault_.
}

std::shared_ptr<Storage> Engine::allocate(Index bytes) {
  // Deferred calls may hold a large block that could be reused.
  if (bytes > SmallMap::most_elements * Index{sizeof(float)}) flush();
  if (tape)
    return storage_in(tape->arena.take(context_->pool(), bytes, gradients_enabled ? std::ssize(tape->calls) : -1));
  auto buffer = std::make_shared<Buffer<char>>(context_->pool(), bytes, "a tensor");
  void* data = buffer->data();
  return storage_in({std::move(buffer), data});
}

std::shared_ptr<Storage> Engine::storage_in(std::shared_ptr<void> memory) {
  auto storage = std::make_shared<Storage>(
      Storage{.engine = shared_from_this(), .memory = std::move(memory), .serial = ++allocations_});
  if (tape) tape->made[storage->serial] = {storage};
  return storage;
}

void Engine::run_map(const MapCall& call, std::span<const Storage* const> used) {
  if (tape) {
    run(call);
    std::ranges::transform(used, tape->map_operands[tape->calls.size() - 1].begin(),
                           [](const Storage* each) { return each == nullptr ? 0 : each->serial; });
    return;
  }
  const bool may_defer = kernels_->batches_small_maps() && std::ranges::none_of(used, [](const Storage* each) {
                           return each != nullptr && each->exposed;
                         });
  const std::optional<SmallMap> small = may_defer ? as_small(call) : std::nullopt;
  if (!small) return run(call);
  for (const Storage* storage : used) {
    if (storage != nullptr) deferred_memory_.push_back(storage->memory);
  }
  deferred_.push_back(*small);
  if (deferred_.size() == SmallMap::most_in_a_batch) flush();
}

void Engine::flush() {
  if (deferred_.empty()) return;
  const auto maps = std::exchange(deferred_, {});
  const auto memory = std::exchange(deferred_memory_, {});
  kernels_->run_batch(maps);
}

void Engine::synchronize() {
  flush();
  context_->synchronize();
  report_fault("a replay, whose results are void");
}

void Engine::copy(void* to, const void* from, Index bytes) {
  synchronize();
  context_->copy(to, from, bytes);
}

void Engine::check_not_recording(const char* action) const {
  require(!tape,
          "{} is refused while recording, because no replay would do it again with the new values; do it before or "
          "after the recording",
          action);
}

void Engine::report_fault(const char* operation) {
  const Fault fault = std::exchange(*fault_.data(), {});
  require(fault.kind != Fault::Kind::bad_index,
          "a replay met the index {}, which is out of range for an axis of length {}; its results are void",
          fault.value, fault.limit);
  require(fault.kind != Fault::Kind::overflow,
          "{}: a result is no integer that int64 holds; make the operands float32 (--type) for a rounded one",
          operation);
  require(fault.kind != Fault::Kind::rounding,
          "{}: float32 cannot hold the integer {}; keep to int64, or make it float32 first (--type) to round it",
          operation, fault.value);
}

}  // namespace libgpu::tensor
