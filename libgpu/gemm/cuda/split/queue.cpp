// Lays out the workspace of the split product and queues its kernels.
#include "libgpu/gemm/cuda/on_gpu.hpp"
#include "libgpu/gemm/cuda/split/plan.hpp"
#include "libgpu/gemm/cuda/workspace.hpp"
#include "libgpu/gemm/weights.hpp"

namespace libgpu::gemm {
namespace split {
namespace {

Preparation shape_of(const Operand& operand, Index batches, Index lines, Index k) {
  return {
      operand, static_cast<int>(operand.is_shared() ? 1 : batches), static_cast<int>(lines), static_cast<int>(k), {}};
}

Index bytes_of(const Preparation& shape) {
  return round_up(shape.blocks() * Prepared::block_bytes, MemoryPool::granule);
}

void place(Preparation& shape, std::uint8_t* memory) {
  shape.prepared = {memory, shape.batches == 1 ? 0 : shape.groups()};
}

Index preparation_bytes(const Product& product, const Operand& operand, Index lines) {
  return operand.parts != nullptr ? 0 : bytes_of(shape_of(operand, product.batches, lines, product.k));
}

Index partial_bytes(const Cut& cut) {
  return Index{sizeof(float)} * side * side * cut.sliced_strips * cut.strip_tiles * cut.slices;
}

/// Sets `prepared`, and returns what remains to be done for it, with its memory taken from the front of `memory`.
Preparation prepare(const Product& product, const Operand& operand, Index lines, std::uint8_t*& memory,
                    Prepared& prepared) {
  Preparation preparation = shape_of(operand, product.batches, lines, product.k);
  place(preparation, operand.parts != nullptr ? operand.parts : memory);
  memory += preparation_bytes(product, operand, lines);
  prepared = preparation.prepared;
  return operand.parts != nullptr ? Preparation{} : preparation;
}

}  // namespace

Index workspace_bytes(const Product& p, const Plan& plan) {
  return partial_bytes(plan.cut) + (plan.prepares_a ? preparation_bytes(p, p.a, p.m) : 0) +
         (plan.prepares_b ? preparation_bytes(p, p.b, p.n) : 0);
}

void queue(cuda::Context& context, const Product& product, const Plan& plan) {
  const Workspace workspace(context, workspace_bytes(product, plan), "the split product's workspace");
  const Target target = target_of(context);
  Job job{product, Schedule(product, plan.cut), workspace.data<float>()};
  job.prefetches = (plan.prepares_a && product.m <= side) || (plan.prepares_b && product.n <= side) ||
                   std::min(product.m, product.n) <= side / 2;
  // The counters belong to the context, and a graph of the caller's may run on any stream.
  if (plan.gathers && job.schedule.sliced_tiles() * tile_warps <= cuda::Context::counter_count &&
      !context.is_captured_by_caller())
    job.counters = context.counters();
  std::uint8_t* memory = workspace.data() + partial_bytes(plan.cut);
  const Preparation a = plan.prepares_a ? prepare(product, product.a, product.m, memory, job.a) : Preparation{};
  const Preparation b = plan.prepares_b ? prepare(product, product.b, product.n, memory, job.b) : Preparation{};
  if (a.blocks() + b.blocks() > 0) launch_prepare(a, b, target);
  if (target.hopper) {
    (plan.prepares_a && plan.prepares_b ? launch_prepared : launch_online)(job, target);
  } else {
    launch_portable(job, target);
  }
  if (plan.cut.sliced_strips > 0 && job.counters == nullptr) launch_add_slices(job, target);
}

}  // namespace split

void Weights::split_on_cuda(Context& context, const Operand& matrix, Index lines, Index k,
                            Buffer<std::uint8_t>& parts) {
  cuda::Context& gpu = cuda::context_of(context);
  if (!gpu.has_tensor_cores() || !split::is_within_limits({.m = 1, .n = lines, .k = k, .a = {}, .b = matrix})) return;
  const auto scope = gpu.enter();
  split::Preparation preparation = split::shape_of(matrix, 1, lines, k);
  if (parts.size() == 0) parts = Buffer<std::uint8_t>(gpu.pool(), split::bytes_of(preparation), "split weights");
  split::place(preparation, parts.data());
  split::launch_prepare(preparation, {}, target_of(gpu));
}

}  // namespace libgpu::gemm
