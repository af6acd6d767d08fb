#include "libgpu/cuda/placement.hpp"

#include <algorithm>

#include "libgpu/core/shared_library.hpp"
#include "libgpu/cuda/devices.hpp"

namespace libgpu {

Placement::Placement(const ContextOptions& options) : options_(options) {
  if (options.device.backend || options.stream) start();
}

const std::shared_ptr<Context>& Placement::cpu() {
  if (!cpu_) cpu_ = open_cpu(options_);
  return cpu_;
}

const std::shared_ptr<Context>& Placement::device() {
  if (!device_ && options_.device.backend) device_ = open_context(options_);
  if (!device_) device_ = open_any_gpu(options_, warning_);
  if (!device_) device_ = cpu();
  return device_;
}

Context& Placement::start() {
  last_ = device().get();
  is_started_ = true;
  return *device_;
}

Context& Placement::for_job(bool is_small) {
  Context& chosen = is_small && !is_started_ ? *cpu() : *device();
  last_ = &chosen;
  return chosen;
}

Context& Placement::for_arrays(double multiply_adds) {
  multiply_adds_on_cpu_ += std::max(multiply_adds, 0.0);
  return for_job(!device_ && multiply_adds_on_cpu_ < small_multiply_adds &&
                 !SharedLibrary::is_loaded(cuda::driver_name));
}

const char* Placement::last_device() const {
  const Context* context = last_ != nullptr ? last_ : device_.get();
  return context == nullptr ? "cpu" : context->device().id.c_str();
}

std::vector<Context*> Placement::opened() const {
  std::vector<Context*> contexts;
  if (device_) contexts.push_back(device_.get());
  if (cpu_ && cpu_ != device_) contexts.push_back(cpu_.get());
  return contexts;
}

MemoryPool::Usage Placement::usage() const {
  MemoryPool::Usage total;
  for (Context* context : opened()) {
    const MemoryPool::Usage own = context->pool().usage();
    total = {total.in_use + own.in_use, total.cached + own.cached, std::max(total.peak, own.peak)};
  }
  total.peak = std::max(total.peak, total.in_use);
  return total;
}

void Placement::trim() {
  for (Context* context : opened()) {
    context->pool().trim();
    context->staging_pool().trim();
  }
}

}  // namespace libgpu
