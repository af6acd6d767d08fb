// Owners for the library's handles, and its errors as exceptions.
#pragma once

#include <memory>
#include <stdexcept>

#include "gpu/gpu.h"

namespace gpucli {

inline void check(gpu_status status) {
  if (status != GPU_OK) throw std::runtime_error(gpu_last_error());
}

struct Destroy {
  void operator()(gpu_context* handle) const { gpu_context_destroy(handle); }
  void operator()(gpu_array* handle) const { gpu_array_destroy(handle); }
  void operator()(gpu_buffer* handle) const { gpu_buffer_destroy(handle); }
  void operator()(gpu_ising_problem* handle) const { gpu_ising_problem_destroy(handle); }
  void operator()(gpu_ising_result* handle) const { gpu_ising_result_destroy(handle); }
  void operator()(gpu_cipher_key* handle) const { gpu_cipher_key_destroy(handle); }
  void operator()(gpu_cipher_text* handle) const { gpu_cipher_text_destroy(handle); }
  void operator()(gpu_cipher_model* handle) const { gpu_cipher_model_destroy(handle); }
  void operator()(gpu_cipher_solutions* handle) const { gpu_cipher_solutions_destroy(handle); }
  void operator()(gpu_cipher_words* handle) const { gpu_cipher_words_destroy(handle); }
  void operator()(gpu_cipher_matches* handle) const { gpu_cipher_matches_destroy(handle); }
  void operator()(gpu_mlp_data* handle) const { gpu_mlp_data_destroy(handle); }
  void operator()(gpu_mlp_model* handle) const { gpu_mlp_model_destroy(handle); }
  void operator()(gpu_mlp_predictions* handle) const { gpu_mlp_predictions_destroy(handle); }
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

}  // namespace gpucli
