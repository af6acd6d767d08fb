// A table of numbers in delimited text.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "libgpu/io/array.hpp"
#include "libgpu/io/records.hpp"

namespace libgpu::io {

enum class Finite : std::uint8_t { optional, required };

/// A matrix, below any title and header. A first column of row labels is dropped, as is the header.
template <class T>
Array<T> read_table(const Text& text, Finite finite);

/// Whether the record is a header and not data: it holds text where the record after it holds numbers.
bool is_header(const Records& record);

/// The warning for a title that was passed over.
std::string skipped_line_warning(const Records& record);

/// What separates the fields of a text file written to `path`.
char separator_for(const std::string& path);

}  // namespace libgpu::io
