// libFuzzer's entry, for the reader that GPU_FUZZ_READER names. An input is read whole, and again with its last byte
// taken off to pick the options.
#include <cstdint>
#include <cstdlib>

#include "tests/fuzz/readers.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const std::string reader = [] {
    testing::cap_memory(600L << 20);
    const char* name = std::getenv("GPU_FUZZ_READER");
    return name == nullptr ? "problem" : name;
  }();
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  testing::feed(reader, bytes, 0);
  if (size > 0) testing::feed(reader, bytes.substr(0, size - 1), data[size - 1]);
  return 0;
}
