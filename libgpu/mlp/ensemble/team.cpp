#include "libgpu/mlp/ensemble/team.hpp"

#include <algorithm>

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
  if (trains_ensembles_on_gpu(context)) trainers_ = make_cuda_trainers(context, course, plan, share_);
  if (!trainers_) trainers_ = make_cpu_trainers(*host_, course, plan, share_);
  Index offset = 0;
  for (Index member = 0; member < share_.first + share_.count; ++member) {
    const Layout layout(course.schema, plan.settings[member / folds_].shape);
    const Index size = MemberState::size(layout);
    if (member >= share_.first) {
      layouts_.push_back(layout);
      if (!states.empty()) trainers_->write(member - share_.first, std::span(states).subspan(offset, size));
    }
    offset += size;
  }
}

Rows Team::members_of(const Rows& settings) const {
  Rows members;
  for (Index i = 0; i < share_.count; ++i) {
    if (std::ranges::count(settings, (share_.first + i) / folds_) > 0) members.push_back(i);
  }
  return members;
}

std::vector<double> Team::train(const Rows& settings, Stretch stretch) {
  return ranks_.join(trainers_->train(members_of(settings), stretch));
}

std::vector<float> Team::validate(const Rows& settings) {
  return ranks_.join(trainers_->validate(members_of(settings)));
}

void Team::keep(const Rows& settings) { trainers_->keep(members_of(settings)); }

std::vector<float> Team::join_states(std::pair<Index, Index> (*range)(const Layout&)) {
  Index size = 0;
  for (const Layout& layout : layouts_) size += range(layout).second;
  std::vector<float> all(size);
  std::span rest(all);
  for (Index member = 0; member < share_.count; ++member) {
    const auto [first, count] = range(layouts_[member]);
    trainers_->read(member, first, rest.first(count));
    rest = rest.subspan(count);
  }
  return ranks_.join(std::move(all));
}

std::vector<float> Team::results() {
  return join_states([](const Layout& layout) {
    return std::pair(MemberState::kept * MemberState::part_size(layout), layout.size());
  });
}

std::vector<float> Team::states() {
  return join_states([](const Layout& layout) { return std::pair(Index{0}, MemberState::size(layout)); });
}

}  // namespace libgpu::mlp
