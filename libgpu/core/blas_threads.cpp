#include "libgpu/core/blas_threads.hpp"

#include <map>

namespace libgpu {

BlasThreads& BlasThreads::of(SharedLibrary library) {
  static std::mutex mutex;
  static std::map<void (*)(int), BlasThreads> known;
  constexpr int openmp_build = 2;
  int (*kind)() = nullptr;
  library.find(kind, "openblas_get_parallel");
  const bool is_per_thread = kind != nullptr && kind() == openmp_build;
  void (*set)(int) = nullptr;
  library.find(set, is_per_thread ? "omp_set_num_threads" : "openblas_set_num_threads");
  const std::scoped_lock guard(mutex);
  const auto [entry, is_new] = known.try_emplace(set);
  if (is_new) {
    entry->second.set_ = set;
    entry->second.is_per_thread_ = is_per_thread;
    library.find(entry->second.get_, is_per_thread ? "omp_get_max_threads" : "openblas_get_num_threads");
  }
  return entry->second;
}

void BlasThreads::lock() {
  const std::scoped_lock guard(mutex_);
  ++all_holders_;
  if ((holders_++ > 0 && !is_per_thread_) || set_ == nullptr) return;
  (is_per_thread_ ? own_threads_before_ : threads_before_) = get_();
  set_(1);
}

void BlasThreads::unlock() {
  const std::scoped_lock guard(mutex_);
  --all_holders_;
  if ((--holders_ > 0 && !is_per_thread_) || set_ == nullptr) return;
  set_(is_per_thread_ ? own_threads_before_ : threads_before_);
}

}  // namespace libgpu
