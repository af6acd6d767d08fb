#include "libgpu/tensor/files.hpp"

#include "libgpu/core/fail.hpp"
#include "libgpu/core/host_memory.hpp"
#include "libgpu/io/array.hpp"
#include "libgpu/tensor/ops/ops.hpp"

namespace libgpu::tensor {
namespace {

template <class T>
std::vector<T> values_of(const Tensor& tensor) {
  require_host_memory(static_cast<double>(tensor.size()) * sizeof(T), "saving a tensor");
  std::vector<T> values(tensor.size());
  read_to_host(tensor, tensor.type(), values.data());
  return values;
}

}  // namespace

Tensor load(Engine& engine, const io::ArrayFile& file, const std::optional<std::string>& name,
            std::optional<Type> type) {
  const io::StoredArray& array = file.find(name);
  if (std::ssize(array.shape) > most_axes) {
    fail(Status::bad_file, "{}: its rank is {}; a tensor has at most {} axes", file.name(), array.shape.size(),
         most_axes);
  }
  if (type ? *type == Type::int64 : array.holds_integers()) {
    return from_host(engine, Dims(array.shape), Type::int64, array.decode<Index>(file.name()).data());
  }
  return from_host(engine, Dims(array.shape), Type::float32, array.decode<float>(file.name()).data());
}

void save(const Tensor& tensor, const std::string& path) {
  if (tensor.type() == Type::int64)
    return io::write_array<Index>(path, tensor.shape().span(), values_of<Index>(tensor));
  io::write_array<float>(path, tensor.shape().span(), values_of<float>(tensor));
}

void save(std::span<const std::string> names, std::span<const Tensor> tensors, const std::string& path) {
  std::vector<io::ArrayToWrite> arrays;
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    const Tensor& tensor = tensors[i];
    arrays.push_back({.name = names[i],
                      .integers = tensor.type() == Type::int64,
                      .shape = {tensor.shape().begin(), tensor.shape().end()},
                      .fetch = [&](void* values) { read_to_host(tensor, tensor.type(), values); }});
  }
  io::write_safetensors(path, std::move(arrays), {});
}

}  // namespace libgpu::tensor
