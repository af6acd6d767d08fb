#include <numeric>

#include "libgpu/core/buffer.hpp"
#include "libgpu/core/parallel.hpp"
#include "libgpu/cuda/devices.hpp"
#include "tests/support/targets.hpp"

namespace libgpu {
namespace {

using namespace testing;

TEST(Device, IsParsedFromItsName) {
  EXPECT_FALSE(parse_device("auto").backend);
  EXPECT_EQ(parse_device("cpu").backend, Backend::cpu);
  EXPECT_EQ(parse_device("cuda:3").ordinal, 3);
  for (const char* wrong : {"", "gpu", "cuda:", "cuda:-1", "cuda:1x", "cuda:99999999999"}) {
    EXPECT_THAT(error_of(Status::bad_argument, [&] { parse_device(wrong); }), HasSubstr("cuda:N")) << wrong;
  }
}

TEST(Device, AMissingGpuIsAnErrorAndNoFallback) {
  ContextOptions options;
  options.device = parse_device("cuda:4096");
  EXPECT_THAT(error_of(Status::no_device, [&] { open_context(options); }), ContainsRegex("cuda|CUDA"));
}

TEST(ParallelFor, PassesAnExceptionToItsCaller) {
  const auto throwing = [](Index task) {
    if (task == 5) throw Error(Status::io, "five");
  };
  EXPECT_EQ(error_of(Status::io, [&] { parallel_for(2, 10, throwing); }), "five");
}

using Contexts = OnTarget;
RUN_ON(Contexts, backends());

TEST_P(Contexts, CopyToTheDeviceAndBack) {
  std::vector<int> sent(100'000);
  std::iota(sent.begin(), sent.end(), 7);
  const Buffer<int> buffer(context().pool(), std::ssize(sent), "a test");
  std::vector<int> received(sent.size());
  context().copy(buffer.data(), sent.data(), buffer.bytes());
  context().copy(received.data(), buffer.data(), buffer.bytes());
  EXPECT_EQ(sent, received);
}

TEST_P(Contexts, StayUsableAfterRunningOutOfMemory) {
  EXPECT_THAT(error_of(Status::out_of_memory, [&] { Buffer<float>(context().pool(), Index{1} << 62, "too much"); }),
              HasSubstr("too much"));
  EXPECT_NE(Buffer<float>(context().pool(), 1000, "a little").data(), nullptr);
}

}  // namespace
}  // namespace libgpu
