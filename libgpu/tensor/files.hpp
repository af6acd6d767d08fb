// Tensors in files.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "libgpu/io/array_file.hpp"
#include "libgpu/tensor/tensor.hpp"

namespace libgpu::tensor {

/// Without a name, the file's only array. Without a type, int64 for stored integers and otherwise float32.
Tensor load(Engine& engine, const io::ArrayFile& file, const std::optional<std::string>& name,
            std::optional<Type> type);

/// As io::write_array writes it.
void save(const Tensor& tensor, const std::string& path);
/// As safetensors.
void save(std::span<const std::string> names, std::span<const Tensor> tensors, const std::string& path);

}  // namespace libgpu::tensor
