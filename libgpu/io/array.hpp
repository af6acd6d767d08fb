// Files that hold one array of numbers.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "libgpu/core/arithmetic.hpp"
#include "libgpu/io/header.hpp"
#include "libgpu/io/input.hpp"

namespace libgpu::io {

/// Row-major.
template <class T>
struct Array {
  std::vector<Index> shape;
  std::vector<T> values;
  std::vector<std::string> warnings;
};

/// Any format of ArrayFile. T is float or double. `header` is for a table in text.
template <class T>
Array<T> read_array(Input input, Header header = Header::automatic);
template <class T>
Array<T> read_text_array(Input input, Header header = Header::automatic);

/// By the path's extension: .npy, .safetensors, or text separated by commas (.csv), tabs (.tsv) or spaces. Text takes
/// rank 2 at most and reads back exactly. T is float, double, Index or std::int8_t.
template <class T>
void write_array(const std::string& path, std::span<const Index> shape, std::span<const T> values);

/// Whether the lengths, zeros aside, multiply to at most 2^56, so that no count or stride overflows.
bool is_addressable(std::span<const Index> shape);

/// Refuses a negative length, too many axes for a .npy file, and more elements than any memory holds.
Index count_elements(std::span<const Index> shape);

/// Such as "[2, 3]".
std::string format_shape(std::span<const Index> shape);

}  // namespace libgpu::io
