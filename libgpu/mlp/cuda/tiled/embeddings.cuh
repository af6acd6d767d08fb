// The tiled kernel's operations on inputs and their tables. ensemble/trainer.cpp does the same on the CPU.
#pragma once

#include "libgpu/mlp/cuda/tiled/update.cuh"

namespace libgpu::mlp::tiled {

/// A table's gradient is summed atomically in fixed point, so that the order of samples does not change it. The low
/// bits count the terms, and the rest is in units far below Adam's epsilon.
struct FixedSum {
  static constexpr int count_bits = 12;
  static constexpr float scale = 0x1p38F;
  static_assert(most_table_batch < 1 << count_bits);

  __device__ static void add(unsigned long long* sum, float term) {
    atomicAdd(sum, (static_cast<unsigned long long>(__float2ll_rn(term * scale)) << count_bits) + 1);
  }
  __device__ static float value(unsigned long long sum) {
    return static_cast<float>(static_cast<long long>(sum) >> count_bits) / scale;
  }
};

/// What one input of one sample reads.
class Reading {
 public:
  Reading() = default;
  __device__ Reading(const Job& job, Index row, int input) {
    source_ = job.tables.sources == nullptr ? Source{Source::number, input, 0, 0} : job.tables.sources[input];
    if (source_.table != word_table) cell_ = global(job.samples.cells)[(row * job.samples.stride) + source_.cell];
  }

  [[nodiscard]] __device__ int table() const { return source_.table; }

  /// Calls visit(weight's place, factor) for each term of an embedding. `parts` callers share them.
  template <class Visit>
  __device__ void for_each_term(const Job& job, Index row, int part, int parts, const Visit& visit) const {
    if (source_.table == word_table) {
      const Index bag = (row * job.samples.bags) + source_.cell;
      const Index first = bag == 0 ? 0 : job.samples.bag_ends[bag - 1];
      const auto count = static_cast<int>(job.samples.bag_ends[bag] - first);
      const float factor = rsqrtf(static_cast<float>(max(count, 1)));
#pragma unroll 2
      for (int i = part; i < count; i += parts) visit(place(job.samples.words[first + i]), factor);
    } else if (part == 0) {
      const auto below = static_cast<int>(cell_);
      const float share = cell_ - static_cast<float>(below);
      visit(place(below), 1 - share);
      if (share > 0) visit(place(below + 1), share);
    }
  }

  [[nodiscard]] __device__ float value(const Job& job, Index row) const {
    if (source_.table == Source::number) return cell_;
    float sum = 0;
    for_each_term(job, row, 0, 1, [&](int at, float factor) { sum += factor * global(job.weights)[at]; });
    return sum;
  }

 private:
  [[nodiscard]] __device__ int place(int table_row) const { return source_.first + (table_row * source_.width); }

