#include "libgpu/mlp/ensemble/trainer.hpp"

#include <numeric>

namespace libgpu::mlp {

using tensor::UpdateForm;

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
      batch_(plan.batch),
      schedule_(course, plan, member),
      layout_(schedule_.layout()),
      state_(context.upload(schedule_.first_state(), "the network")),
      pass_(context, layout_.topology, plan.batch, 1),
      losses_(plan.batch),
      gradient_(layout_.size() - layout_.offsets[0]),
      is_touched_(gradient_.size() / embedding_lanes) {
  for (Index sample = 0; sample < plan.batch; ++sample) rows_.push_back(pass_.input_row(sample));
}

void Trainer::train(const Stretch& stretch, double* losses) {
  [[maybe_unused]] const FlushSubnormals flush;
  const std::span batches = schedule_.batches(stretch);
  for (Index i = 0; i < stretch.steps; ++i)
    losses[i] = step(batches.subspan(i * batch_, batch_), schedule_.rule(stretch, i));
}

double Trainer::step(std::span<const Pick> batch, const StepRule& rule) {
  float* const values = part(weights).data();
  for (Index sample = 0; sample < batch_; ++sample)
    gather_inputs(course_.schema, layout_, values, course_.fields, batch[sample].row, pass_.input_row(sample));
  pass_.forward(values, rows_, rule.dropout);
  pass_.compute_loss(batch, course_.goals, losses_);
  pass_.backward(
      values, !gradient_.empty(),
      [stepper = rule.layers, values, first = part(first_moments).data(), second = part(second_moments).data(),
       mean = part(averages).data(), pull = rule.pull](Index at, float gradient) {
        stepper.apply<UpdateForm::adam>(values, gradient, first, second, at);
        mean[at] += pull * (values[at] - mean[at]);
      });
  if (rule.shrink > 0) shrink_inputs(rule.shrink);
  if (!gradient_.empty()) {
    collect_embedding_gradients(batch);
    update_knots(rule.tables[knot_table], rule.pull);
    for (const Table table : {category_table, word_table}) update_touched_rows(table, rule.tables[table]);
  }
  return std::accumulate(losses_.begin(), losses_.end(), 0.0) / static_cast<double>(batch_);
}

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
  for (float& factor : factors) factor = lasso_factor(factor, units, amount);
  for_each_weight([](float& weight, float factor) { weight *= factor; });
}

void Trainer::collect_embedding_gradients(std::span<const Pick> batch) {
  using Lanes = Pack<float, embedding_lanes>;
  constexpr Index apart = Backprop::panel;
  for (Index sample = 0; sample < batch_; ++sample) {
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
void Trainer::update_knots(const tensor::Stepper stepper, float pull) {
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
void Trainer::update_touched_rows(Table table, const tensor::Stepper stepper) {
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
  const std::span fold = schedule_.fold();
  std::vector<float> outputs(fold.size() * course_.schema.outputs);
  member_outputs(pass_, course_.schema, layout_, part(averages).data(), course_.fields, fold, outputs.data());
  return outputs;
}

void Trainer::keep() {
  complete_averages();
  std::ranges::copy(part(averages), part(kept).begin());
}

}  // namespace libgpu::mlp
