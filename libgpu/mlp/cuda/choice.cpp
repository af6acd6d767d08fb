// Which path a network on a GPU takes.
#include "libgpu/core/fail.hpp"
#include "libgpu/mlp/cuda/gpu_learner.hpp"

namespace libgpu::mlp {
namespace {

/// In a larger step, the GEMM engine's faster products repay their launches.
bool is_small(const cuda::Context& context, const Plan& plan) {
  constexpr double most_products_for_a_multiprocessor = 12e6;
  const double products = static_cast<double>(plan.topology.size()) * static_cast<double>(plan.batch);
  return products * (plan.precision == gemm::Precision::tf32 ? 2 : 1) <=
         most_products_for_a_multiprocessor * context.multiprocessors();
}

}  // namespace

std::unique_ptr<Learner> make_cuda_learner(Context& context, const Plan& plan, const State& state,
                                           const Examples& training) {
  cuda::Context& gpu = cuda::context_of(context);
  const auto scope = gpu.enter();
  if (plan.path == Path::general) return make_general_learner(gpu, plan, state, training);
  if (training.goals.empty() && suits_fused_kernel(gpu, plan)) return make_fused_learner(gpu, plan, state, training);
  const std::string obstacle = obstacle_to_tiling(gpu, plan);
  require(plan.path != Path::fused || obstacle.empty(), "the fused path {}; use auto", obstacle);
  const bool tiles = plan.path == Path::fused || (obstacle.empty() && is_small(gpu, plan));
  return (tiles ? make_tiled_learner : make_general_learner)(gpu, plan, state, training);
}

}  // namespace libgpu::mlp
