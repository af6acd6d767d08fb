// Files and DLPack.
#include <dlpack/dlpack.h>

#include <cmath>
#include <cstring>
#include <filesystem>
#include <numeric>

#include "tests/support/files.hpp"
#include "tests/tensor/support.hpp"

namespace {

using namespace testing;
using namespace std::string_literals;
using TensorExchange = WithTensors;
RUN_ON_BOTH(TensorExchange);

std::string safetensors(const std::string& header, const std::string& data) {
  return std::string{static_cast<char>(header.size() % 256), static_cast<char>(header.size() / 256), 0, 0, 0, 0, 0, 0} +
         header + data;
}

TEST_P(TensorExchange, FilesKeepShapeTypeAndValues) {
  const Scratch scratch;
  const Tensor view = made(gpu_tensor_transpose, floats(reference::random({3, 2}, 1)), 0, 1);
  for (const Tensor& tensor : {view, full({}, 4), full({0, 3}, 1), integers({{3}, {1, -2, 3}})}) {
    for (const std::string& path : {scratch.path("t.npy"), scratch.path("t.safetensors")}) {
      ASSERT_OK(gpu_tensor_write(tensor, path.c_str()));
      const Tensor loaded = made(gpu_tensor_read, context_, path.c_str(), GPU_TENSOR_TYPE_AUTO);
      EXPECT_TRUE(is_close(loaded.read(), tensor.read(), 0));
      EXPECT_EQ(loaded.info().type, tensor.info().type);
    }
  }
}

TEST_P(TensorExchange, SafetensorsAreWrittenAsTheFormatSays) {
  const Scratch scratch;
  const Tensor a = full({1}, 1);
  const Tensor b = integers({{}, {2}});
  const auto write = [&](std::vector<const char*> names) {
    return gpu_tensor_file_write(scratch.path("m").c_str(), 2, names.data(), std::vector<gpu_tensor*>{a, b}.data());
  };
  ASSERT_OK(write({"a", "b"}));
  EXPECT_THAT(message_of(write({"a", "a"})), HasSubstr("twice"));
  EXPECT_EQ(scratch.read("m"), safetensors(R"({"a":{"data_offsets":[8,12],"dtype":"F32","shape":[1]},)"
                                           R"("b":{"data_offsets":[0,8],"dtype":"I64","shape":[]}}     )",
                                           "\2\0\0\0\0\0\0\0\0\0\x80\x3f"s));
}

TEST_P(TensorExchange, AnArrayOfAnUnknownTypeBlocksNoOther) {
  const Scratch scratch;
  const std::string whole = safetensors(R"({"e":{"dtype":"F8_E4M3","shape":[2],"data_offsets":[0,2]},)"
                                        R"("u":{"dtype":"U8","shape":[1],"data_offsets":[2,3]}})",
                                        "ab\7");
  const auto file = owned(gpu_tensor_file_destroy, gpu_tensor_file_read, scratch.write("m", whole).c_str());
  const auto get = [&](const char* name) {
    return made(gpu_tensor_file_get_tensor, file.get(), context_, name, GPU_TENSOR_TYPE_AUTO);
  };
  EXPECT_THAT(get("u").values(), ElementsAre(7));
  EXPECT_THAT([&] { get("e"); }, FailsWith("'e' has the type 'F8_E4M3'"));
  gpu_tensor_file_array array;
  ASSERT_OK(gpu_tensor_file_get_array(file.get(), "e", &array, sizeof array));
  EXPECT_THAT(array, FieldsAre(_, 1, Pointee(2), StrEq("F8_E4M3"), 0, 0));
}

TEST_P(TensorExchange, NothingLeavesARecordingThatAReplayCouldNotFollow) {
  const Scratch scratch;
  const Tensor x = full({1}, 1);
  const auto other = owned(gpu_context_destroy, gpu_context_create, nullptr);
  const Tensor foreign = made(gpu_tensor_to_context, x, other.get());
  const auto refused = HasSubstr("refused while recording");
  float value = 0;
  double item = 0;
  void* address = nullptr;
  DLManagedTensorVersioned* managed = nullptr;
  ASSERT_OK(gpu_recording_begin(context_));
  EXPECT_THAT(message_of(gpu_tensor_get_values(x, GPU_TENSOR_TYPE_FLOAT32, &value, 1)), refused);
  EXPECT_THAT(message_of(gpu_tensor_get_item(x, &item)), refused);
  EXPECT_THAT(message_of(gpu_tensor_get_data(x, &address)), refused);
  EXPECT_THAT(message_of(gpu_tensor_to_dlpack_versioned(x, &managed)), refused);
  EXPECT_THAT(message_of(gpu_tensor_write(x, scratch.path("x.npy").c_str())), refused);
  EXPECT_THAT(refusal(gpu_tensor_to_context, x, other.get()), refused);
  EXPECT_THAT(refusal(gpu_tensor_to_context, foreign, context_), refused);
  EXPECT_THAT(message_of(gpu_dgemm(context_, GPU_LAYOUT_ROW_MAJOR, GPU_TRANSPOSE_NO, GPU_TRANSPOSE_NO, 1, 1, 0, 1,
                                   nullptr, 1, nullptr, 1, 0, &item, 1, nullptr)),
              HasSubstr("cannot be recorded"));
  const Tensor doubled = made(gpu_tensor_add, x, x);
  const auto recording = owned(gpu_recording_destroy, gpu_recording_end, context_);
  ASSERT_OK(gpu_tensor_fill(x, 4));
  ASSERT_OK(gpu_recording_replay(recording.get()));
  EXPECT_THAT(doubled.values(), ElementsAre(8));
}

TEST_P(TensorExchange, UnalignedSafetensorsOfAnyTypeAreRead) {
  const Scratch scratch;
  const std::string header = R"({"__metadata__":{"format":"pt"},"u":{"dtype":"U8","shape":[1],"data_offsets":[0,1]},)"
                             R"("f":{"dtype":"F32","shape":[],"data_offsets":[1,5]},)"
                             R"("h":{"dtype":"F16","shape":[1],"data_offsets":[5,7]},)"
                             R"("b":{"dtype":"BF16","shape":[1],"data_offsets":[7,9]}})";
  const std::string whole = safetensors(header, "\xff\0\0\xc0\x3f\0\xc1\x40\x40"s);
  const auto file = owned(gpu_tensor_file_destroy, gpu_tensor_file_read, scratch.write("m", whole).c_str());
  for (const auto& [name, value] : {std::pair{"u", 255.0}, {"f", 1.5}, {"h", -2.5}, {"b", 3.0}}) {
    EXPECT_THAT(made(gpu_tensor_file_get_tensor, file.get(), context_, name, GPU_TENSOR_TYPE_AUTO).values(),
                ElementsAre(value));
  }
  EXPECT_THAT([&] { made(gpu_tensor_file_get_tensor, file.get(), context_, nullptr, GPU_TENSOR_TYPE_AUTO); },
              FailsWith("4 arrays: 'b', 'f', 'h', 'u'"));
  EXPECT_THAT([&] { made(gpu_tensor_file_get_tensor, file.get(), context_, "f", GPU_TENSOR_TYPE_INT64); },
              FailsWith("not a whole number"));
  for (const std::string& damaged : {whole.substr(0, whole.size() - 1), whole.substr(0, 30), safetensors("{]", ""),
                                     safetensors(R"({"a":{"dtype":"F32","shape":[-1],"data_offsets":[4,0]}})", "1234"),
                                     safetensors(R"({"a":{"dtype":"F32","shape":[9],"data_offsets":[0,4]}})", "1234"),
                                     safetensors(R"({"a":3})", "")}) {
    gpu_tensor_file* none = nullptr;
    EXPECT_EQ(gpu_tensor_file_read(scratch.write("bad", damaged).c_str(), &none), GPU_ERROR_BAD_FILE) << damaged;
  }
}

template <class T>
std::string one_array(const std::string& type, const std::vector<T>& values) {
  const std::string data(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T));
  return safetensors(R"({"a":{"dtype":")" + type + R"(","shape":[)" + std::to_string(values.size()) +
                         R"(],"data_offsets":[0,)" + std::to_string(data.size()) + "]}}",
                     data);
}

