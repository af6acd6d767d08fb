/// @file
/// Devices, contexts, memory, progress and files of numbers, for C++20. The C headers document each call.
///
/// A wrapper owns its handle and is move-only; get() lends the handle to C calls. One that was moved from throws when
/// it is used. An option that is left empty takes the library's default. What an info() points to lives as long as its
/// owner.
#pragma once

#include <cstdint>
#include <exception>
#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "gpu/error.hpp"

namespace gpu {

using Index = std::int64_t;
using Path = std::filesystem::path;
using Strings = std::vector<std::string>;
using Progress = gpu_progress;

/// Watches a long call. What `progress` throws cancels the call and reaches its caller. After a request on `stop`, the
/// call returns its best so far.
struct Monitor {
  std::function<void(const Progress&)> progress{};
  std::stop_token stop{};
};

namespace detail {

template <class T>
class Owner {
 public:
  explicit Owner(Handle<T> handle) : handle_(std::move(handle)) {}
  [[nodiscard]] T* get() const noexcept { return handle_.get(); }

 private:
  Handle<T> handle_;
};

inline void require(bool holds, const char* message) {
  if (!holds) throw Error(Status::bad_argument, message);
}

inline const char* text(const std::string& value) {
  require(value.find('\0') == std::string::npos, "a string holds a zero byte");
  return value.c_str();
}
inline const char* text(const Path& path) { return text(path.native()); }
template <class Text>
const char* text_or_null(const Text& value) {
  return value.empty() ? nullptr : text(value);
}

template <class Texts>
std::vector<const char*> texts(const Texts& values) {
  std::vector<const char*> pointers;
  pointers.reserve(values.size());
  for (const auto& value : values) pointers.push_back(text(value));
  return pointers;
}

inline Strings strings(const char* const* values, Index count) { return {values, values + count}; }

inline Strings lines(std::string_view joined) {
  Strings found;
  for (std::size_t end = 0; (end = joined.find('\n')) != std::string_view::npos; joined.remove_prefix(end + 1)) {
    found.emplace_back(joined.substr(0, end));
  }
  return found;
}

template <class Enum>
std::int32_t code(Enum value) {
  return static_cast<std::int32_t>(value);
}

template <class Field, class Value>
void set_if_given(Field& field, const std::optional<Value>& value) {
  if (value) field = static_cast<Field>(*value);
}

/// Copies a member of an options struct into the C struct's field.
template <class Field, class Value>
void set_option(Field& field, const Value& value) {
  if constexpr (std::is_pointer_v<Field>) {
    field = text_or_null(value);
  } else if constexpr (requires { value.has_value(); }) {
    set_if_given(field, value);
  } else {
    field = static_cast<Field>(value);
  }
}

/// Whether `count` elements fill that shape. The product is taken in floating point, so that it cannot overflow.
inline bool fills(std::size_t count, std::span<const Index> shape) {
  double product = 1;
  for (const Index length : shape) product *= static_cast<double>(length);
  return product == static_cast<double>(count);
}

/// Carries a Monitor through a C callback, which no exception may cross.
class Relay {
 public:
  explicit Relay(const Monitor& monitor) : monitor_(monitor) {}

  static std::int32_t on_progress(const gpu_progress* progress, void* self) noexcept {
    return static_cast<Relay*>(self)->call(static_cast<Relay*>(self)->monitor_.progress, *progress);
  }

  template <class Callback, class Argument>
  std::int32_t call(const Callback& callback, const Argument& argument) noexcept {
    try {
      if (callback && !thrown_) callback(argument);
    } catch (...) {
      thrown_ = std::current_exception();
    }
    return thrown_ || monitor_.stop.stop_requested() ? 1 : 0;
  }

  /// Throws what the callback threw, or the call's error. Returns false if the call was cancelled.
  bool finish(gpu_status status) const {  // NOLINT(modernize-use-nodiscard): most callers only want it to throw.
    if (thrown_) std::rethrow_exception(thrown_);
    if (status != GPU_ERROR_CANCELLED) check(status);
    return status == GPU_OK;
  }

  /// As create(), for a call that gives a handle when it is cancelled too.
  template <class T, class Function, class... Args>
  Handle<T> create(Function function, Args... args) const {
    T* made = nullptr;
    const gpu_status status = function(args..., &made);
    Handle<T> handle(made);
    if (!finish(status) && !handle) check(status);
    return handle;
  }

