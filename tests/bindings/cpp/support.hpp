// A context of the C++ wrappers on each device.
#pragma once

#include "gpu/gpu.hpp"
#include "tests/capi/support.hpp"

namespace testing {

class Wrapped : public TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (GetParam() == "cuda" && gpu::devices().size() < 2) GTEST_SKIP() << "no CUDA GPU";
    context_ = gpu::Context({.device = GetParam()});
  }

  gpu::Context context_{{.device = "cpu"}};
};

inline auto Refuses(const std::string& words) { return ThrowsMessage<gpu::Error>(HasSubstr(words)); }

}  // namespace testing
