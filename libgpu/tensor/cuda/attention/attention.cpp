#include "libgpu/tensor/cuda/attention/attention.hpp"

#include <algorithm>

#include "libgpu/cuda/context.hpp"
#include "libgpu/tensor/cuda/attention/job.hpp"

namespace libgpu::tensor::gpu {

bool suits_attention(const cuda::Context& context, const AttentionCall& call) {
  const Index longest = std::max(call.query_count, call.key_count);
  // A few queries would leave a few blocks to go through all the keys.
  const bool is_serial =
      call.query_count <= 16 && call.key_count > 512 && 2 * call.heads.size < context.multiprocessors();
  return std::max(call.key_width, call.value_width) <= attention::widest && !is_serial &&
         attention::shared_bytes(attention::padded_width(call), attention::Role::keys) <= context.shared_bytes() &&
         longest < (Index{1} << 30) && ceil_div(longest, attention::own_rows) * call.heads.size < (Index{1} << 31);
}

void attend(cuda::Context& context, const AttentionCall& call) {
  using attention::Role;
  const bool is_backward = call.gradient.data != nullptr;
  const Buffer<attention::Query> queries(context.pool(), is_backward ? call.heads.size * call.query_count : 0,
                                         "the queries' statistics");
  const auto launch = [&](Role role, Index rows) {
    (context.hopper_kernels() ? attention::launch_hopper : attention::launch_portable)(
        {call, role, context.allow_tf32(), queries.data(), FastDivisor(ceil_div(rows, attention::own_rows))},
        context.stream());
  };
  launch(is_backward ? Role::queries : Role::forward, call.query_count);
  if (is_backward) launch(Role::keys, call.key_count);
}

}  // namespace libgpu::tensor::gpu
