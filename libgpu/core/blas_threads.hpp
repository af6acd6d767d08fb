// Keeps OpenBLAS's own threads idle while the library calls it, directly or through Clp.
#pragma once

#include <atomic>
#include <mutex>

#include "libgpu/core/arithmetic.hpp"
#include "libgpu/core/shared_library.hpp"

namespace libgpu {

/// OpenBLAS's thread count belongs to the whole process, so it is 1 only while someone holds this as a lock. Its
/// OpenMP build follows the calling thread's OpenMP setting instead, so there the lock changes that and puts it back.
class BlasThreads {
 public:
  /// OpenBLAS maps a buffer for each caller and each of its own threads, and retries for ever if that fails. This is
  /// the size of that buffer and a thread's stack.
  static constexpr Index bytes_per_thread = Index{144} << 20;
  /// It has buffers for a fixed number of concurrent callers.
  static constexpr int most_callers = 48;

  /// The one object for the OpenBLAS that `library` is or links. If there is none, locking does nothing.
  static BlasThreads& of(SharedLibrary library);
  /// How many hold any of these locks.
  static int holders() { return all_holders_; }

  void lock();
  void unlock();

 private:
  int (*get_)() = nullptr;
  void (*set_)(int) = nullptr;
  bool is_per_thread_ = false;
  std::mutex mutex_;
  int holders_ = 0;
  int threads_before_ = 1;
  static inline thread_local int own_threads_before_ = 1;
  static inline std::atomic<int> all_holders_ = 0;
};

}  // namespace libgpu
