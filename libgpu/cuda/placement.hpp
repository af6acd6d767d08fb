// Which device a job runs on. Needs no CUDA header.
#pragma once

#include <memory>
#include <string>

#include "libgpu/core/context.hpp"

namespace libgpu {

/// A caller's choice of device. A named device is opened at once, and runs every job. "auto" starts CUDA only for
/// what needs the GPU, and leaves small jobs to the CPU.
class Placement {
 public:
  explicit Placement(const ContextOptions& options);

  /// Opens it if need be. Memory and tensors live there, and large jobs run there.
  const std::shared_ptr<Context>& device();
  /// The same, and from then on every job runs there.
  Context& start();
  /// Null until it is opened.
  [[nodiscard]] Context* opened_device() const { return device_.get(); }

  /// For a job on host memory whose answer may depend on the device. Only its size decides, so that a seed gives the
  /// same answer whatever ran before.
  Context& for_job(bool is_small);
  /// For a job on arrays that may be in the GPU's memory. The CPU takes such jobs while the process can have no such
  /// memory, and until together they have cost about as much as starting CUDA.
  Context& for_arrays(double multiply_adds);

  /// "cpu" or "cuda:N": of the last job, or else of the device if it is open.
  [[nodiscard]] const char* last_device() const;
  /// Why "auto" has passed over a GPU or its driver.
  [[nodiscard]] const std::string& warning() const { return warning_; }
  /// Of the device and the CPU together.
  [[nodiscard]] MemoryPool::Usage usage() const;
  void trim();

 private:
  const std::shared_ptr<Context>& cpu();
  [[nodiscard]] std::vector<Context*> opened() const;

  ContextOptions options_;
  bool is_started_ = false;
  std::shared_ptr<Context> device_;
  std::shared_ptr<Context> cpu_;
  const Context* last_ = nullptr;
  double multiply_adds_on_cpu_ = 0;
  std::string warning_;
};

}  // namespace libgpu
