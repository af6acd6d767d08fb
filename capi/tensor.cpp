// The functions of gpu/tensor.h that are not generated from the table of operations.
#include "capi/tensor_handle.hpp"
#include "capi/tensor_options.g.hpp"
#include "libgpu/io/array.hpp"
#include "libgpu/tensor/dlpack.hpp"
#include "libgpu/tensor/files.hpp"
#include "libgpu/tensor/optimizer.hpp"
#include "libgpu/tensor/recording.hpp"

struct gpu_optimizer {
  libgpu::tensor::Optimizer optimizer;
};

struct gpu_recording {
  libgpu::tensor::Recording recording;
};

struct gpu_tensor_file {
  explicit gpu_tensor_file(const char* path, libgpu::io::Header header = libgpu::io::Header::automatic)
      : file(libgpu::io::InputFile(libgpu::capi::text_of(path, "path")), header),
        warnings(libgpu::capi::join_lines(file.warnings())) {
    for (const auto& array : file.arrays()) {
      names.push_back(array.name.c_str());
      types.push_back(array.type_name());
    }
  }

  libgpu::io::ArrayFile file;
  std::string warnings;
  std::vector<const char*> names;
  std::vector<std::string> types;
};

namespace libgpu::capi {

std::vector<tensor::Tensor> tensors_of(const gpu_tensor* const* handles, std::int64_t count, const char* name) {
  std::vector<tensor::Tensor> tensors;
  for (const gpu_tensor* handle : span_of(handles, count, name)) {
    require(handle != nullptr, "{}[{}] is NULL", name, tensors.size());
    tensors.push_back(handle->tensor);
  }
  return tensors;
}

tensor::Engine& engine_of(gpu_context* context) {
  if (!deref(context, "context").tensors)
    context->tensors = std::make_shared<tensor::Engine>(context->placement.device());
  return *context->tensors;
}

namespace {

static_assert(static_cast<int>(tensor::Type::boolean) == GPU_TENSOR_TYPE_BOOL &&
              static_cast<int>(tensor::Approximation::tanh) == GPU_TENSOR_APPROXIMATION_TANH &&
              static_cast<int>(tensor::LossReduction::none) == GPU_TENSOR_REDUCTION_NONE &&
              static_cast<int>(tensor::Padding::circular) == GPU_TENSOR_PADDING_CIRCULAR &&
              static_cast<int>(tensor::Interpolation::bicubic) == GPU_TENSOR_INTERPOLATION_BICUBIC &&
              static_cast<int>(tensor::Method::adam) == GPU_OPTIMIZER_ALGORITHM_ADAM);

void check_values(const tensor::Tensor& tensor, const void* values, std::int64_t count) {
  if (count != tensor.size()) {
    fail(Status::bad_argument, "count is {}, but the tensor of shape {} has {} elements", count, tensor.shape().text(),
         tensor.size());
  }
  require(values != nullptr || count == 0, "values is NULL");
}

template <class Managed>
gpu_status import_dlpack(gpu_context* context, Managed* managed, gpu_tensor** result) {
  return guard([&] {
    gpu_tensor*& created = fresh(result, "result");
    // The handle comes first, since nothing may fail once the tensor owns `managed`.
    auto handle = std::make_unique<gpu_tensor>();
    handle->tensor = from_dlpack(engine_of(context), deref(managed, "managed"));
    created = handle.release();
  });
}

std::optional<tensor::Type> type_to_load(gpu_tensor_type type) {
  return type == GPU_TENSOR_TYPE_AUTO ? std::nullopt : std::optional(type_of(type));
}

}  // namespace
}  // namespace libgpu::capi

using namespace libgpu;
using namespace libgpu::capi;

gpu_status gpu_tensor_create(gpu_context* context, gpu_tensor_type type, int64_t rank, const int64_t* shape,
                             const void* values, gpu_tensor** result) {
  if (values == nullptr) return gpu_tensor_full(context, type, rank, shape, 0, result);
  return deliver(result,
                 [&] { return tensor::from_host(engine_of(context), dims_of(rank, shape), type_of(type), values); });
}

void gpu_tensor_destroy(gpu_tensor* tensor) { delete tensor; }

gpu_status gpu_tensor_get_info(const gpu_tensor* tensor, gpu_tensor_info* info, int64_t struct_size) {
  return guard([&] {
    const auto& self = tensor_of(tensor, "tensor");
    write_struct(info, struct_size,
                 {.struct_size = 0,
                  .type = static_cast<gpu_tensor_type>(self.type()),
                  .requires_grad = node_of(self) ? 1 : 0,
                  .rank = self.rank(),
                  .shape = self.shape().begin(),
                  .strides = self.strides().begin(),
                  .size = self.size(),
                  .device = self.engine().context()->device().id.c_str(),
                  .read_only = self.storage().read_only ? 1 : 0,
                  .reserved = 0},
                 "info");
  });
}

