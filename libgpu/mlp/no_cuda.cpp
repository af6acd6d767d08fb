// Linked in place of cuda/ when there is no toolkit. No CUDA context can be opened then.
#include "libgpu/core/fail.hpp"
#include "libgpu/mlp/ensemble/trainers.hpp"
#include "libgpu/mlp/learner.hpp"

namespace libgpu::mlp {

std::unique_ptr<Learner> make_cuda_learner(Context& /*context*/, const Plan& /*plan*/, const State& /*state*/,
                                           const Examples& /*training*/) {
  fail(Status::no_device, "this libgpu was built without CUDA");
}

bool trains_ensembles_on_gpu(Context& /*context*/) { return false; }

std::unique_ptr<Trainers> make_cuda_trainers(Context& /*context*/, const Course& /*course*/, const Blueprint& /*plan*/,
                                             Share /*share*/) {
  return nullptr;
}

}  // namespace libgpu::mlp
