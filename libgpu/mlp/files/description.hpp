// All of a model but its arrays, as JSON; docs/formats.md lists the keys.
#pragma once

#include "libgpu/mlp/model.hpp"

namespace libgpu::mlp {

std::string describe(const Model& model);
/// Checks what it reads. Members get their layouts, but no weights, and a single network gets no topology.
Model read_description(const std::string& text);

}  // namespace libgpu::mlp
