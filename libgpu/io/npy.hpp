// NumPy's .npy format.
#pragma once

#include <span>

#include "libgpu/io/array.hpp"
#include "libgpu/io/output.hpp"
#include "libgpu/io/stored_array.hpp"

namespace libgpu::io {

bool is_npy(const Input& input);

/// Header versions 1 to 3; booleans, integers and floats of 2, 4 or 8 bytes; either byte order; C or Fortran order.
StoredArray parse_npy(const Input& input);

template <class T>
Array<T> read_npy(const Input& input) {
  const StoredArray array = parse_npy(input);
  return {.shape = array.shape, .values = array.decode<T>(input.name), .warnings = {}};
}

/// `comment` follows the dictionary in the header. It is one line, which starts as a Python comment does.
template <class T>
void write_npy(Output& output, std::span<const Index> shape, std::span<const T> values, std::string_view comment = {});

}  // namespace libgpu::io
