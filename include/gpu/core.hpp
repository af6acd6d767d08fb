/// @file
/// Devices, contexts, memory, progress and files of numbers, for C++20. The C headers document each call.
///
/// A wrapper owns its handle and is move-only; get() lends the handle to C calls. One that was moved from throws when
/// it is used. An option that is left empty takes the library's default. What an info() points to lives as long as its
/// owner.
#pragma once

#include "gpu/common.hpp"
#include "gpu/core_options.g.hpp"

namespace gpu {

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

class Context : public detail::Owner<gpu_context> {
 public:
  explicit Context(const ContextOptions& options = {}) : Owner(open(options)) {}

  [[nodiscard]] gpu_context_info info() const { return detail::filled<gpu_context_info>(gpu_context_get_info, get()); }
  [[nodiscard]] gpu_context_state state() const {
    return detail::filled<gpu_context_state>(gpu_context_get_state, get());
  }
  void start() const { check(gpu_context_start(get())); }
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
    auto given = detail::plain_options(options);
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
