#include "libgpu/mlp/ensemble/schedule.hpp"

#include <algorithm>
#include <numbers>
#include <utility>

#include "libgpu/core/random.hpp"
#include "libgpu/mlp/sampling.hpp"

namespace libgpu::mlp {
namespace {

constexpr double beta1 = 0.9;
constexpr double beta2 = 0.99;
constexpr float epsilon = 1e-8F;
constexpr Index steps_between_shrinks = 4;
constexpr float first_bias = 0.1F;
/// The shares of a run that the warm-up takes, and that the average of the weights remembers.
constexpr double warm_up = 0.05;
constexpr double memory = 0.04;
/// A category with at most this many levels starts with random embeddings. In a larger one, they would only help the
/// network to learn the rare levels by heart.
constexpr Index most_random_levels = 32;
/// Streams of a member's seed. sampling.cpp counts its own from 0.
constexpr std::uint64_t embedding_stream = ~std::uint64_t{0};
constexpr std::uint64_t dropout_stream = embedding_stream - 1;

}  // namespace

MemberSchedule::MemberSchedule(const Course& course, const Blueprint& plan, Index member)
    : course_(course),
      plan_(plan),
      setting_(plan.settings[member / plan.folds]),
      layout_(course.schema, setting_.shape),
      fold_(std::span(course.held).subspan(member % plan.folds * plan.fold_rows, plan.fold_rows)),
      seed_(RandomStream(plan.seed, embedding_stream).bits(member)) {
  std::vector<bool> is_held(course.picks.size());
  for (const std::int32_t row : fold_) is_held[row] = true;
  std::ranges::copy_if(course.picks, std::back_inserter(picks_), [&](const Pick& pick) { return !is_held[pick.row]; });
}

std::vector<float> MemberSchedule::first_state() const {
  std::vector<float> values = random_weights(layout_.topology, seed_);
  values.resize(MemberState::size(layout_));
  const RandomStream random(seed_, embedding_stream);
  // Most embeddings start at 0. Without biases, a table of text alone would leave every unit at 0, with no gradient.
  const Index inputs = layout_.topology.widths[0];
  for (Index at = inputs; at < layout_.topology.offset(1); at += padded(inputs))
    values[at] = first_bias * random.centered(at);
  const Index width = setting_.shape.embeddings[category_table];
  const float bound = std::sqrt(1.5F / static_cast<float>(width));
  const std::vector<Index>& starts = course_.schema.starts[category_table];
  for (Index field = 0; field < course_.schema.fields(category_table); ++field) {
    const Index gap = starts[field + 1] - 1;
    if (gap - starts[field] > most_random_levels) continue;
    const Index first = layout_.offsets[category_table];
    for (Index at = first + (starts[field] * width); at < first + (gap * width); ++at)
      values[at] = bound * random.centered(at);
  }
  for (const MemberState::Part part : {MemberState::averages, MemberState::kept})
    std::copy_n(values.begin(), layout_.size(), values.begin() + (part * MemberState::part_size(layout_)));
  return values;
}

std::span<const Pick> MemberSchedule::batches(const Stretch& stretch) {
  if (std::exchange(ordered_epoch_, stretch.epoch) != stretch.epoch)
    order_ = epoch_order(picks_, seed_, stretch.epoch, plan_.batch);
  return std::span(order_).subspan(stretch.first * plan_.batch, stretch.steps * plan_.batch);
}

StepRule MemberSchedule::rule(const Stretch& stretch, Index step) const {
  const Index in_an_epoch = plan_.steps_in_an_epoch(course_.fields.rows);
  const Index number = (stretch.epoch * in_an_epoch) + stretch.first + step;
  const double steps = static_cast<double>(number) + 0.5;
  const double progress = std::max(steps / static_cast<double>(plan_.epochs * in_an_epoch), stretch.least_progress);
  const auto rate = static_cast<float>(setting_.rate * std::min(progress / warm_up, 1.0) *
                                       (1 + std::cos(std::numbers::pi * progress)) / 2);
  const tensor::UpdateRule adam{true, beta1, beta2, epsilon, 0, setting_.decay, nullptr};
  tensor::StepCount count{number, 1, 1};
  adam.advance(count);

  StepRule rule{.layers = adam.stepper(rate, count),
                .dropout = {setting_.dropout, setting_.input_dropout,
                            static_cast<std::uint32_t>(RandomStream(seed_, dropout_stream).bits(number))}};
  for (const Table table : all_tables) rule.tables[table] = adam.stepper(rate * setting_.table_rates[table], count);
  // The steps so far over the progress are the length of the run, also where a time limit shortens it.
  rule.pull = static_cast<float>(std::min(1.0, std::max(progress / memory, 4.0) / steps));
  if ((number + 1) % steps_between_shrinks == 0) rule.shrink = steps_between_shrinks * rate * setting_.sparsity;
  return rule;
}

}  // namespace libgpu::mlp
