#include "gpu/core.h"

#include <array>

#include "capi/core_options.g.hpp"
#include "libgpu/core/buffer.hpp"
#include "libgpu/cuda/devices.hpp"
#include "libgpu/io/array.hpp"
#include "libgpu/io/output.hpp"
#include "libgpu/tensor/engine.hpp"

struct gpu_buffer {
  std::shared_ptr<libgpu::Context> context;
  libgpu::Buffer<char> memory;
};

struct gpu_array {
  libgpu::io::Array<float> array;
  std::string warnings = libgpu::capi::join_lines(array.warnings);
};

namespace libgpu::capi {
namespace {

/// Fixed, so that reporting a lack of memory needs none.
thread_local std::array<char, 2048> last_error{};

ContextOptions settings_of(const gpu_context_options& given) {
  ContextOptions settings;
  struct {
    std::optional<std::string> device_name;
  } unparsed;
  load(given, settings, unparsed);
  if (unparsed.device_name) settings.device = parse_device(*unparsed.device_name);
  if (given.adopt_stream != 0) settings.stream = given.stream;
  return settings;
}

Placement& with_all_work_queued(gpu_context* context) {
  if (deref(context, "context").tensors) context->tensors->flush();
  return context->placement;
}

void copy_text(std::string_view text, std::span<char> to) { to[text.copy(to.data(), to.size() - 1)] = '\0'; }

}  // namespace

static_assert(static_cast<int>(Status::bad_argument) == GPU_ERROR_BAD_ARGUMENT &&
              static_cast<int>(Status::internal) == GPU_ERROR_INTERNAL);
static_assert(static_cast<int>(Backend::cuda) == GPU_BACKEND_CUDA);

gpu_status report(Failure failure) noexcept {
  copy_text(failure.message, last_error);
  return static_cast<gpu_status>(failure.status);
}

ProgressCallback progress_of(gpu_progress_callback callback, void* user_data) {
  if (callback == nullptr) return {};
  return [=](const Progress& now) {
    const gpu_progress progress{sizeof(gpu_progress), now.fraction, now.seconds, now.value};
    return callback(&progress, user_data) != 0;
  };
}

std::string join_lines(const std::vector<std::string>& lines) {
  std::string text;
  for (const std::string& line : lines) text.append(line).append("\n");
  return text;
}

std::vector<const char*> pointers_to(const std::vector<std::string>& strings) {
  std::vector<const char*> pointers(strings.size());
  std::ranges::transform(strings, pointers.begin(), [](const std::string& each) { return each.c_str(); });
  return pointers;
}

}  // namespace libgpu::capi

using namespace libgpu;
using namespace libgpu::capi;

const char* gpu_version(void) { return GPU_VERSION; }

const char* gpu_last_error(void) { return last_error.data(); }

gpu_status gpu_device_count(int32_t* count) {
  return guard([&] { deref(count, "count") = static_cast<int32_t>(list_devices().size()); });
}

gpu_status gpu_device_get_info(int32_t index, gpu_device_info* info, int64_t struct_size) {
  return guard([&] {
    const std::vector<DeviceInfo> devices = list_devices();
    require(index >= 0 && index < std::ssize(devices), "index is {}; it must be from 0 to {}", index,
            devices.size() - 1);
    const DeviceInfo& device = devices[index];
    gpu_device_info filled{};
    copy_text(device.id, filled.id);
    copy_text(device.name, filled.name);
    copy_text(device.features, filled.features);
    filled.backend = static_cast<gpu_backend>(device.backend);
    filled.processors = device.processors;
    filled.memory = device.memory;
    write_struct(info, struct_size, filled, "info");
  });
}

gpu_status gpu_context_options_init(gpu_context_options* options, int64_t struct_size) {
  return init_options(options, struct_size);
}

gpu_status gpu_context_create(const gpu_context_options* options, gpu_context** context) {
  return guard([&] {
    gpu_context*& created = fresh(context, "context");
    created = new gpu_context(settings_of(read_options(options)));
  });
}

void gpu_context_destroy(gpu_context* context) { delete context; }

gpu_status gpu_context_get_info(const gpu_context* context, gpu_context_info* info, int64_t struct_size) {
  return guard([&] {
    const Context& self = *placement_of(context).device();
    const MemoryPool::Usage usage = context->placement.usage();
    write_struct(info, struct_size,
                 {.struct_size = 0,
                  .device = self.device().id.c_str(),
                  .device_name = self.device().name.c_str(),
                  .backend = static_cast<gpu_backend>(self.backend()),
                  .threads = self.threads(),
                  .stream = self.native_stream(),
                  .memory_in_use = usage.in_use,
                  .memory_cached = usage.cached,
                  .memory_peak = usage.peak},
                 "info");
  });
}

