// What every C function needs: the exception guard, and checked conversions of its arguments.
#pragma once

#include <algorithm>
#include <cstring>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "gpu/core.h"
#include "libgpu/core/fail.hpp"
#include "libgpu/core/progress.hpp"
#include "libgpu/cuda/placement.hpp"
#include "libgpu/io/letters.hpp"

namespace libgpu::tensor {
class Engine;
}

struct gpu_context {
  explicit gpu_context(const libgpu::ContextOptions& options) : placement(options) {}
  gpu_context(const gpu_context&) = delete;
  gpu_context& operator=(const gpu_context&) = delete;
  /// Releases its ranks, though other handles may keep the context alive.
  ~gpu_context();

  mutable libgpu::Placement placement;                        ///< Even a question may open the device.
  std::shared_ptr<libgpu::tensor::Engine> tensors = nullptr;  ///< Made on first use.
};

namespace libgpu::capi {

gpu_status report(Failure failure) noexcept;

/// Runs `body`, and turns whatever it throws into a status and this thread's last error.
template <class Body>
gpu_status guard(const Body& body) noexcept {
  try {
    body();
    return GPU_OK;
  } catch (...) {
    return report(present_failure());
  }
}

template <class T>
T& deref(T* pointer, const char* name) {
  require(pointer != nullptr, "{} is NULL", name);
  return *pointer;
}

inline Placement& placement_of(const gpu_context* context) { return deref(context, "context").placement; }

/// The place for a new handle, cleared so that a failure leaves NULL.
template <class T>
T*& fresh(T** handle, const char* name) {
  return deref(handle, name) = nullptr;
}

inline std::string text_of(const char* text, const char* name) { return &deref(text, name); }

inline std::string utf8_text(const char* text, const char* name) {
  std::string own = text_of(text, name);
  require(io::is_utf8(own), "{} is not UTF-8", name);
  return own;
}

inline std::optional<std::string> optional_text(const char* text) {
  return text == nullptr ? std::nullopt : std::optional<std::string>(text);
}

template <class T>
std::span<T> span_of(T* data, std::int64_t count, const char* name) {
  require(count >= 0, "the length of {} is {}; it must not be negative", name, count);
  require(data != nullptr || count == 0, "{} is NULL", name);
  return {data, static_cast<std::size_t>(count)};
}

/// None for a null array.
inline std::vector<std::string> optional_names(const char* const* names, std::int64_t count, const char* name) {
  std::vector<std::string> own;
  for (const char* each : span_of(names, names == nullptr ? 0 : count, name)) own.push_back(utf8_text(each, name));
  return own;
}

/// Copies into the caller's array, whose length must be right.
template <class T>
void copy_out(const std::vector<T>& from, T* to, std::int64_t count, const char* name) {
  require(count == std::ssize(from), "{} has room for {} values, but there are {}", name, count, from.size());
  std::ranges::copy(from, span_of(to, count, name).begin());
}

template <class Enum>
Enum enum_of(std::int32_t value, Enum first, Enum last, const char* name) {
  require(value >= static_cast<int>(first) && value <= static_cast<int>(last), "{} is {}; it must be from {} to {}",
          name, value, static_cast<int>(first), static_cast<int>(last));
  return static_cast<Enum>(value);
}

/// No struct comes near this size, so a larger one is an uninitialised number.
constexpr std::int64_t largest_struct = 4096;

inline void check_struct_size(std::int64_t size, const char* name) {
  require(size >= std::int64_t{sizeof(std::int64_t)} && size <= largest_struct && size % 4 == 0,
          "the struct_size of {} is {}; it must be sizeof the struct, as its _init sets it", name, size);
}

/// Fills the caller's struct, which may be an older, smaller one. Fields of a newer one are zeroed.
template <class Struct>
void write_struct(Struct* to, std::int64_t size, Struct value, const char* name) {
  check_struct_size(size, name);
  value.struct_size = size;
  std::memset(&deref(to, name), 0, size);
  std::memcpy(to, &value, std::min<std::size_t>(size, sizeof(Struct)));
}

/// Fields that the caller's struct lacks keep their defaults. One that this library lacks must be zero.
template <class Struct>
Struct read_struct(const Struct* from, Struct defaults, const char* name) {
  if (from == nullptr) return defaults;
  check_struct_size(from->struct_size, name);
  const std::span bytes(reinterpret_cast<const char*>(from), from->struct_size);
  const std::size_t known = std::min(bytes.size(), sizeof(Struct));
  require(std::ranges::all_of(bytes.subspan(known), [](char byte) { return byte == 0; }),
          "{} sets a field that this version of libgpu does not have", name);
  std::memcpy(&defaults, from, known);
  return defaults;
}

ProgressCallback progress_of(gpu_progress_callback callback, void* user_data);

std::string join_lines(const std::vector<std::string>& lines);
std::vector<const char*> pointers_to(const std::vector<std::string>& strings);

}  // namespace libgpu::capi
