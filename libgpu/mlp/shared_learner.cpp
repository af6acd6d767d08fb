#include "libgpu/mlp/shared_learner.hpp"

#include <algorithm>
#include <utility>

#include "libgpu/core/parallel.hpp"

namespace libgpu::mlp {

SharedLearner::SharedLearner(Context& context, const Plan& plan, const State& state, const Examples& training)
    : context_(context),
      team_(context.communicator()),
      batch_(plan.batch),
      outputs_(plan.topology.outputs()),
      training_(training) {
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
  if (training.is_sparse()) {
    window_ = Examples(round_up(training.window_rows(), batch_), training.stride);
    std::fill_n(window_.inputs.get(), window_.rows * window_.stride, 0.0F);
    window_.goals = training.goals.of(std::vector<Pick>(window_.rows), plan.topology.outputs());
  }
  learner_ = make_learner(context, own, state, training.is_sparse() ? window_ : training);
}

std::vector<float> SharedLearner::train(const std::vector<Pick>& picks, float rate) {
  std::vector<float> losses(picks.size());
  if (!training_.is_sparse()) {
    train_dense(picks, rate, losses);
    return losses;
  }
  for (Index first = 0; first < std::ssize(picks); first += window_.rows) {
    std::vector own(picks.begin() + first, picks.begin() + std::min(first + window_.rows, std::ssize(picks)));
    window_.goals = training_.goals.of(own, outputs_);
    parallel_ranges(context_.threads(), std::ssize(own), ceil_div(1 << 16, window_.stride),
                    [&](Index begin, Index end) {
                      for (Index i = begin; i < end; ++i)
                        training_.expand(std::exchange(own[i].row, static_cast<std::int32_t>(i)),
                                         window_.inputs.get() + (i * window_.stride));
                    });
    learner_->reload_training();
    train_dense(own, rate, std::span(losses).subspan(first, own.size()));
  }
  return losses;
}

void SharedLearner::train_dense(std::span<const Pick> picks, float rate, std::span<float> losses) {
  if (team_.ranks() == 1) return learner_->train(picks, rate, losses);
  const std::span gradient(gradient_.data(), gradient_.size());
  for (Index first = 0; first < std::ssize(picks); first += batch_) {
    const auto [skipped, count] = team_.share_of(batch_);
    if (count > 0) {
      learner_->differentiate(picks.subspan(first + skipped, count), losses.subspan(first + skipped, count), gradient);
    }
    const float weight = static_cast<float>(count) / static_cast<float>(batch_);
    for (float& each : gradient) each = count > 0 ? each * weight : 0;
    team_.sum(gradient);
    learner_->descend(gradient, rate);
  }
  team_.sum(losses);
}

}  // namespace libgpu::mlp