gpu_status gpu_tensor_get_values(const gpu_tensor* tensor, gpu_tensor_type type, void* values, int64_t count) {
  return guard([&] {
    check_values(tensor_of(tensor, "tensor"), values, count);
    read_to_host(tensor->tensor, type_of(type), values);
  });
}

gpu_status gpu_tensor_set_values(gpu_tensor* tensor, gpu_tensor_type type, const void* values, int64_t count) {
  return guard([&] {
    check_values(tensor_of(tensor, "tensor"), values, count);
    write_from_host(tensor->tensor, type_of(type), values);
  });
}

gpu_status gpu_tensor_get_item(const gpu_tensor* tensor, double* value) {
  return guard([&] { deref(value, "value") = item_of(tensor_of(tensor, "tensor")); });
}

gpu_status gpu_tensor_get_data(gpu_tensor* tensor, void** data) {
  return guard([&] {
    void*& address = fresh(data, "data");
    address = tensor_of(tensor, "tensor").expose();
  });
}

gpu_status gpu_tensor_to_context(const gpu_tensor* a, gpu_context* context, gpu_tensor** result) {
  return deliver(result, [&] { return to_engine(tensor_of(a, "a"), engine_of(context)); });
}

gpu_status gpu_tensor_set_requires_grad(gpu_tensor* tensor, int32_t required) {
  return guard([&] { set_requires_gradient(tensor_of(tensor, "tensor"), required != 0); });
}

gpu_status gpu_tensor_backward(gpu_tensor* tensor, const gpu_tensor* grad, int32_t retain_graph) {
  return guard([&] { backward(tensor_of(tensor, "tensor"), optional_tensor(grad), retain_graph != 0); });
}

gpu_status gpu_tensor_get_grad(const gpu_tensor* tensor, gpu_tensor** result) {
  return deliver(result, [&] { return gradient_of(tensor_of(tensor, "tensor")); });
}

gpu_status gpu_tensor_zero_grad(gpu_tensor* tensor) {
  return guard([&] { clear_gradient(tensor_of(tensor, "tensor")); });
}

gpu_status gpu_context_set_grad_enabled(gpu_context* context, int32_t enabled, int32_t* previous) {
  return guard([&] {
    const bool before = std::exchange(engine_of(context).gradients_enabled, enabled != 0);
    if (previous != nullptr) *previous = before ? 1 : 0;
  });
}

gpu_status gpu_optimizer_options_init(gpu_optimizer_options* options, int64_t struct_size) {
  return init_options(options, struct_size);
}

gpu_status gpu_optimizer_create(int64_t count, gpu_tensor* const* parameters, const gpu_optimizer_options* options,
                                gpu_optimizer** optimizer) {
  return guard([&] {
    gpu_optimizer*& created = fresh(optimizer, "optimizer");
    tensor::OptimizerOptions settings;
    load(read_options(options), settings);
    created = new gpu_optimizer{{tensors_of(parameters, count, "parameters"), settings}};
  });
}

void gpu_optimizer_destroy(gpu_optimizer* optimizer) { delete optimizer; }

gpu_status gpu_optimizer_step(gpu_optimizer* optimizer) {
  return guard([&] { deref(optimizer, "optimizer").optimizer.step(); });
}

gpu_status gpu_optimizer_zero_grad(gpu_optimizer* optimizer) {
  return guard([&] { deref(optimizer, "optimizer").optimizer.clear_gradients(); });
}

gpu_status gpu_optimizer_set_learning_rate(gpu_optimizer* optimizer, double learning_rate) {
  return guard([&] { deref(optimizer, "optimizer").optimizer.set_learning_rate(learning_rate); });
}

gpu_status gpu_optimizer_get_learning_rate(const gpu_optimizer* optimizer, double* learning_rate) {
  return guard(
      [&] { deref(learning_rate, "learning_rate") = deref(optimizer, "optimizer").optimizer.learning_rate(); });
}

gpu_status gpu_optimizer_write(const gpu_optimizer* optimizer, const char* path) {
  return guard([&] { deref(optimizer, "optimizer").optimizer.save(text_of(path, "path")); });
}

gpu_status gpu_optimizer_read(gpu_optimizer* optimizer, const char* path) {
  return guard([&] { deref(optimizer, "optimizer").optimizer.restore(text_of(path, "path")); });
}

gpu_status gpu_recording_begin(gpu_context* context) {
  return guard([&] { begin_recording(engine_of(context)); });
}

gpu_status gpu_recording_end(gpu_context* context, gpu_recording** recording) {
  return guard([&] {
    if (recording != nullptr) *recording = nullptr;
    tensor::Recording ended(engine_of(context));
    gpu_recording*& created = fresh(recording, "recording");
    created = new gpu_recording{std::move(ended)};
  });
}