gpu_status gpu_context_get_state(const gpu_context* context, gpu_context_state* state, int64_t struct_size) {
  return guard([&] {
    const Placement& self = placement_of(context);
    const MemoryPool::Usage usage = self.usage();
    write_struct(state, struct_size,
                 {.struct_size = 0,
                  .is_open = self.opened_device() != nullptr ? 1 : 0,
                  .last_device = self.last_device(),
                  .warnings = self.warning().c_str(),
                  .memory_in_use = usage.in_use,
                  .memory_cached = usage.cached,
                  .memory_peak = usage.peak},
                 "state");
  });
}

gpu_status gpu_context_start(gpu_context* context) {
  return guard([&] { placement_of(context).start(); });
}

gpu_status gpu_context_synchronize(gpu_context* context) {
  return guard([&] {
    if (deref(context, "context").tensors) return context->tensors->synchronize();
    if (Context* device = context->placement.opened_device()) device->synchronize();
  });
}

gpu_status gpu_context_order_after(gpu_context* context, void* stream) {
  return guard([&] {
    Context& self = *with_all_work_queued(context).device();
    self.order_streams(stream, self.native_stream());
  });
}

gpu_status gpu_context_order_before(gpu_context* context, void* stream) {
  return guard([&] {
    Context& self = *with_all_work_queued(context).device();
    self.order_streams(self.native_stream(), stream);
  });
}

gpu_status gpu_context_trim(gpu_context* context) {
  return guard([&] { with_all_work_queued(context).trim(); });
}

gpu_status gpu_buffer_create(gpu_context* context, gpu_memory_kind kind, int64_t bytes, gpu_buffer** buffer) {
  return guard([&] {
    gpu_buffer*& created = fresh(buffer, "buffer");
    const std::shared_ptr<Context>& owner = placement_of(context).device();
    const bool on_host = enum_of<int>(kind, GPU_MEMORY_DEVICE, GPU_MEMORY_HOST, "kind") == GPU_MEMORY_HOST;
    require(bytes >= 0, "bytes is {}; it must not be negative", bytes);
    created = new gpu_buffer{owner, Buffer<char>(on_host ? owner->staging_pool() : owner->pool(), bytes, "a buffer")};
  });
}

void gpu_buffer_destroy(gpu_buffer* buffer) { delete buffer; }

void* gpu_buffer_data(gpu_buffer* buffer) { return buffer == nullptr ? nullptr : buffer->memory.data(); }

gpu_status gpu_memory_copy(gpu_context* context, void* to, const void* from, int64_t bytes) {
  return guard([&] {
    placement_of(context).device()->copy(span_of(static_cast<char*>(to), bytes, "to").data(),
                                         span_of(static_cast<const char*>(from), bytes, "from").data(), bytes);
  });
}

gpu_status gpu_array_read(const char* path, gpu_array** array) {
  return gpu_array_read_with_header(path, GPU_ARRAY_HEADER_AUTO, array);
}

gpu_status gpu_array_read_with_header(const char* path, gpu_array_header header, gpu_array** array) {
  return guard([&] {
    gpu_array*& created = fresh(array, "array");
    created = new gpu_array{io::read_array<float>(
        io::read_input(text_of(path, "path")), enum_of(header, io::Header::automatic, io::Header::absent, "header"))};
  });
}

void gpu_array_destroy(gpu_array* array) { delete array; }

gpu_status gpu_array_get_info(const gpu_array* array, gpu_array_info* info, int64_t struct_size) {
  return guard([&] {
    const io::Array<float>& self = deref(array, "array").array;
    write_struct(info, struct_size,
                 {0, std::ssize(self.shape), self.shape.data(), self.values.data(), array->warnings.c_str()}, "info");
  });
}

gpu_status gpu_array_write(const char* path, int64_t rank, const int64_t* shape, const float* values) {
  return guard([&] {
    const auto lengths = span_of(shape, rank, "shape");
    io::write_array(text_of(path, "path"), lengths, span_of(values, io::count_elements(lengths), "values"));
  });
}

gpu_status gpu_file_check_writable(const char* path) {
  return guard([&] { io::check_writable(text_of(path, "path")); });
}
