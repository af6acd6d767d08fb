#include "libgpu/mlp/shared_learner.hpp"

#include <algorithm>

namespace libgpu::mlp {

SharedLearner::SharedLearner(Context& context, const Plan& plan, const State& state, const Examples& training)
    : team_(context.team()), batch_(plan.batch) {
  Plan own = plan;
  if (team_.ranks() > 1) {
    own.batch = ceil_div(plan.batch, team_.ranks());
    if (context.backend() == Backend::cuda) {
      require(plan.path != Path::fused, "the fused path keeps no gradient to share among ranks; use auto");
      own.path = Path::general;
    }
    gradient_ = Buffer<float>(context.staging_pool(), plan.topology.size(), "the gradient");
    std::fill_n(gradient_.data(), gradient_.size(), 0.0F);
  }
  learner_ = make_learner(context, own, state, training);
}

std::vector<float> SharedLearner::train(const std::vector<Pick>& picks, float rate) {
  std::vector<float> losses(picks.size());
  if (team_.ranks() == 1) {
    learner_->train(picks, rate, losses);
    return losses;
  }
  const std::span gradient(gradient_.data(), gradient_.size());
  for (Index first = 0; first < std::ssize(picks); first += batch_) {
    const Index samples = std::min(batch_, std::ssize(picks) - first);
    const auto [skipped, count] = team_.share_of(samples);
    if (count > 0) {
      learner_->differentiate(std::span(picks).subspan(first + skipped, count),
                              std::span(losses).subspan(first + skipped, count), gradient);
    }
    const float weight = static_cast<float>(count) / static_cast<float>(samples);
    for (float& each : gradient) each = count > 0 ? each * weight : 0;
    team_.sum(gradient);
    learner_->descend(gradient, rate);
  }
  team_.sum(losses);
  return losses;
}

}  // namespace libgpu::mlp
