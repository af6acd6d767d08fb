// What the tensors of one context share: the kernels, the gradient mode and the recording in progress.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "libgpu/core/buffer.hpp"
#include "libgpu/tensor/arena.hpp"
#include "libgpu/tensor/kernels/kernels.hpp"
#include "libgpu/tensor/shape.hpp"

namespace libgpu::tensor {

class Engine;
struct Node;

/// The memory behind a tensor and all its views.
struct Storage {
  std::shared_ptr<Engine> engine;
  std::shared_ptr<void> memory;  ///< Points to the first element. A recording may own it too.
  std::uint64_t serial = 0;      ///< Its number among the engine's allocations, or 0 for imported memory.
  std::uint64_t version = 0;     ///< Counts writes, so that backward can detect an in-place change.
  bool exposed = false;          ///< Code outside the library has its address.
  bool read_only = false;        ///< It was imported through DLPack as read-only.
  /// The least and greatest integer that it may hold, if known. A check of indices then need not wait for the GPU.
  std::optional<std::pair<Index, Index>> bounds = std::nullopt;

  void note_write() {
    ++version;
    bounds.reset();
  }
};

/// A recording in progress or complete: its kernel calls, and the memory that they use.
struct Tape {
  struct Made {
    std::weak_ptr<Storage> storage;
    Index uses = 0;  ///< As an operand of a call.
  };

  /// Whether the storage was made while recording, is gone, and was an operand exactly this many times.
  [[nodiscard]] bool has_only(Index uses, std::uint64_t serial) const {
    const auto found = made.find(serial);
    return found != made.end() && found->second.storage.expired() && found->second.uses == uses;
  }

  std::vector<KernelCall> calls;  ///< In the order in which they ran.
  Arena arena;
  std::set<std::shared_ptr<void>> memory;  ///< Of the tensors from before the recording.
  std::map<std::uint64_t, Made> made;      ///< The storages allocated while recording, by serial.
  /// For each elementwise call, by its place in `calls`, the serials of its operands.
  std::map<std::size_t, std::array<std::uint64_t, Loop::operands>> map_operands;
  std::shared_ptr<void> replays;  ///< An Index on the device that counts the replays; null unless numbers are drawn.
  std::set<std::weak_ptr<Storage>, std::owner_less<>> written;
  /// The leaves whose gradients the recording uses, and whether each has a gradient at its end.
  std::map<std::weak_ptr<Node>, bool, std::owner_less<>> leaves;
  /// The leaves that it has cleared and that have no memory for a gradient yet, with their shapes. Backward gives them
  /// memory of the arena, which the forward pass has by then finished with.
  std::map<std::weak_ptr<Node>, Dims, std::owner_less<>> cleared;
  /// The leaves that a recorded optimizer step skipped, because they had no gradient.
  std::vector<std::weak_ptr<Node>> skipped;
};

class Engine : public std::enable_shared_from_this<Engine> {
 public:
  /// It must be owned by a shared_ptr.
  explicit Engine(std::shared_ptr<Context> context);
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  ~Engine();

  [[nodiscard]] const std::shared_ptr<Context>& context() const { return context_; }
  [[nodiscard]] Kernels& kernels() const { return *kernels_; }
  [[nodiscard]] bool has(Routine routine) const { return kernels_->has(routine); }
  [[nodiscard]] Fault* fault() const { return fault_.data(); }

  /// Returns uninitialised memory.
  std::shared_ptr<Storage> allocate(Index bytes);
  /// A new storage in memory that its earlier one will not use again.
  std::shared_ptr<Storage> storage_in(std::shared_ptr<void> memory);

  /// Runs any alternative of KernelCall, and appends it to the tape if there is one.
  template <class Call>
  void run(const Call& call) {
    flush();
    kernels_->run(call);
    if (tape) tape->calls.emplace_back(std::in_place_type<Call>, call);
  }
  /// Runs an elementwise call. A small one is deferred to share a launch with others, unless code outside the library
  /// has the address of one of the `used` storages. `used` may hold nulls.
  void run_map(const MapCall& call, std::span<const Storage* const> used);
  /// Launches the deferred calls.
  void flush();

  /// Throws while recording. It guards actions whose outcome would be frozen into every replay.
  void check_not_recording(const char* action) const;

  /// Runs a call that may report a fault, waits for it, and throws the fault under the operation's name.
  template <class Call>
  void run_checked(const char* operation, const Call& call) {
    synchronize();
    run(call);
    context_->synchronize();
    report_fault(operation);
  }

  // These two wait for all queued work, and throw any fault that a replay reported.
  void synchronize();
  void copy(void* to, const void* from, Index bytes);

  bool gradients_enabled = true;
  std::uint64_t operations = 0;  ///< Counts autograd's nodes, which gives them a topological order.
  std::unique_ptr<Tape> tape;    ///< Null unless recording.

 private:
  void report_fault(const char* operation);

  std::shared_ptr<Context> context_;
  std::unique_ptr<Kernels> kernels_;
  Buffer<Fault> fault_;
  std::uint64_t allocations_ = 0;
  std::vector<SmallMap> deferred_;
  std::vector<std::shared_ptr<void>> deferred_memory_;
};

/// Gives a setting another value for as long as it lives.
template <class T>
class Override {
 public:
  Override(T& setting, T value) : setting_(setting), before_(std::exchange(setting, std::move(value))) {}
  Override(const Override&) = delete;
  Override& operator=(const Override&) = delete;
  ~Override() { setting_ = std::move(before_); }

 private:
  T& setting_;
  T before_;
};

[[nodiscard]] inline Override<bool> without_gradients(Engine& engine) { return {engine.gradients_enabled, false}; }
/// Suspends the recording, for work that must happen once and not in each replay.
[[nodiscard]] inline Override<std::unique_ptr<Tape>> without_recording(Engine& engine) {
  return {engine.tape, nullptr};
}

}  // namespace libgpu::tensor