gpu_status gpu_recording_replay(gpu_recording* recording) {
  return guard([&] { deref(recording, "recording").recording.replay(); });
}

void gpu_recording_destroy(gpu_recording* recording) { delete recording; }

gpu_status gpu_tensor_file_read(const char* path, gpu_tensor_file** file) {
  return gpu_tensor_file_read_with_header(path, GPU_ARRAY_HEADER_AUTO, file);
}

gpu_status gpu_tensor_file_read_with_header(const char* path, gpu_array_header header, gpu_tensor_file** file) {
  return guard([&] {
    gpu_tensor_file*& created = fresh(file, "file");
    created = new gpu_tensor_file(path, enum_of(header, io::Header::automatic, io::Header::absent, "header"));
  });
}

void gpu_tensor_file_destroy(gpu_tensor_file* file) { delete file; }

gpu_status gpu_tensor_file_get_info(const gpu_tensor_file* file, gpu_tensor_file_info* info, int64_t struct_size) {
  return guard([&] {
    const gpu_tensor_file& self = deref(file, "file");
    write_struct(info, struct_size, {0, std::ssize(self.names), self.names.data(), self.warnings.c_str()}, "info");
  });
}

gpu_status gpu_tensor_file_get_array(const gpu_tensor_file* file, const char* name, gpu_tensor_file_array* array,
                                     int64_t struct_size) {
  return guard([&] {
    const io::StoredArray& found = deref(file, "file").file.find(optional_text(name));
    if (found.unreadable_type.empty()) found.check_length(file->file.name());
    write_struct(array, struct_size,
                 {.struct_size = 0,
                  .rank = std::ssize(found.shape),
                  .shape = found.shape.data(),
                  .stored_type = file->types[&found - file->file.arrays().data()].c_str(),
                  .readable = found.unreadable_type.empty() ? 1 : 0,
                  .of_integers = tensor::is_of_integers(file->file, found) ? 1 : 0},
                 "array");
  });
}

gpu_status gpu_tensor_file_get_float64(const gpu_tensor_file* file, const char* name, double* values, int64_t count) {
  return guard([&] {
    const io::ArrayFile& self = deref(file, "file").file;
    copy_out(self.find(optional_text(name)).decode<double>(self.name()), values, count, "values");
  });
}

gpu_status gpu_array_write_float64(const char* path, int64_t rank, const int64_t* shape, const double* values) {
  return guard([&] {
    const std::span lengths = span_of(shape, rank, "shape");
    tensor::save_doubles(text_of(path, "path"), lengths, span_of(values, io::count_elements(lengths), "values"));
  });
}

gpu_status gpu_tensor_file_get_tensor(const gpu_tensor_file* file, gpu_context* context, const char* name,
                                      gpu_tensor_type type, gpu_tensor** result) {
  return deliver(result, [&] {
    return load(engine_of(context), deref(file, "file").file, optional_text(name), type_to_load(type));
  });
}

gpu_status gpu_tensor_file_write(const char* path, int64_t count, const char* const* names,
                                 const gpu_tensor* const* tensors) {
  return guard([&] {
    std::vector<std::string> labels;
    for (const char* name : span_of(names, count, "names")) labels.push_back(text_of(name, "a name"));
    tensor::save(labels, tensors_of(tensors, count, "tensors"), text_of(path, "path"));
  });
}

gpu_status gpu_tensor_read(gpu_context* context, const char* path, gpu_tensor_type type, gpu_tensor** result) {
  return deliver(
      result, [&] { return load(engine_of(context), gpu_tensor_file(path).file, std::nullopt, type_to_load(type)); });
}

gpu_status gpu_tensor_write(const gpu_tensor* tensor, const char* path) {
  return guard([&] { save(tensor_of(tensor, "tensor"), text_of(path, "path")); });
}

gpu_status gpu_tensor_to_dlpack(const gpu_tensor* tensor, DLManagedTensor** result) {
  return guard([&] {
    DLManagedTensor*& created = fresh(result, "result");
    created = to_dlpack(tensor_of(tensor, "tensor"));
  });
}

gpu_status gpu_tensor_to_dlpack_versioned(const gpu_tensor* tensor, DLManagedTensorVersioned** result) {
  return guard([&] {
    DLManagedTensorVersioned*& created = fresh(result, "result");
    created = to_versioned_dlpack(tensor_of(tensor, "tensor"));
  });
}

gpu_status gpu_tensor_from_dlpack(gpu_context* context, DLManagedTensor* managed, gpu_tensor** result) {
  return import_dlpack(context, managed, result);
}

gpu_status gpu_tensor_from_dlpack_versioned(gpu_context* context, DLManagedTensorVersioned* managed,
                                            gpu_tensor** result) {
  return import_dlpack(context, managed, result);
}
