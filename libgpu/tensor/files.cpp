#include "libgpu/tensor/files.hpp"

#include <algorithm>
#include <cmath>

#include "libgpu/core/fail.hpp"
#include "libgpu/core/host_memory.hpp"
#include "libgpu/io/array.hpp"
#include "libgpu/io/numbers.hpp"
#include "libgpu/io/output.hpp"
#include "libgpu/tensor/ops/ops.hpp"

namespace libgpu::tensor {
namespace {

/// Booleans pass through files as 0 and 1.
Type stored_type(Type type) { return common_type(type, Type::int64); }

template <class T>
std::vector<T> values_of(const Tensor& tensor) {
  require_host_memory(static_cast<double>(tensor.size()) * sizeof(T), "saving a tensor");
  std::vector<T> values(tensor.size());
  read_to_host(tensor, stored_type(tensor.type()), values.data());
  return values;
}

bool is_exact_integer(double value) { return value == std::trunc(value) && std::abs(value) < 0x1p53; }

/// Whether it is an integer that float32 would turn into another, and not a round figure such as 1e11, which the
/// nearest float32 is also written as.
bool loses_digits(double value) { return io::parse_number(fmt::format("{}", static_cast<float>(value))) != value; }

Type type_for(const io::ArrayFile& file, const io::StoredArray& array) {
  if (array.holds_integers()) return Type::int64;
  if (array.element != io::Element::f64) return Type::float32;
  // Every large double is whole, but only in text does one beyond 2^53 stand for an integer.
  const double limit = array.from_text ? 0x1p63 : 0x1p53;
  const auto is_rounded = [&](double value) {
    return value == std::trunc(value) && std::abs(value) < limit && !fits_float32(static_cast<Index>(value));
  };
  bool some_rounded = false;
  bool all_integers = true;
  std::optional<std::pair<Index, double>> lost;
  array.decode_pieces<double>(file.name(), [&](Index at, std::span<const double> values) {
    for (const double value : values) {
      all_integers = all_integers && is_exact_integer(value);
      if (is_rounded(value)) {
        some_rounded = true;
        if (!lost && loses_digits(value)) lost = {at, value};
      }
      ++at;
    }
  });
  if (some_rounded && all_integers) return Type::int64;
  if (!lost) return Type::float32;
  fail(
      Status::bad_file,
      "{}: float32 cannot hold element {}, which is {}, and int64 cannot hold all the others; ask for the type float32 "
      "(--type) to round it",
      file.name(), lost->first, lost->second);
}

}  // namespace

Tensor load(Engine& engine, const io::ArrayFile& file, const std::optional<std::string>& name,
            std::optional<Type> type) {
  const io::StoredArray& array = file.find(name);
  if (std::ssize(array.shape) > most_axes) {
    fail(Status::bad_file, "{}: its rank is {}; a tensor has at most {} axes", file.name(), array.shape.size(),
         most_axes);
  }
  // A damaged shape must not be taken for a lack of memory.
  static_cast<void>(array.checked_size(file.name()));
  const Type chosen = type ? stored_type(*type) : type_for(file, array);
  const Tensor tensor = from_pieces(engine, Dims(array.shape), chosen, [&](const TakePiece& take) {
    with_number_type(chosen, [&]<class T>(T /*element*/) {
      array.decode_pieces<T>(
          file.name(), [&](Index first, std::span<const T> values) { take(first, std::ssize(values), values.data()); });
    });
  });
  return convert(tensor, type.value_or(chosen));
}

bool is_of_integers(const io::ArrayFile& file, const io::StoredArray& array) {
  return array.holds_integers() ||
         (array.from_text && std::ranges::all_of(array.decode<double>(file.name()), is_exact_integer));
}

void save_doubles(const std::string& path, std::span<const Index> shape, std::span<const double> values) {
  if (io::extension_of(path) != ".safetensors") return io::write_array(path, shape, values);
  const auto fetch = [&](void* to) { std::ranges::copy(values, static_cast<double*>(to)); };
  io::write_safetensors(
      path, {{.name = "tensor", .shape = {shape.begin(), shape.end()}, .fetch = fetch, .doubles = true}}, {});
}

void save(const Tensor& tensor, const std::string& path) {
  const std::string extension = io::extension_of(path);
  with_number_type(stored_type(tensor.type()), [&]<class T>(T /*element*/) {
    const std::vector<T> values = values_of<T>(tensor);
    // The shortest text of a large float32, such as 123456790, is another integer than its value.
    const auto is_large = [](T value) { return std::abs(static_cast<double>(value)) > float32_integers; };
    if (std::is_floating_point_v<T> && extension != ".npy" && extension != ".safetensors" &&
        std::ranges::any_of(values, is_large))
      return io::write_array<double>(path, tensor.shape().span(), std::vector<double>(values.begin(), values.end()));
    io::write_array<T>(path, tensor.shape().span(), values);
  });
}

void save(std::span<const std::string> names, std::span<const Tensor> tensors, const std::string& path,
          const io::Metadata& metadata) {
  std::vector<io::ArrayToWrite> arrays;
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    const Tensor& tensor = tensors[i];
    arrays.push_back({.name = names[i],
                      .integers = tensor.type() != Type::float32,
                      .shape = {tensor.shape().begin(), tensor.shape().end()},
                      .fetch = [&](void* values) { read_to_host(tensor, stored_type(tensor.type()), values); }});
  }
  io::write_safetensors(path, std::move(arrays), metadata);
}

}  // namespace libgpu::tensor