  Source source_{Source::number, 0, 0, 0};
  float cell_ = 0;
};

/// Writes the step's inputs from padded rows. A warp takes long runs, so that few blocks are busy with it.
__device__ inline void copy_inputs(const Step& step) {
  constexpr int each = 8;
  constexpr int run = 4 * warp_size;
  const Job& job = step.job;
  const Level inputs = job.levels[0];
  const int spans = (inputs.pitch + (each * run) - 1) / (each * run);
  float* const to = step.values(0);
  step.for_warps(job.batch * spans, [&](int task) {
    const int sample = task / spans;
    const int first = (task % spans * each * run) + (4 * own_lane());
    const float* const row = job.samples.cells + (step.pick(sample).row * job.samples.stride);
    Quad values[each];
#pragma unroll
    for (int i = 0; i < each; ++i) values[i] = Quad::load(row, min(first + (i * run), inputs.pitch - 4));
#pragma unroll
    for (int i = 0; i < each; ++i) {
      if (first + (i * run) < inputs.pitch) values[i].store(to, place_in(inputs, sample, first + (i * run)));
    }
  });
}

/// Writes the step's inputs, with dropout. A lane has several loads in flight.
__device__ inline void gather_inputs(const Step& step) {
  constexpr int each = 4;
  const Job& job = step.job;
  const Level& inputs = job.levels[0];
  const Mask mask(step.rule.dropout, 0);
  const int spans = (inputs.width + (each * warp_size) - 1) / (each * warp_size);
  step.for_warps(job.batch * spans, [&](int task) {
    const int sample = task / spans;
    const int first = (task % spans * each * warp_size) + own_lane();
    const Index row = step.pick(sample).row;
    Reading readings[each];
#pragma unroll
    for (int i = 0; i < each; ++i) {
      if (first + (i * warp_size) < inputs.width) readings[i] = Reading(job, row, first + (i * warp_size));
    }
    float values[each];
#pragma unroll
    for (int i = 0; i < each; ++i) values[i] = readings[i].value(job, row);
#pragma unroll
    for (int i = 0; i < each; ++i) {
      const int input = first + (i * warp_size);
      if (input < inputs.width)
        step.values(0)[place_in(inputs, sample, input)] = values[i] * mask((sample * inputs.width) + input);
    }
  });
}

/// Calls visit(sample, input, table, weight's place, factor) for each term of the batch's inputs from `first` on.
template <class Visit>
__device__ void for_each_batch_term(const Step& step, int first, const Visit& visit) {
  constexpr int word_parts = 8;
  const Job& job = step.job;
  const int inputs = job.levels[0].width - first;
  const int parts = job.samples.bags > 0 ? word_parts : 1;
  const int items = parts * job.batch * inputs;
  step.for_warps((items + warp_size - 1) / warp_size, [&](int task) {
    const int item = (task * warp_size) + own_lane();
    if (item >= items) return;
    const int input = first + (item % inputs);
    const int sample = item / inputs % job.batch;
    const Index row = step.pick(sample).row;
    const Reading reading(job, row, input);
    reading.for_each_term(job, row, item / inputs / job.batch, parts,
                          [&](int at, float factor) { visit(sample, input, reading.table(), at, factor); });
  });
}

__device__ inline void scatter_gradients(const Step& step) {
  const Tables& tables = step.job.tables;
  const Level& inputs = step.job.levels[0];
  for_each_batch_term(step, tables.first_embedded, [&](int sample, int input, int /*table*/, int at, float factor) {
    FixedSum::add(global(tables.gradients) + (at - tables.offset),
                  factor * inputs.errors[place_in(inputs, sample, input)]);
  });
}

/// An inclusive prefix sum over the lanes, which runs up them or down.
template <bool Up>
__device__ float scan_lanes(float value) {
#pragma unroll
  for (int distance = 1; distance < warp_size; distance *= 2) {
    const int from = Up ? own_lane() - distance : own_lane() + distance;
    const float other = __shfl_sync(cuda::whole_warp, value, from);
    if (from >= 0 && from < warp_size) value += other;
  }
  return value;
}

/// The optimizer works on the rise to each knot, with a lane for each. The middle knot stays at 0.
__device__ inline void update_knots(const Step& step) {
  const Job& job = step.job;
  step.for_warps(job.tables.run_count, [&](int task) {
    const KnotRun run = job.tables.runs[task];
    const bool exists = own_lane() < run.count;
    const int at = run.first + (own_lane() * run.step);
    const auto load = [&](const float* part) { return exists ? Quad::load(part, at) : Quad{}; };
    Quad knots = load(job.weights);
    Quad first = load(job.first);
    Quad second = load(job.second);
    Quad means = load(job.averages);
    unsigned long long sums[4] = {};
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      if (exists) sums[i] = atomicExch(global(job.tables.gradients) + (at - job.tables.offset) + i, 0);
    }
    const tensor::Stepper stepper = step.rule.tables[knot_table];
    Quad rises{};
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const float gradient = scan_lanes<false>(FixedSum::value(sums[i]));
      stepper.apply<UpdateForm::adam>(rises.at, gradient, first.at, second.at, i);
      knots.at[i] = (stepper.kept * knots.at[i]) + scan_lanes<true>(rises.at[i]);
    }
    if (!exists) return;
    pull_average(means, knots, step.rule.pull);
    knots.store(job.weights, at);
    first.store(job.first, at);
    second.store(job.second, at);
    means.store(job.averages, at);
  });
}

/// Only the rows of categories and words that the batch read take a step. Of the threads that find a weight, the first
/// takes its gradient. These rows move too seldom to be averaged.
__device__ inline void update_touched_rows(const Step& step) {
  const Job& job = step.job;
  for_each_batch_term(step, job.tables.first_sparse, [&](int /*sample*/, int /*input*/, int table, int at, float) {
    const unsigned long long sum = atomicExch(global(job.tables.gradients) + (at - job.tables.offset), 0);
    if (sum == 0) return;
    float weight = job.weights[at];
    float first = job.first[at];
    float second = job.second[at];
    step.rule.tables[table].apply<UpdateForm::adam>(&weight, FixedSum::value(sum), &first, &second, 0);
    job.averages[at] = job.weights[at] = weight;
    job.first[at] = first;
    job.second[at] = second;
  });
}

}  // namespace libgpu::mlp::tiled
