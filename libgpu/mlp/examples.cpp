#include "libgpu/mlp/examples.hpp"

#include <algorithm>

#include "libgpu/core/broadcast.hpp"
#include "libgpu/core/host_memory.hpp"

namespace libgpu::mlp {
namespace {

constexpr Index window_values = Index{1} << 22;
/// Smaller examples stay dense, and on the GPU for the whole run.
constexpr Index most_dense_values = Index{1} << 24;
constexpr Index least_saving = 4;

}  // namespace

Goals Goals::of(std::span<const Pick> picks, Index outputs) const {
  Goals part;
  for (const Pick& pick : picks) {
    if (!weights.empty()) part.weights.push_back(weights[pick.row]);
    if (!targets.empty()) std::copy_n(&targets[pick.row * outputs], outputs, std::back_inserter(part.targets));
  }
  return part;
}

Examples::Examples(Index row_count, Index row_stride, Index most_set) : rows(row_count), stride(row_stride) {
  const Index sparse_bytes = most_set * Index{sizeof(Entry)};
  const Index dense_bytes = stride * Index{sizeof(float)};
  const bool sparse = rows * stride > most_dense_values && least_saving * sparse_bytes <= dense_bytes;
  require_host_memory(static_cast<double>(rows) * static_cast<double>(sparse ? sparse_bytes : dense_bytes),
                      "the encoded samples");
  if (sparse) {
    entries_in_a_row = most_set;
    entries.resize(rows * most_set);
  } else {
    inputs = std::make_unique_for_overwrite<float[]>(rows * stride);
  }
}

Index Examples::window_rows() const { return ceil_div(window_values, stride); }

float Examples::at(Index row, Index input) const {
  if (!is_sparse()) return inputs[(row * stride) + input];
  const auto own = std::span(entries).subspan(row * entries_in_a_row, entries_in_a_row);
  const auto found = std::ranges::find(own, input, &Entry::input);
  return found == own.end() ? 0 : found->value;
}

void Examples::expand(Index row, float* to) const {
  if (!is_sparse()) {
    std::copy_n(inputs.get() + (row * stride), stride, to);
    return;
  }
  std::fill_n(to, stride, 0.0F);
  for (const Entry& entry : std::span(entries).subspan(row * entries_in_a_row, entries_in_a_row))
    to[entry.input] = entry.value;
}

void Examples::broadcast(Communicator& communicator) {
  auto members = std::tie(rows, stride, entries_in_a_row, entries);
  libgpu::broadcast(communicator, members);
  if (!is_sparse()) {
    if (communicator.rank() > 0) *this = Examples(rows, stride);
    communicator.broadcast(inputs.get(), rows * stride * Index{sizeof(float)}, 0);
  }
  libgpu::broadcast(communicator, goals);
}

}  // namespace libgpu::mlp
