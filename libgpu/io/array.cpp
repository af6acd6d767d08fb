#include "libgpu/io/array.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "libgpu/core/fail.hpp"
#include "libgpu/io/array_file.hpp"
#include "libgpu/io/limits.hpp"
#include "libgpu/io/npy.hpp"
#include "libgpu/io/output.hpp"
#include "libgpu/io/table.hpp"

namespace libgpu::io {
namespace {

/// A row of 0, 1, 2 or of years is written with a plus sign, which no header has, so that it reads back as data.
template <class T>
bool could_be_a_header(std::span<const T> row) {
  const auto start = static_cast<double>(row[0]);
  const auto breaks_the_count = [](T a, T b) { return static_cast<double>(b) != static_cast<double>(a) + 1; };
  return !std::signbit(start) && may_number_columns(start, std::ssize(row)) &&
         std::ranges::adjacent_find(row, breaks_the_count) == row.end();
}

}  // namespace

template <class T>
Array<T> read_array(Input input, Header header) {
  if (!is_binary_array(input)) return read_text_array<T>(std::move(input), header);
  const ArrayFile file(std::move(input));
  if (file.arrays().size() > 1)
    fail(Status::bad_file, "{}: it holds {} arrays, and a file of one is needed here", file.name(),
         file.arrays().size());
  const StoredArray& array = file.find(std::nullopt);
  return {.shape = array.shape, .values = array.decode<T>(file.name()), .warnings = {}};
}

template <class T>
Array<T> read_text_array(Input input, Header header) {
  const Text text = decode_text(std::move(input));
  if (is_matrix_market(text)) {
    fail(Status::bad_file, "{}: this is a Matrix Market file; an array must be .npy or a plain table", text.name);
  }
  return read_table<T>(text, Finite::optional, header);
}

template <class T>
void write_array(const std::string& path, std::span<const Index> shape, std::span<const T> values) {
  const std::string extension = extension_of(path);
  if (extension == ".safetensors") {
    require(sizeof(T) == (std::is_integral_v<T> ? 8 : 4),
            "{}: this cannot be written as safetensors; write a .npy file", path);
    const auto fetch = [&](void* to) { std::ranges::copy(values, static_cast<T*>(to)); };
    return write_safetensors(path, {{"tensor", std::is_integral_v<T>, {shape.begin(), shape.end()}, fetch}}, {});
  }
  require(extension == ".npy" || shape.size() <= 2,
          "{}: text holds at most two axes, and the shape is {}; write a .npy file", path, format_shape(shape));
  Output output(path);
  if (extension == ".npy") {
    write_npy(output, shape, values);
  } else {
    const std::size_t columns = shape.size() == 2 ? shape[1] : 1;
    const char separator = separator_for(path);
    if (values.size() > columns && could_be_a_header(values.first(columns))) output.write("+");
    for (std::size_t at = 0; at < values.size(); ++at) {
      output.print("{}{}", +values[at], (at + 1) % columns == 0 ? '\n' : separator);
    }
  }
  output.commit();
}

bool is_addressable(std::span<const Index> shape) {
  Index room = Index{1} << 56;
  for (const Index length : shape) room /= std::max<Index>(length, 1);
  return room > 0;
}

Index count_elements(std::span<const Index> shape) {
  require(std::ssize(shape) <= limits::axes, "the rank is {}; it must be at most {}", shape.size(), limits::axes);
  for (const Index length : shape) require(length >= 0, "a length is {}; it must not be negative", length);
  if (!is_addressable(shape))
    fail(Status::out_of_memory, "the shape {} is more than any memory holds", format_shape(shape));
  Index count = 1;
  for (const Index length : shape) count *= length;
  return count;
}

std::string format_shape(std::span<const Index> shape) { return fmt::format("[{}]", fmt::join(shape, ", ")); }

template Array<float> read_array(Input, Header);
template Array<double> read_array(Input, Header);
template Array<double> read_text_array(Input, Header);
template void write_array(const std::string&, std::span<const Index>, std::span<const Index>);
template void write_array(const std::string&, std::span<const Index>, std::span<const float>);
template void write_array(const std::string&, std::span<const Index>, std::span<const double>);
template void write_array(const std::string&, std::span<const Index>, std::span<const std::int8_t>);

}  // namespace libgpu::io
