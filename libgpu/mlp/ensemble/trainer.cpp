#include "libgpu/mlp/ensemble/trainer.hpp"

#include <numbers>
#include <numeric>

#include "libgpu/core/random.hpp"
#include "libgpu/mlp/sampling.hpp"

namespace libgpu::mlp {
namespace {

using tensor::UpdateForm;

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

void member_outputs(Backprop& pass, const Schema& schema, const Layout& layout, const float* weights,
                    const Fields& fields, std::span<const std::int32_t> rows, float* outputs) {
  std::vector<const float*> inputs;
  for (Index first = 0; first < std::ssize(rows); first += pass.capacity()) {
    inputs.resize(std::min(pass.capacity(), std::ssize(rows) - first));
    for (Index sample = 0; sample < std::ssize(inputs); ++sample) {
      gather_inputs(schema, layout, weights, fields, rows[first + sample], pass.input_row(sample));
      inputs[sample] = pass.input_row(sample);
    }
    pass.forward(weights, inputs);
    for (Index sample = 0; sample < std::ssize(inputs); ++sample)
      outputs = std::ranges::copy(pass.outputs(sample), outputs).out;
  }
}

Trainer::Trainer(Context& context, const Course& course, const Blueprint& plan, Index member)
    : course_(course),
      plan_(plan),
      setting_(plan.settings[member / plan.folds]),
      layout_(course.schema, setting_.shape),
      fold_(std::span(course.held).subspan(member % plan.folds * plan.fold_rows, plan.fold_rows)),
      seed_(RandomStream(plan.seed, embedding_stream).bits(member)),
      state_(host_zeros(context, state_size(layout_))),
      pass_(context, layout_.topology, plan.batch, 1),
      losses_(plan.batch),
      gradient_(layout_.size() - layout_.offsets[0]),
      is_touched_(gradient_.size() / embedding_lanes) {
  for (Index sample = 0; sample < plan.batch; ++sample) rows_.push_back(pass_.input_row(sample));
  initialise();
}

void Trainer::initialise() {
  const std::span values = part(weights);
  std::ranges::copy(random_weights(layout_.topology, seed_), values.begin());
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
  std::ranges::copy(values, part(averages).begin());
  keep();
}

void Trainer::order_epoch(Index epoch) {
  if (std::exchange(ordered_epoch_, epoch) == epoch) return;
  std::vector<bool> is_held(course_.picks.size());
  for (const std::int32_t row : fold_) is_held[row] = true;
  order_.clear();
  std::ranges::copy_if(course_.picks, std::back_inserter(order_), [&](const Pick& pick) { return !is_held[pick.row]; });
  order_ = epoch_order(std::move(order_), seed_, epoch, plan_.batch);
}

void Trainer::train(const Stretch& stretch, double* losses) {
  [[maybe_unused]] const FlushSubnormals flush;
  order_epoch(stretch.epoch);
  const Index steps = plan_.steps_in_an_epoch(course_.fields.rows);
  for (Index i = stretch.first; i < stretch.first + stretch.steps; ++i) {
    const Index number = (stretch.epoch * steps) + i;
    const double progress = (static_cast<double>(number) + 0.5) / static_cast<double>(plan_.epochs * steps);
    *losses++ = step(std::span(order_).subspan(i * plan_.batch, plan_.batch), number,
                     std::max(progress, stretch.least_progress));
  }
}

double Trainer::step(std::span<const Pick> batch, Index number, double progress) {
  float* const values = part(weights).data();
  for (Index sample = 0; sample < plan_.batch; ++sample)
    gather_inputs(course_.schema, layout_, values, course_.fields, batch[sample].row, pass_.input_row(sample));
  const auto key = static_cast<std::uint32_t>(RandomStream(seed_, dropout_stream).bits(number));
  pass_.forward(values, rows_, {setting_.dropout, setting_.input_dropout, key});
  pass_.compute_loss(batch, course_.goals, losses_);

  const auto rate = static_cast<float>(setting_.rate * std::min(progress / warm_up, 1.0) *
                                       (1 + std::cos(std::numbers::pi * progress)) / 2);
  tensor::UpdateRule rule{true, beta1, beta2, epsilon, 0, setting_.decay, nullptr};
  tensor::StepCount count{number, 1, 1};
  rule.advance(count);
  // The steps so far over the progress are the length of the run, also where a time limit shortens it.
  const double steps = static_cast<double>(number) + 0.5;
  const auto pull = static_cast<float>(std::min(1.0, std::max(progress / memory, 4.0) / steps));
  pass_.backward(values, !gradient_.empty(),
                 [stepper = rule.stepper(rate, count), values, first = part(first_moments).data(),
                  second = part(second_moments).data(), mean = part(averages).data(), pull](Index at, float gradient) {
                   stepper.apply<UpdateForm::adam>(values, gradient, first, second, at);
                   mean[at] += pull * (values[at] - mean[at]);
                 });
  if (setting_.sparsity > 0 && (number + 1) % steps_between_shrinks == 0)
    shrink_inputs(steps_between_shrinks * rate * setting_.sparsity);
  if (!gradient_.empty()) {
    collect_embedding_gradients(batch);
    const auto stepper_of = [&](Table table) { return rule.stepper(rate * setting_.table_rates[table], count); };
    update_knots(stepper_of(knot_table), pull);
    for (const Table table : {category_table, word_table}) update_touched_rows(table, stepper_of(table));
  }
  return std::accumulate(losses_.begin(), losses_.end(), 0.0) / static_cast<double>(plan_.batch);
}

/// The proximal step of a group lasso: the root mean square of each input's weights falls by `amount`, down to 0. An
/// input survives only if the optimizer's steps on it keep agreeing, which selects among many columns.
void Trainer::shrink_inputs(float amount) {
  const Index inputs = layout_.topology.widths[0];
  const Index units = layout_.topology.widths[1];
  std::vector<float> factors(inputs);
  const auto for_each_weight = [&](const auto& visit) {
    for (Index unit = 0; unit < units; ++unit) {
      float* const row = &part(weights)[unit * padded(inputs)];
#pragma omp simd
      for (Index input = 0; input < inputs; ++input) visit(row[input], factors[input]);
    }
  };
  for_each_weight([](float weight, float& sum) { sum += weight * weight; });
  for (float& factor : factors) {
    const float size = std::sqrt(factor / static_cast<float>(units));
    factor = size > amount ? 1 - (amount / size) : 0;
  }
  for_each_weight([](float& weight, float factor) { weight *= factor; });
}

void Trainer::collect_embedding_gradients(std::span<const Pick> batch) {
  using Lanes = Pack<float, embedding_lanes>;
  constexpr Index apart = Backprop::panel;
  for (Index sample = 0; sample < plan_.batch; ++sample) {
    const float* errors = pass_.input_errors(sample);
    const auto add = [&](Table table, Index at, Index input, float factor) {
      const Index own = at - layout_.offsets[0];
      if (table != knot_table && !is_touched_[own / embedding_lanes]) {
        is_touched_[own / embedding_lanes] = true;
        touched_[table].push_back(at);
      }
      for (Index i = 0; i < layout_.shape.embeddings[table]; i += embedding_lanes) {
        const float* from = errors + ((input + i) * apart);
        const Lanes::Vector error{from[0], from[apart], from[2 * apart], from[3 * apart]};
        Lanes{Lanes::load(&gradient_[own + i]).lanes + (factor * error)}.store(&gradient_[own + i]);
      }
    };
    for_each_embedding(course_.schema, layout_, course_.fields, batch[sample].row, add);
  }
}

/// The optimizer works on the rise from each knot to the next, outwards from the middle one. So a sample also moves the
/// knots beyond it, and an embedding stays smooth where samples are few.
void Trainer::update_knots(const tensor::Stepper& stepper, float pull) {
  const Index width = layout_.shape.embeddings[knot_table];
  const Index size = layout_.offsets[knot_table + 1] - layout_.offsets[knot_table];
  const std::vector<Index>& starts = course_.schema.starts[knot_table];
  float* const values = gradient_.data();
  const auto add_row = [&](Index to, Index from) {
    using Lanes = Pack<float, embedding_lanes>;
    for (Index i = 0; i < width; i += embedding_lanes) {
      float* sum = values + (to * width) + i;
      Lanes{Lanes::load(sum).lanes + Lanes::load(values + (from * width) + i).lanes}.store(sum);
    }
  };
  const auto for_each_field = [&](const auto& body) {
    for (std::size_t field = 0; field + 1 < starts.size(); ++field) {
      const Index last = starts[field + 1] - 2;  // The row after the last knot is for gaps.
      body(starts[field], (starts[field] + last) / 2, last);
    }
  };
  const auto own = [&](Part which) { return part(which).data() + layout_.offsets[knot_table]; };

  for_each_field([&](Index first, Index middle, Index last) {
    for (Index row = last - 1; row > middle; --row) add_row(row, row + 1);
    for (Index row = first + 1; row < middle; ++row) add_row(row, row - 1);
    std::fill_n(values + (middle * width), width, 0.0F);
  });
  float* const first_moment = own(first_moments);
  float* const second_moment = own(second_moments);
#pragma omp simd
  for (Index at = 0; at < size; ++at) {
    const float gradient = values[at];
    values[at] = 0;
    stepper.apply<UpdateForm::adam>(values, gradient, first_moment, second_moment, at);
  }
  for_each_field([&](Index first, Index middle, Index last) {
    for (Index row = middle + 2; row <= last; ++row) add_row(row, row - 1);
    for (Index row = middle - 2; row >= first; --row) add_row(row, row + 1);
  });
  float* const knots = own(weights);
  float* const mean = own(averages);
#pragma omp simd
  for (Index at = 0; at < size; ++at) {
    knots[at] = (stepper.kept * knots[at]) + values[at];
    mean[at] += pull * (knots[at] - mean[at]);
    values[at] = 0;
  }
}

/// Only the rows that the batch read take a step, so its cost does not grow with the number of levels or words.
void Trainer::update_touched_rows(Table table, const tensor::Stepper& stepper) {
  const Index width = layout_.shape.embeddings[table];
  float* const values = part(weights).data();
  float* const first = part(first_moments).data();
  float* const second = part(second_moments).data();
  for (const Index at : touched_[table]) {
    float* gradient = &gradient_[at - layout_.offsets[0]];
#pragma omp simd
    for (Index i = 0; i < width; ++i) stepper.apply<UpdateForm::adam>(values, gradient[i], first, second, at + i);
    std::fill_n(gradient, width, 0.0F);
    is_touched_[(at - layout_.offsets[0]) / embedding_lanes] = false;
  }
  touched_[table].clear();
}

void Trainer::complete_averages() const {
  const Index first = layout_.offsets[category_table];
  std::ranges::copy(part(weights).subspan(first), part(averages).begin() + first);
}

std::vector<float> Trainer::validate() {
  complete_averages();
  std::vector<float> outputs(fold_.size() * course_.schema.outputs);
  member_outputs(pass_, course_.schema, layout_, part(averages).data(), course_.fields, fold_, outputs.data());
  return outputs;
}

void Trainer::keep() {
  complete_averages();
  std::ranges::copy(part(averages), part(kept).begin());
}

}  // namespace libgpu::mlp