 private:
  const Monitor& monitor_;
  std::exception_ptr thrown_;
};

}  // namespace detail

inline std::string_view version() { return gpu_version(); }

/// Lists the CPU, and then the CUDA GPUs.
inline std::vector<gpu_device_info> devices() {
  std::int32_t count = 0;
  check(gpu_device_count(&count));
  std::vector<gpu_device_info> found;
  found.reserve(count);
  for (std::int32_t i = 0; i < count; ++i) found.push_back(detail::filled<gpu_device_info>(gpu_device_get_info, i));
  return found;
}

struct ContextOptions {
  std::string device = "auto";
  int threads = 0;
  bool portable_kernels = false;
  Index memory_limit = 0;
  std::optional<void*> stream{};  ///< A cudaStream_t to adopt.
};

class Context : public detail::Owner<gpu_context> {
 public:
  explicit Context(const ContextOptions& options = {}) : Owner(open(options)) {}

  [[nodiscard]] gpu_context_info info() const { return detail::filled<gpu_context_info>(gpu_context_get_info, get()); }
  void synchronize() const { check(gpu_context_synchronize(get())); }
  void order_after(void* stream) const { check(gpu_context_order_after(get(), stream)); }
  void order_before(void* stream) const { check(gpu_context_order_before(get(), stream)); }
  void trim() const { check(gpu_context_trim(get())); }

  /// Copies between host and device memory, in any direction.
  template <class T>
  void copy(std::span<T> to, std::type_identity_t<std::span<const T>> from) const {
    static_assert(std::is_trivially_copyable_v<T>);
    detail::require(to.size() == from.size(), "the two sides of a copy differ in length");
    check(gpu_memory_copy(get(), to.data(), from.data(), static_cast<Index>(to.size_bytes())));
  }

 private:
  static detail::Handle<gpu_context> open(const ContextOptions& options) {
    auto given = detail::filled<gpu_context_options>(gpu_context_options_init);
    given.device = detail::text(options.device);
    given.threads = options.threads;
    given.portable_kernels = options.portable_kernels ? 1 : 0;
    given.memory_limit = options.memory_limit;
    given.stream = options.stream.value_or(nullptr);
    given.adopt_stream = options.stream ? 1 : 0;
    return detail::create<gpu_context>(gpu_context_create, &given);
  }
};

/// Uninitialised memory from a context's pool.
template <class T>
class Buffer : public detail::Owner<gpu_buffer> {
 public:
  Buffer(const Context& context, Index size, Memory memory = Memory::device)
      : Owner(detail::create<gpu_buffer>(gpu_buffer_create, context.get(), detail::code(memory), bytes_of(size))),
        size_(size) {}

  /// The host cannot read a GPU's memory through it.
  [[nodiscard]] std::span<T> span() const {
    return {static_cast<T*>(gpu_buffer_data(get())), get() == nullptr ? 0 : static_cast<std::size_t>(size_)};
  }

 private:
  static Index bytes_of(Index size) {
    detail::require(size >= 0 && size <= INT64_MAX / Index{sizeof(T)},
                    "a buffer's size is negative or beyond any memory");
    return size * Index{sizeof(T)};
  }

  Index size_;
};

inline void check_writable(const Path& path) { check(gpu_file_check_writable(detail::text(path))); }

namespace detail {

inline gpu_array_header header_of(std::optional<bool> header) {
  if (!header) return GPU_ARRAY_HEADER_AUTO;
  return *header ? GPU_ARRAY_HEADER_YES : GPU_ARRAY_HEADER_NO;
}

}  // namespace detail

/// An array in host memory, in row-major order.
struct Array {
  std::vector<Index> shape{};
  std::vector<float> values{};
  Strings warnings{};

  /// `header` says whether a table's first row names its columns, where that is ambiguous.
  static Array read(const Path& path, std::optional<bool> header = {}) {
    const auto handle =
        header ? detail::create<gpu_array>(gpu_array_read_with_header, detail::text(path), detail::header_of(header))
               : detail::create<gpu_array>(gpu_array_read, detail::text(path));
    const auto info = detail::filled<gpu_array_info>(gpu_array_get_info, handle.get());
    Array array{.shape = {info.shape, info.shape + info.rank}, .warnings = detail::lines(info.warnings)};
    Index count = 1;
    for (const Index length : array.shape) count *= length;
    array.values.assign(info.values, info.values + count);
    return array;
  }

  void write(const Path& path) const {
    detail::require(detail::fills(values.size(), shape), "the array's values do not fill its shape");
    check(gpu_array_write(detail::text(path), std::ssize(shape), shape.data(), values.data()));
  }
};

}  // namespace gpu
