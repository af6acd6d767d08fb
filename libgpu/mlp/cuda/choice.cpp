// Which path a network on a GPU takes.
#include "libgpu/core/fail.hpp"
#include "libgpu/mlp/cuda/gpu_learner.hpp"

namespace libgpu::mlp {

std::unique_ptr<Learner> make_cuda_learner(Context& context, const Plan& plan, const State& state,
                                           const Examples& training) {
  cuda::Context& gpu = cuda::context_of(context);
  const auto scope = gpu.enter();
  const std::string obstacle =
      training.goals.empty() ? obstacle_to_fusing(gpu, plan) : "takes neither regression nor weights";
  require(plan.path != Path::fused || obstacle.empty(), "the fused path {}; use auto", obstacle);
  return (obstacle.empty() && plan.path != Path::general ? make_fused_learner : make_general_learner)(gpu, plan, state,
                                                                                                      training);
}

}  // namespace libgpu::mlp
