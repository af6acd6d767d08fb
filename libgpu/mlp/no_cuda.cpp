// Linked in place of cuda/ when there is no toolkit. No CUDA context can be opened then.
#include "libgpu/core/fail.hpp"
#include "libgpu/mlp/learner.hpp"

namespace libgpu::mlp {

std::unique_ptr<Learner> make_cuda_learner(Context& /*context*/, const Plan& /*plan*/, const State& /*state*/,
                                           const Examples& /*training*/) {
  fail(Status::no_device, "this libgpu was built without CUDA");
}

}  // namespace libgpu::mlp
