// What the tensors of one context share: the kernels, the gradient mode and the recording in progress.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "libgpu/core/buffer.hpp"
#include "libgpu/tensor/kernels/kernels.hpp"

namespace libgpu::tensor {

class Engine;
struct Node;

/// The memory behind a tensor and all its views.
struct Storage {
  std::shared_ptr<Engine> engine;
  std::shared_ptr<void> memory;  ///< Points to the first element. A recording may own it too.
  std::uint64_t version = 0;     ///< Counts writes, so that backward can tell that a value has changed.
  bool exposed = false;          ///< Code outside the library has its address.
  bool read_only = false;        ///< Its owner lent it on that condition.
  /// No integer in it lies outside these, where that is known. It spares a check of indices the wait for the card.
  std::optional<std::pair<Index, Index>> bounds = std::nullopt;

  void note_write() {
    ++version;
    bounds.reset();
  }
};

/// The calls made since a recording began, and the memory that they use.
struct Tape {
  std::vector<KernelCall> calls;  ///< In the order in which they ran.
  std::set<std::shared_ptr<void>> memory;
  /// Allocated on the way, by size. A replay writes these before it reads them, so one with no other owner is reused.
  std::multimap<Index, std::weak_ptr<void>> temporaries;
  std::set<std::weak_ptr<Storage>, std::owner_less<>> written;
  /// The leaves whose gradients it touches, and whether each has one at the end.
  std::map<std::weak_ptr<Node>, bool, std::owner_less<>> leaves;
  /// Those that an optimizer passed over for want of one.
  std::vector<std::weak_ptr<Node>> passed_over;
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
  [[nodiscard]] Fault* fault() const { return fault_.data(); }

  /// Uninitialised.
  std::shared_ptr<Storage> allocate(Index bytes);

  /// Takes anything that Kernels::run does.
  template <class Call>
  void run(const Call& call) {
    flush();
    kernels_->run(call);
    if (tape) tape->calls.emplace_back(std::in_place_type<Call>, call);
  }
  /// A small map waits for others to share its launch, unless someone outside could see that. `used` may hold nulls.
  void run_map(const MapCall& call, std::span<const Storage* const> used);
  /// Queues the maps that are waiting.
  void flush();

  /// Refuses what would have one outcome for all replays, whatever their inputs.
  void check_not_recording(const char* action) const;

  /// Runs a call that may note a fault, and waits to report it under the operation's name.
  template <class Call>
  void run_checked(const char* operation, const Call& call) {
    synchronize();
    run(call);
    context_->synchronize();
    report_fault(operation);
  }

  // These wait for all work, and report a fault of a replay.
  void synchronize();
  void copy(void* to, const void* from, Index bytes);

  bool gradients_enabled = true;
  std::uint64_t operations = 0;  ///< That autograd has tracked; their order.
  std::unique_ptr<Tape> tape;    ///< Null unless recording.

 private:
  void report_fault(const char* operation);

  std::shared_ptr<Context> context_;
  std::unique_ptr<Kernels> kernels_;
  Buffer<Fault> fault_;
  std::vector<SmallMap> waiting_;
  std::vector<std::shared_ptr<void>> waiting_memory_;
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
/// For what must happen once, and not again in each replay.
[[nodiscard]] inline Override<std::unique_ptr<Tape>> off_the_record(Engine& engine) { return {engine.tape, nullptr}; }

}  // namespace libgpu::tensor
