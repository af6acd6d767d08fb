// The backends and kernel sets that a test runs on.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <memory>
#include <string>
#include <vector>

#include "libgpu/core/context.hpp"
#include "libgpu/core/error.hpp"

namespace testing {

/// "cpu", "cpu_avx2", "cpu_baseline", "cuda" or "cuda_portable". Null if this machine has no GPU.
std::shared_ptr<libgpu::Context> open_target(const std::string& target, int threads = 0,
                                             libgpu::Index memory_limit = 0);

inline std::vector<std::string> backends() { return {"cpu", "cuda"}; }
inline std::vector<std::string> kernel_sets() { return {"cpu", "cpu_avx2", "cpu_baseline", "cuda", "cuda_portable"}; }

/// A test that runs on each of some targets, and is skipped on those that need a missing GPU.
class OnTarget : public TestWithParam<std::string> {
 protected:
  void SetUp() override {
    context_ = open_target(GetParam());
    if (!context_) GTEST_SKIP() << "no CUDA GPU";
  }
  [[nodiscard]] libgpu::Context& context() const { return *context_; }
  [[nodiscard]] bool on_cuda() const { return context_->backend() == libgpu::Backend::cuda; }

 private:
  std::shared_ptr<libgpu::Context> context_;
};

#define RUN_ON(suite, targets) \
  INSTANTIATE_TEST_SUITE_P(On, suite, ::testing::ValuesIn(targets), [](const auto& target) { return target.param; })

/// The message of the Error that `body` throws, if it has this status; otherwise what happened in its place.
template <class Body>
std::string error_of(libgpu::Status status, const Body& body) {
  try {
    body();
  } catch (const libgpu::Error& error) {
    if (error.status() == status) return error.what();
    ADD_FAILURE() << "status " << static_cast<int>(error.status()) << ": " << error.what();
  }
  return "(no such error)";
}

}  // namespace testing
