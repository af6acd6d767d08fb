// Helpers for tests of the C interface.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <memory>
#include <stdexcept>
#include <string>
#include <utility>

#include "gpu/gpu.h"

#define ASSERT_OK(call) ASSERT_EQ(call, GPU_OK) << gpu_last_error()

namespace testing {

/// The last error's message, if `status` is the expected one.
inline std::string message_of(gpu_status status, gpu_status expected = GPU_ERROR_BAD_ARGUMENT) {
  return status == expected ? gpu_last_error() : "(status " + std::to_string(status) + ")";
}

inline void must(gpu_status status) {
  if (status != GPU_OK) throw std::runtime_error(gpu_last_error());
}

/// Matches a function in which must() fails with such a message.
inline auto FailsWith(const std::string& pattern) { return ThrowsMessage<std::runtime_error>(ContainsRegex(pattern)); }

/// Calls a function whose last argument receives a new handle.
template <class T, class Function, class... Args>
std::shared_ptr<T> owned(void (*destroy)(T*), Function function, const Args&... args) {
  T* handle = nullptr;
  must(function(args..., &handle));
  return {handle, destroy};
}

/// A test with a context on "cpu", a SIMD level such as "cpu_avx2", "cpu_portable", which composes tensor layers as a
/// GPU does, or "cuda", which is skipped without a GPU.
class WithContext : public TestWithParam<std::string> {
 protected:
  void SetUp() override { open(false); }
  void TearDown() override { gpu_context_destroy(context_); }

  /// Replaces the context.
  void open(bool allows_tf32) {
    gpu_context_destroy(std::exchange(context_, nullptr));
    gpu_context_options options;
    ASSERT_OK(gpu_context_options_init(&options, sizeof options));
    options.device = GetParam().starts_with("cpu") ? "cpu" : "cuda";
    options.portable_kernels = GetParam().ends_with("_portable") ? 1 : 0;
    options.allow_tf32 = allows_tf32 ? 1 : 0;
    const bool capped = GetParam().starts_with("cpu_") && options.portable_kernels == 0;
    if (capped) setenv("GPU_SIMD", GetParam().substr(4).c_str(), 1);
    const gpu_status status = gpu_context_create(&options, &context_);
    if (capped) unsetenv("GPU_SIMD");
    if (status == GPU_ERROR_NO_DEVICE) GTEST_SKIP() << gpu_last_error();
    ASSERT_OK(status);
  }

  gpu_context* context_ = nullptr;
};

#define RUN_ON_BOTH(suite) \
  INSTANTIATE_TEST_SUITE_P(On, suite, ::testing::Values("cpu", "cuda"), [](const auto& target) { return target.param; })

}  // namespace testing
