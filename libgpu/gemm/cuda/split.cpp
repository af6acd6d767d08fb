// Lays out the workspace of the split product and queues its kernels.
#include "libgpu/gemm/cuda/split.hpp"

#include "libgpu/gemm/cuda/on_gpu.hpp"

namespace libgpu::gemm {
namespace {

split::Parts shape_of(const Product& product, const Operand& operand, Index lines) {
  return {.batches = operand.stride == 0 ? 1 : product.batches,
          .groups = ceil_div(lines, split::block_lines),
          .blocks_deep = ceil_div(product.k, split::block_depth)};
}

/// Offsets in bytes. What must start as zeros comes first, so that one call clears it.
struct Layout {
  explicit Layout(const Product& product)
      : a(shape_of(product, product.a, product.m)), b(shape_of(product, product.b, product.n)) {
    const Index tiles = product.batches * a.groups * b.groups;
    constexpr Index group_lines = split::block_lines * sizeof(split::Line);
    a_lines = take(a.batches * a.groups * group_lines);
    b_lines = take(b.batches * b.groups * group_lines);
    counts = take(tiles * Index{sizeof(unsigned)});
    marks = take(tiles * Leftovers::words_per_tile * Index{sizeof(std::uint32_t)});
    a_blocks = take(a.batches * a.groups * a.blocks_deep * split::block_bytes);
    b_blocks = take(b.batches * b.groups * b.blocks_deep * split::block_bytes);
  }

  Index take(Index bytes) { return std::exchange(size, size + round_up(bytes, 256)); }

  split::Parts a;
  split::Parts b;
  Index size = 0;
  Index a_lines, b_lines, counts, marks, a_blocks, b_blocks;
};

}  // namespace

Index split_workspace(const Product& product) { return Layout(product).size; }

void queue_split(cuda::Context& context, const Product& product, const Buffer<std::uint8_t>& workspace) {
  Layout layout(product);
  std::uint8_t* base = workspace.data();
  layout.a.lines = reinterpret_cast<split::Line*>(base + layout.a_lines);
  layout.b.lines = reinterpret_cast<split::Line*>(base + layout.b_lines);
  layout.a.blocks = base + layout.a_blocks;
  layout.b.blocks = base + layout.b_blocks;
  const Leftovers leftovers{.counts = reinterpret_cast<unsigned*>(base + layout.counts),
                            .marks = reinterpret_cast<std::uint32_t*>(base + layout.marks)};

  cuda::check(cudaMemsetAsync(base, 0, layout.marks, context.stream()), "clearing memory");
  split::launch_split(product, layout.a, layout.b, context.stream());
  split::launch_product(product, layout.a, layout.b, leftovers, context.multiprocessors(), context.stream());
  split::launch_few_leftovers(product, leftovers, context.stream());
  launch_tuned(product, context.stream(), leftovers);
}

}  // namespace libgpu::gemm
