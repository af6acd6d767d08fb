#include <cstddef>
#include <cstring>
#include <thread>

#include "tests/capi/support.hpp"

namespace {

using namespace testing;

TEST(CoreApi, TheCpuIsDeviceZero) {
  int32_t count = 0;
  gpu_device_info info;
  ASSERT_OK(gpu_device_count(&count));
  ASSERT_OK(gpu_device_get_info(0, &info, sizeof info));
  EXPECT_STREQ(info.id, "cpu");
  EXPECT_GT(info.processors, 0);
  EXPECT_THAT(message_of(gpu_device_get_info(count, &info, sizeof info)), HasSubstr("index"));
}

TEST(CoreApi, AnOlderSmallerStructIsNeitherOverrunNorOverread) {
  gpu_context_options options;
  std::memset(&options, 0x7f, sizeof options);
  ASSERT_OK(gpu_context_options_init(&options, offsetof(gpu_context_options, threads)));
  EXPECT_EQ(options.threads, 0x7f7f7f7f);
  options.device = "cpu";
  gpu_context* context = nullptr;
  ASSERT_OK(gpu_context_create(&options, &context));
  gpu_context_destroy(context);
}

TEST(CoreApi, ANewerLargerStructWorksUnlessItSetsAnUnknownField) {
  struct {
    gpu_context_options known;
    int64_t unknown = 9;
  } options;
  ASSERT_OK(gpu_context_options_init(&options.known, sizeof options));
  options.known.device = "cpu";
  gpu_context* context = nullptr;
  ASSERT_OK(gpu_context_create(&options.known, &context));
  gpu_context_destroy(context);
  options.unknown = 1;
  EXPECT_THAT(message_of(gpu_context_create(&options.known, &context)), HasSubstr("does not have"));
  EXPECT_EQ(context, nullptr);
}

TEST(CoreApi, TheDefaultDeviceIsOpenedOnlyWhenItIsNeeded) {
  gpu_context* context = nullptr;
  gpu_context_state state;
  gpu_context_info info;
  const float two = 2;
  float product = 0;
  ASSERT_OK(gpu_context_create(nullptr, &context));
  ASSERT_OK(gpu_context_get_state(context, &state, sizeof state));
  EXPECT_EQ(state.is_open, 0);
  ASSERT_OK(gpu_context_start(context));
  ASSERT_OK(gpu_sgemm(context, GPU_LAYOUT_ROW_MAJOR, GPU_TRANSPOSE_NO, GPU_TRANSPOSE_NO, 1, 1, 1, 1, &two, 1, &two, 1,
                      0, &product, 1, nullptr));
  ASSERT_OK(gpu_context_get_state(context, &state, sizeof state));
  ASSERT_OK(gpu_context_get_info(context, &info, sizeof info));
  EXPECT_EQ(product, 4);
  EXPECT_EQ(state.is_open, 1);
  EXPECT_STREQ(state.last_device, info.device);
  gpu_context_destroy(context);
}

TEST(CoreApi, BadArgumentsAreNamed) {
  gpu_context_options options{};
  gpu_context* context = nullptr;
  EXPECT_THAT(message_of(gpu_context_create(&options, &context)), HasSubstr("struct_size"));
  EXPECT_EQ(message_of(gpu_context_create(nullptr, nullptr)), "context is NULL");
  EXPECT_EQ(message_of(gpu_context_synchronize(nullptr)), "context is NULL");
  EXPECT_EQ(message_of(gpu_file_check_writable(nullptr)), "path is NULL");
  ASSERT_OK(gpu_context_options_init(&options, sizeof options));
  options.device = "cpu";
  options.threads = -1;
  EXPECT_THAT(message_of(gpu_context_create(&options, &context)), HasSubstr("threads is -1"));
  gpu_context_destroy(nullptr);
}

TEST(CoreApi, EachThreadHasItsOwnLastError) {
  EXPECT_EQ(message_of(gpu_device_count(nullptr)), "count is NULL");
  std::thread([] {
    EXPECT_STREQ(gpu_last_error(), "");
    gpu_context_trim(nullptr);
  }).join();
  EXPECT_STREQ(gpu_last_error(), "count is NULL");
}

}  // namespace
