// One device with its threads, stream and memory pool.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "libgpu/core/buffer.hpp"
#include "libgpu/core/communicator.hpp"
#include "libgpu/core/simd.hpp"

namespace libgpu {

enum class Backend : std::uint8_t { cpu, cuda };

struct DeviceInfo {
  std::string id;        ///< What selects it: "cpu" or "cuda:N".
  std::string name;      ///< The maker's name for it.
  std::string features;  ///< Its SIMD level or compute capability, such as "avx2" or "sm_90".
  Backend backend = Backend::cpu;
  int processors = 0;  ///< Cores that this process may use, or multiprocessors.
  Index memory = 0;
};

/// A job is small if a few cores end it in about the time that CUDA takes to start. Each engine has an `is_small`.
constexpr double small_seconds = 0.3;
constexpr double small_multiply_adds = 1e10;
constexpr double multiply_adds_of_a_lookup = 16;

struct DeviceChoice {
  std::optional<Backend> backend;  ///< Empty for the first usable GPU, or else the CPU.
  int ordinal = 0;
};

/// Reads "auto", "cpu", "cuda" or "cuda:N".
DeviceChoice parse_device(std::string_view text);

struct ContextOptions {
  DeviceChoice device;
  int threads = 0;         ///< 0 for one on each core.
  Index memory_limit = 0;  ///< 0 for no cap.
  bool portable_kernels = false;
  bool allow_tf32 = false;
  std::optional<void*> stream;  ///< The caller's CUDA stream, used in place of one of the context's own.
};

class Context {
 public:
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  virtual ~Context() = default;

  [[nodiscard]] const DeviceInfo& device() const { return device_; }
  [[nodiscard]] Backend backend() const { return device_.backend; }
  [[nodiscard]] int threads() const { return threads_; }
  [[nodiscard]] SimdLevel simd() const { return simd_; }
  [[nodiscard]] bool portable_kernels() const { return portable_kernels_; }
  [[nodiscard]] bool allow_tf32() const { return allow_tf32_; }
  [[nodiscard]] MemoryPool& pool() { return pool_; }
  /// Host memory that the device copies from and to at full speed.
  [[nodiscard]] MemoryPool& staging_pool() { return staging_pool_; }
  [[nodiscard]] Communicator& communicator() { return communicator_; }
  [[nodiscard]] const Communicator& communicator() const { return communicator_; }

  /// The CUDA stream; null on the CPU.
  [[nodiscard]] virtual void* native_stream() const = 0;
  /// Copies between host and device memory in any direction, after all queued work, and waits for it.
  virtual void copy(void* to, const void* from, Index bytes) = 0;
  /// Waits for all queued work.
  virtual void synchronize() = 0;
  /// The same for a destructor. A device that has failed does no more work.
  void try_to_synchronize() noexcept;
  /// Makes what is queued on the `later` stream from now on wait for what `earlier` has been given so far.
  virtual void order_streams(void* /*earlier*/, void* /*later*/) {}
  /// Waits for work that others may have queued on this context's memory, on streams that it does not know.
  virtual void wait_for_borrowers() noexcept {}

  template <class T>
  Buffer<T> upload(const std::vector<T>& values, std::string_view purpose) {
    Buffer<T> buffer(pool(), std::ssize(values), purpose);
    copy(static_cast<void*>(buffer.data()), static_cast<const void*>(values.data()), buffer.bytes());
    return buffer;
  }

  template <class T>
  std::vector<T> download(const Buffer<T>& buffer) {
    std::vector<T> values(buffer.size());
    copy(values.data(), buffer.data(), buffer.bytes());
    return values;
  }

 protected:
  Context(DeviceInfo device, const ContextOptions& options, MemoryPool::Source memory, MemoryPool::Source staging);

 private:
  DeviceInfo device_;
  int threads_;
  SimdLevel simd_;
  bool portable_kernels_;
  bool allow_tf32_;
  MemoryPool pool_;
  MemoryPool staging_pool_;
  Communicator communicator_;
};

DeviceInfo describe_cpu();
std::shared_ptr<Context> open_cpu(const ContextOptions& options);

}  // namespace libgpu
