// Copies between the caller's memory and tensors.
#include <algorithm>
#include <cmath>
#include <limits>

#include "libgpu/core/fail.hpp"
#include "libgpu/core/host_memory.hpp"
#include "libgpu/tensor/ops/ops.hpp"

namespace libgpu::tensor {
namespace {

using Produce = std::function<void(const TakePiece&)>;

Produce all_at_once(const Dims& shape, const void* values) {
  return [&shape, values](const TakePiece& take) { take(0, shape.product(), values); };
}

void upload(const Tensor& to, const Produce& produce) {
  auto* target = static_cast<char*>(to.output<void>());
  const Index width = bytes_of(to.type());
  const bool keeps_bounds = to.type() == Type::int64 && to.is_whole() && to.size() > 0;
  Index lowest = std::numeric_limits<Index>::max();
  Index highest = std::numeric_limits<Index>::min();
  produce([&](Index first, Index count, const void* values) {
    to.engine().copy(target + (first * width), values, count * width);
    if (!keeps_bounds) return;
    const auto [least, most] = std::ranges::minmax(std::span(static_cast<const Index*>(values), count));
    lowest = std::min(lowest, least);
    highest = std::max(highest, most);
  });
  if (keeps_bounds) to.storage().bounds = {lowest, highest};
}

void download(const Tensor& from, void* values) {
  const auto once = without_recording(from.engine());
  const Tensor source = packed(from);
  from.engine().copy(values, source.input<void>(), from.size() * bytes_of(from.type()));
}

/// Uploads values outside any recording. A replay cannot read the caller's memory, so it copies from this tensor.
Tensor constant_of(Engine& engine, const Dims& shape, Type type, const Produce& produce) {
  const auto once = without_recording(engine);
  Tensor tensor = Tensor::empty(engine, shape, type);
  upload(tensor, produce);
  return tensor;
}

}  // namespace

Tensor from_host(Engine& engine, const Dims& shape, Type type, const void* values) {
  return from_pieces(engine, shape, type, all_at_once(shape, values));
}

Tensor from_pieces(Engine& engine, const Dims& shape, Type type, const Produce& produce) {
  const Tensor tensor = constant_of(engine, shape, type, produce);
  return engine.tape ? copy_of(tensor) : tensor;
}

void write_from_host(const Tensor& tensor, Type type, const void* values) {
  Engine& engine = tensor.engine();
  {
    // A leaf may get new values. Any other tracked tensor would then disagree with its place in the graph.
    const Tensor& base = tensor.history().base ? tensor.history().base : tensor;
    require(!is_tracked(base) || node_of(base)->is_leaf(),
            "set_values: this tensor's gradient follows from how it was computed; use assign, or turn gradients off");
    const auto untracked = without_gradients(engine);
    check_writable("set_values", tensor, false);
  }
  const Produce produce = all_at_once(tensor.shape(), values);
  if (!engine.tape && type == tensor.type() && tensor.layout().is_contiguous()) return upload(tensor, produce);
  store_exactly("set_values", tensor, constant_of(engine, tensor.shape(), type, produce));
}

void read_to_host(const Tensor& tensor, Type type, void* values) {
  tensor.engine().check_not_recording("reading a tensor's values on the host");
  download(as_type("get_values", tensor, type), values);
}

std::vector<Index> integers_of(const Tensor& tensor) {
  std::vector<Index> values(tensor.size());
  download(tensor, values.data());
  return values;
}

double magnitude_of(const Tensor& tensor) {
  const auto size_of = [](Index value) { return std::abs(static_cast<double>(value)); };
  const Storage& storage = tensor.storage();
  if (storage.bounds && !storage.exposed && tensor.is_whole())
    return std::max(size_of(storage.bounds->first), size_of(storage.bounds->second));
  double most = 0;
  for (const Index value : integers_of(tensor)) most = std::max(most, size_of(value));
  return most;
}

Tensor scalar_like(const Tensor& like, Index value) {
  if (like.type() == Type::float32) return filled(like.engine(), {}, static_cast<double>(value), like.type());
  return from_host(like.engine(), {}, Type::int64, &value);
}

double item_of(const Tensor& tensor) {
  if (tensor.size() != 1)
    fail(Status::bad_argument, "item: the shape {} has not exactly one element", tensor.shape().text());
  double item = 0;
  with_type(tensor.type(), [&]<class T>(T value) {
    read_to_host(tensor, tensor.type(), &value);
    item = static_cast<double>(value);
    if constexpr (std::is_integral_v<T>)
      require(static_cast<Wide>(item) == value, "item: a double cannot hold the integer {}; read the values as int64",
              value);
  });
  return item;
}

Tensor to_engine(const Tensor& tensor, Engine& engine) {
  if (&tensor.engine() == &engine) return copy_of(tensor);
  engine.check_not_recording("copying a tensor from another context");
  const Index bytes = tensor.size() * bytes_of(tensor.type());
  require_host_memory(static_cast<double>(bytes), "moving a tensor");
  std::vector<Index> values(ceil_div(bytes, sizeof(Index)));
  read_to_host(tensor, tensor.type(), values.data());
  return from_host(engine, tensor.shape(), tensor.type(), values.data());
}

}  // namespace libgpu::tensor