TEST_P(TensorExchange, LongArraysAreReadToTheirLastValue) {
  const Scratch scratch;
  const auto load = [&](const std::string& bytes) {
    return made(gpu_tensor_read, context_, scratch.write("m", bytes).c_str(), GPU_TENSOR_TYPE_AUTO);
  };
  std::vector<double> values(300'001);
  std::iota(values.begin(), values.end(), -7);
  EXPECT_TRUE(load(one_array("F32", std::vector<float>(values.begin(), values.end()))).values() == values);
  EXPECT_TRUE(load(one_array("I32", std::vector<std::int32_t>(values.begin(), values.end()))).values() == values);
  EXPECT_EQ(load(one_array("F64", values)).info().type, GPU_TENSOR_TYPE_FLOAT32);
  values.back() = 123'456'789;
  EXPECT_TRUE(load(one_array("F64", values)).values() == values);
  values[0] = 0.5;
  EXPECT_THAT([&] { load(one_array("F64", values)); }, FailsWith("element 300000, which is 123456789"));
  values.back() = 1e300;
  EXPECT_THAT([&] { load(one_array("F64", values)); }, FailsWith("element 300000 is 1e.300"));
}

TEST_P(TensorExchange, EveryHalfIsWidenedExactly) {
  std::vector<std::uint16_t> halves(1 << 16);
  std::iota(halves.begin(), halves.end(), 0);
  const Scratch scratch;
  const std::string path = scratch.write("m", one_array("F16", halves));
  const std::vector<double> values = made(gpu_tensor_read, context_, path.c_str(), GPU_TENSOR_TYPE_AUTO).values();
  for (const int bits : halves) {
    const int exponent = (bits >> 10) & 31;
    const int fraction = bits & 1023;
    ASSERT_EQ(std::isnan(values[bits]), exponent == 31 && fraction != 0) << bits;
    ASSERT_EQ(std::signbit(values[bits]), bits >= 0x8000) << bits;
    if (std::isnan(values[bits])) continue;
    const double finite = std::ldexp(exponent == 0 ? fraction : 1024 + fraction, std::max(exponent, 1) - 25);
    ASSERT_EQ(std::abs(values[bits]), exponent == 31 ? HUGE_VAL : finite) << bits;
  }
}

TEST_P(TensorExchange, AnOpenFileOutlivesItsReplacementAndNoticesBeingOverwritten) {
  const Scratch scratch;
  const std::string path = scratch.write("m.safetensors", one_array("F32", std::vector<float>{1, 2}));
  const auto open = [&] { return owned(gpu_tensor_file_destroy, gpu_tensor_file_read, path.c_str()); };
  const auto values_in = [&](const auto& file) {
    return made(gpu_tensor_file_get_tensor, file.get(), context_, nullptr, GPU_TENSOR_TYPE_AUTO).values();
  };
  const auto first = open();
  ASSERT_OK(gpu_tensor_write(full({2}, 5), path.c_str()));
  EXPECT_THAT(values_in(first), ElementsAre(1, 2));

  std::filesystem::last_write_time(path, std::filesystem::last_write_time(path) - std::chrono::hours(1));
  const auto second = open();
  EXPECT_THAT(values_in(second), ElementsAre(5, 5));
  std::string bytes = scratch.read("m.safetensors");
  bytes.back() = 0;
  scratch.write("m.safetensors", bytes);
  EXPECT_THAT([&] { values_in(second); }, FailsWith("overwritten after it was opened"));
}

TEST_P(TensorExchange, IdxFilesAreBigEndianAndMustBeWhole) {
  const Scratch scratch;
  const auto load = [&](const std::string& bytes) {
    return made(gpu_tensor_read, context_, scratch.write("idx", bytes).c_str(), GPU_TENSOR_TYPE_AUTO);
  };
  const std::string whole = "\0\0\x0b\2\0\0\0\1\0\0\0\2\1\0\xff\xfe"s;
  EXPECT_TRUE(is_close(load(whole).read(), {{1, 2}, {256, -2}}));
  EXPECT_THAT([&] { load(whole.substr(0, 15)); }, FailsWith("cut short"));
  EXPECT_THAT([&] { load(whole.substr(0, 6)); }, FailsWith("cut short"));
  EXPECT_THAT([&] { load(whole + "x"); }, FailsWith("holds more"));
}

TEST_P(TensorExchange, DlpackSharesMemoryBothWays) {
  DLManagedTensor* exported = nullptr;
  const Tensor source = floats({{2, 3}, {1, 2, 3, 4, 5, 6}});
  ASSERT_OK(gpu_tensor_to_dlpack(made(gpu_tensor_transpose, source, 0, 1), &exported));
  EXPECT_EQ(exported->dl_tensor.device.device_type, GetParam() == "cpu" ? kDLCPU : kDLCUDA);
  EXPECT_THAT(Shape(exported->dl_tensor.strides, exported->dl_tensor.strides + 2), ElementsAre(1, 3));
  const Tensor imported = made(gpu_tensor_from_dlpack, context_, exported);
  ASSERT_OK(gpu_tensor_mul_in_place(imported, floats({{2}, {1, 10}})));
  std::vector<float> seen(6);
  ASSERT_OK(gpu_memory_copy(context_, seen.data(), exported->dl_tensor.data, 6 * sizeof(float)));
  EXPECT_THAT(seen, ElementsAre(1, 2, 3, 40, 50, 60));
  EXPECT_THAT(source.values(), ElementsAreArray(seen));
}

TEST_P(TensorExchange, DlpackTakesNullStridesOffsetsAndOddAlignment) {
  const Tensor memory = full({16}, 0);
  void* data = nullptr;
  ASSERT_OK(gpu_tensor_get_data(memory, &data));
  int deleted = 0;
  Shape shape{2, 2};
  DLManagedTensor managed{
      {data, {GetParam() == "cpu" ? kDLCPU : kDLCUDA, 0}, 2, {kDLFloat, 32, 1}, shape.data(), nullptr, 0},
      &deleted,
      [](DLManagedTensor* self) { ++*static_cast<int*>(self->manager_ctx); }};
  const std::vector<float> values{1, 2, 3, 4};
  for (const int offset : {0, 3, 4}) {
    ASSERT_OK(gpu_memory_copy(context_, static_cast<char*>(data) + offset, values.data(), 16));
    managed.dl_tensor.byte_offset = offset;
    EXPECT_THAT(made(gpu_tensor_neg, made(gpu_tensor_from_dlpack, context_, &managed)).values(),
                ElementsAre(-1, -2, -3, -4));
  }
  Shape backwards{-1, -2};
  managed.dl_tensor.strides = backwards.data();
  managed.dl_tensor.byte_offset = 16;
  EXPECT_THAT(made(gpu_tensor_from_dlpack, context_, &managed).values(), ElementsAre(4, 2, 3, 1));
  managed.dl_tensor.dtype.bits = 64;
  EXPECT_THAT(refusal(gpu_tensor_from_dlpack, context_, &managed), HasSubstr("float64"));
  managed.dl_tensor.device = {kDLCUDA, 7};
  EXPECT_THAT(refusal(gpu_tensor_from_dlpack, context_, &managed),
              HasSubstr("on cuda:7, and the context is on " + GetParam()));
  EXPECT_EQ(deleted, 4);
}

}  // namespace
