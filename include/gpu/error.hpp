/// @file
/// The exception of the C++ wrappers, and the plumbing that they share.
#pragma once

#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>

#include "gpu/enums.g.hpp"

namespace gpu {

/// what() is the library's message.
class Error : public std::runtime_error {
 public:
  Error(Status status, const std::string& message) : std::runtime_error(message), status_(status) {}
  [[nodiscard]] Status status() const noexcept { return status_; }

 private:
  Status status_;
};

/// Throws this thread's last error, unless a C call succeeded.
inline void check(gpu_status status) {
  if (status != GPU_OK) throw Error(static_cast<Status>(status), gpu_last_error());
}

/// Not part of the interface.
namespace detail {

struct Destroy {
  void operator()(gpu_array* handle) const { gpu_array_destroy(handle); }
  void operator()(gpu_buffer* handle) const { gpu_buffer_destroy(handle); }
  void operator()(gpu_cipher_analysis* handle) const { gpu_cipher_analysis_destroy(handle); }
  void operator()(gpu_cipher_key* handle) const { gpu_cipher_key_destroy(handle); }
  void operator()(gpu_cipher_matches* handle) const { gpu_cipher_matches_destroy(handle); }
  void operator()(gpu_cipher_model* handle) const { gpu_cipher_model_destroy(handle); }
  void operator()(gpu_cipher_solutions* handle) const { gpu_cipher_solutions_destroy(handle); }
  void operator()(gpu_cipher_text* handle) const { gpu_cipher_text_destroy(handle); }
  void operator()(gpu_cipher_words* handle) const { gpu_cipher_words_destroy(handle); }
  void operator()(gpu_context* handle) const { gpu_context_destroy(handle); }
  void operator()(gpu_ising_answers* handle) const { gpu_ising_answers_destroy(handle); }
  void operator()(gpu_ising_model* handle) const { gpu_ising_model_destroy(handle); }
  void operator()(gpu_ising_problem* handle) const { gpu_ising_problem_destroy(handle); }
  void operator()(gpu_ising_replicas* handle) const { gpu_ising_replicas_destroy(handle); }
  void operator()(gpu_ising_result* handle) const { gpu_ising_result_destroy(handle); }
  void operator()(gpu_mlp_data* handle) const { gpu_mlp_data_destroy(handle); }
  void operator()(gpu_mlp_model* handle) const { gpu_mlp_model_destroy(handle); }
  void operator()(gpu_mlp_predictions* handle) const { gpu_mlp_predictions_destroy(handle); }
  void operator()(gpu_optimizer* handle) const { gpu_optimizer_destroy(handle); }
  void operator()(gpu_gemm_weights* handle) const { gpu_gemm_weights_destroy(handle); }
  void operator()(gpu_recording* handle) const { gpu_recording_destroy(handle); }
  void operator()(gpu_tensor* handle) const { gpu_tensor_destroy(handle); }
  void operator()(gpu_tensor_file* handle) const { gpu_tensor_file_destroy(handle); }
};

template <class T>
using Handle = std::unique_ptr<T, Destroy>;

/// Calls a function whose last argument receives a new handle.
template <class T, class Function, class... Args>
Handle<T> create(Function function, Args... args) {
  T* handle = nullptr;
  check(function(args..., &handle));
  return Handle<T>(handle);
}

/// Calls an _init or a _get_info.
template <class Struct, class Function, class... Args>
Struct filled(Function function, Args... args) {
  Struct value{};
  check(function(args..., &value, sizeof value));
  return value;
}

}  // namespace detail
}  // namespace gpu
