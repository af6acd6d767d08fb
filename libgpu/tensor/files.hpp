// Tensors in files.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "libgpu/io/array_file.hpp"
#include "libgpu/tensor/tensor.hpp"

namespace libgpu::tensor {

/// Without a name, the file's only array. Without a type, it is int64 for stored integers, and for whole numbers of
/// which float32 would round some. Otherwise it is float32, and such an integer among fractions is refused.
Tensor load(Engine& engine, const io::ArrayFile& file, const std::optional<std::string>& name,
            std::optional<Type> type);

/// Whether integers are stored, or it is text that holds only whole numbers.
bool is_of_integers(const io::ArrayFile& file, const io::StoredArray& array);

/// Writes as io::write_array does, and also handles safetensors, which that cannot write in float64.
void save_doubles(const std::string& path, std::span<const Index> shape, std::span<const double> values);
/// Writes one tensor in a format of io::write_array.
void save(const Tensor& tensor, const std::string& path);
/// Writes several tensors as safetensors.
void save(std::span<const std::string> names, std::span<const Tensor> tensors, const std::string& path,
          const io::Metadata& metadata = {});

}  // namespace libgpu::tensor
