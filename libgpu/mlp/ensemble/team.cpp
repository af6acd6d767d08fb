#include "libgpu/mlp/ensemble/team.hpp"

namespace libgpu::mlp {

HostContext::HostContext(Context& context) : host_(&context) {
  if (context.backend() == Backend::cpu) return;
  ContextOptions options;
  options.threads = context.threads();
  own_ = open_cpu(options);
  host_ = own_.get();
}

Team::Team(Context& context, const Course& course, const Blueprint& plan, const std::vector<float>& states)
    : host_(context), ranks_(context.communicator()), folds_(plan.folds), share_(ranks_.share_of(plan.members())) {
  trainers_.reserve(share_.count);
  Index offset = 0;
  for (Index member = 0; member < share_.first + share_.count; ++member) {
    const Layout layout(course.schema, plan.settings[member / folds_].shape);
    const Index size = Trainer::state_size(layout);
    if (member >= share_.first) {
      const Trainer& trainer = trainers_.emplace_back(*host_, course, plan, member);
      if (!states.empty()) std::copy_n(states.begin() + offset, size, trainer.state().begin());
    }
    offset += size;
  }
}

std::vector<Trainer*> Team::members_of(const Rows& settings) {
  std::vector<Trainer*> members;
  for (Index i = 0; i < share_.count; ++i) {
    if (std::ranges::count(settings, (share_.first + i) / folds_) > 0) members.push_back(&trainers_[i]);
  }
  return members;
}

std::vector<double> Team::train(const Rows& settings, Stretch stretch) {
  const std::vector<Trainer*> members = members_of(settings);
  std::vector<double> losses(members.size() * stretch.steps);
  parallel_for((*host_).threads(), std::ssize(members),
               [&](Index i) { members[i]->train(stretch, &losses[i * stretch.steps]); });
  return ranks_.join(std::move(losses));
}

std::vector<float> Team::validate(const Rows& settings) {
  const std::vector<Trainer*> members = members_of(settings);
  std::vector<std::vector<float>> outputs(members.size());
  parallel_for((*host_).threads(), std::ssize(members), [&](Index i) { outputs[i] = members[i]->validate(); });
  std::vector<float> all;
  for (const std::vector<float>& each : outputs) all.insert(all.end(), each.begin(), each.end());
  return ranks_.join(std::move(all));
}

void Team::keep(const Rows& settings) {
  for (Trainer* member : members_of(settings)) member->keep();
}

std::vector<float> Team::results() {
  std::vector<float> all;
  for (const Trainer& trainer : trainers_) std::ranges::copy(trainer.part(Trainer::kept), std::back_inserter(all));
  return ranks_.join(std::move(all));
}

std::vector<float> Team::states() {
  std::vector<float> all;
  for (const Trainer& trainer : trainers_) std::ranges::copy(trainer.state(), std::back_inserter(all));
  return ranks_.join(std::move(all));
}

}  // namespace libgpu::mlp
