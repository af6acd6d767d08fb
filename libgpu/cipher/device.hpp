// The interface between the searches and the backends, which give the same results to the bit.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "libgpu/cipher/kernels/letter_chains.hpp"
#include "libgpu/cipher/kernels/word_jobs.hpp"
#include "libgpu/core/buffer.hpp"
#include "libgpu/core/context.hpp"

namespace libgpu::cipher {

/// Borrows its context.
class Device {
 public:
  explicit Device(Context& context) : context_(context) {}
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  virtual ~Device() = default;

  // These wait for their work.
  virtual void run(const LetterChains& job) = 0;
  virtual void run(const CopyChains& job) = 0;
  virtual void run(const WordChains& job) = 0;
  virtual void run(const ScoreKeys& job) = 0;
  virtual void run(const Translate& job) = 0;

  /// Whether kernels can use a caller's memory as it is. `name` is the argument's.
  [[nodiscard]] virtual bool reaches(const void* pointer, const char* name) const = 0;
  /// Large copies from and to the host, which may have to be staged.
  virtual void upload(void* to, const void* from, Index bytes) { context_.copy(to, from, bytes); }
  virtual void download(void* to, const void* from, Index bytes) { context_.copy(to, from, bytes); }

  [[nodiscard]] Context& context() const { return context_; }

  /// Where kernels find `values`, for as long as both they and this device live.
  template <class T>
  const T* share(const std::vector<T>& values) {
    if (context_.backend() == Backend::cpu) return values.data();
    const Buffer<char>& copy = shared_.emplace_back(context_.pool(), values.size() * sizeof(T), "a search's tables");
    context_.copy(copy.data(), values.data(), copy.bytes());
    return reinterpret_cast<const T*>(copy.data());
  }

  struct Rows {
    const std::uint8_t* first;
    int length;
  };

  /// The same for a table in rows of `length`, which the backend may pad.
  virtual Rows share_rows(const std::vector<std::uint8_t>& values, int length) = 0;

 private:
  Context& context_;
  std::vector<Buffer<char>> shared_;
};

std::unique_ptr<Device> open_cpu_device(Context& context);
std::unique_ptr<Device> open_cuda_device(Context& context);
inline std::unique_ptr<Device> open_device(Context& context) {
  return context.backend() == Backend::cuda ? open_cuda_device(context) : open_cpu_device(context);
}

}  // namespace libgpu::cipher
