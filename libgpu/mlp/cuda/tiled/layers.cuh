// The tiled kernel's operations on layers. Its products are Tasks of product.cuh. They copy what they need of the job
// as they are made, which happens while the block waits for the last phase to end.
#pragma once

#include "libgpu/mlp/cuda/tiled/product.cuh"

namespace libgpu::mlp::tiled {

/// A tile of a product of one layer.
class LayerTask {
 protected:
  __device__ LayerTask(const Step& step, const Spot& spot)
      : layer_(spot.layer),
        batch_(step.job.batch),
        below_(step.job.levels[layer_]),
        above_(step.job.levels[layer_ + 1]),
        weights_(step.job.weights + below_.offset),
        top_(spot.top),
        left_(spot.left) {
    below_.values = step.values(layer_);
  }

  int layer_;
  int batch_;
  Level below_;
  Level above_;
  float* weights_;
  int top_;
  int left_;
};

/// Samples by units.
class Forward : public LayerTask {
 public:
  __device__ Forward(const Step& step, const Operation& operation, const Spot& spot, int /*own_tile*/)
      : LayerTask(step, spot),
        mask_(step.rule.dropout, layer_ + 1),
        is_hidden_(layer_ + 1 < step.job.layers),
        is_head_(operation.kind == Kind::head),
        predicts_(step.predicts()),
        goals_(step.job.samples.goals),
        picks_(step.job.picks + step.first_sample()),
        results_(step.job.results + (step.first_sample() * (predicts_ ? above_.width : 1))) {}

  [[nodiscard]] __device__ Operand<true> a() const { return {below_.values, below_.pitch, top_}; }
  [[nodiscard]] __device__ Operand<true, true> b() const { return {weights_, below_.pitch, left_, above_.width - 1}; }
  [[nodiscard]] __device__ int depth() const { return below_.width; }
  [[nodiscard]] __device__ bool starts_early() const { return layer_ > 0; }

  __device__ void fetch(const Group& group) {
    if (is_head_) pick_ = pick_of(group.row(0));
    // The last chunk includes the bias, unless that would take a chunk of its own.
    if (below_.width % chunk_depth != 0) return;
#pragma unroll
    for (int i = 0; i < 4; ++i)
      bias_.at[i] = global(weights_)[(min(left_ + group.column() + i, above_.width - 1) * below_.pitch) + below_.width];
  }

  __device__ void finish(const Group& group, RowQuads& all_sums) {
    group.consume(all_sums, [&](int row, Quad sums) {
      const int sample = top_ + group.row(row);
      sums.add(bias_);
      if (!is_head_) return write(sums, sample, left_ + group.column());
      const Pick pick = pick_;
      if (row + 1 < group.rows()) pick_ = pick_of(group.row(row + 1));
      sample_loss(goals_, pick, sums.as_outputs<tile_side / 4>(sample < batch_ ? above_.width : 0), batch_,
                  global(above_.errors) + place_in(above_, sample, 0), global(results_) + sample);
    });
  }

 private:
  [[nodiscard]] __device__ Pick pick_of(int row) const { return global(picks_)[min(top_ + row, batch_ - 1)]; }

  __device__ void write(Quad sums, int sample, int first) const {
    const int width = above_.width;
    if (sample >= batch_ || first >= width) return;
    if (is_hidden_) {
      activate(sums, sample, first);
    } else if (predicts_) {
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        if (first + i < width) results_[(sample * width) + first + i] = sums.at[i];
      }
    }
    sums.store(above_.values, place_in(above_, sample, first));
  }

  __device__ void activate(Quad& sums, int sample, int first) const {
    if (mask_.drops()) {
      const auto place = static_cast<std::uint32_t>(Mask::hidden_place(sample, first, above_.width));
#pragma unroll
      for (int i = 0; i < 4; ++i) sums.at[i] *= mask_(place + (i * Mask::panel));
    }
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const float padding = first + i == above_.width ? 1 : 0;
      sums.at[i] = first + i >= above_.width || sums.at[i] <= 0 ? padding : sums.at[i];
    }
  }

  Mask mask_;
  bool is_hidden_;
  bool is_head_;
  bool predicts_;
  GoalsView goals_;
  const Pick* picks_;
  float* results_;
  Quad bias_{};
  Pick pick_{};
};

/// The loss of any number of outputs, with a warp for each sample.
__device__ inline void compute_loss(const Step& step, CrewBarrier& barrier) {
  const Level top = step.job.levels[step.job.layers];
  const GoalsView goals = step.job.samples.goals;
  const int batch = step.job.batch;
  float* const losses = global(step.job.results) + step.first_sample();
  step.for_warps(batch, [&](int sample) {
    const Pick pick = step.pick(sample);
    const auto with = [&](const auto& outputs) {
      sample_loss(goals, pick, outputs, batch, global(top.errors) + place_in(top, sample, 0), losses + sample);
    };
    const int column = min(4 * own_lane(), top.pitch - 4);
    barrier.wait();
    if (top.width > 4 * warp_size) return with(WarpRow{global(top.values) + place_in(top, sample, 0), top.width});
    with(Quad::load(top.values, place_in(top, sample, column)).as_outputs<warp_size>(top.width));
  });
}

/// Samples by the layer's inputs.
class Backward : public LayerTask {
 public:
  __device__ Backward(const Step& step, const Operation& /*operation*/, const Spot& spot, int /*own_tile*/)
      : LayerTask(step, spot), mask_(step.rule.dropout, layer_) {}

  [[nodiscard]] __device__ Operand<true> a() const { return {above_.errors, above_.pitch, top_}; }
  [[nodiscard]] __device__ Operand<false, true> b() const { return {weights_, below_.pitch, left_, above_.width - 1}; }
  [[nodiscard]] __device__ int depth() const { return above_.width; }
  [[nodiscard]] __device__ static bool starts_early() { return true; }

  __device__ void fetch(const Group& group) {
    if (layer_ > 0) group.for_rows([&](int row) { active_[row] = Quad::load(below_.values, at(group, row)); });
  }

  __device__ void finish(const Group& group, RowQuads& sums) const {
    const int first = left_ + group.column();
    const auto write = [&](int row, Quad errors, const auto& factor) {
#pragma unroll
      for (int i = 0; i < 4; ++i) errors.at[i] = first + i < below_.width ? errors.at[i] * factor(i) : 0;
      if (top_ + group.row(row) < batch_) errors.store(below_.errors, at(group, row));
    };
    if (layer_ > 0) {
      group.for_rows(
          [&](int row) { write(row, sums[row], [&](int i) { return mask_.scale_if(!(active_[row].at[i] <= 0)); }); });
    } else {
      group.consume(sums, [&](int row, const Quad& errors) {
        write(row, errors, [&](int i) { return mask_(((top_ + group.row(row)) * below_.width) + first + i); });
      });
    }
  }

 private:
  [[nodiscard]] __device__ unsigned at(const Group& group, int row) const {
    return place_in(below_, top_ + group.row(row), left_ + group.column());
  }

  Mask mask_;
  RowQuads active_ = {};
};

/// The group lasso on the first layer. A warp takes eight inputs, and a lane one of them in every fourth unit.
__device__ inline void shrink_inputs(const Step& step) {
  if (step.rule.shrink == 0) return;
  const Level& inputs = step.job.levels[0];
  const int units = step.job.levels[1].width;
  step.for_warps((inputs.width + 7) / 8, [&](int task) {
    const int input = (8 * task) + (own_lane() / 4);
    float* const column = step.job.weights + input;
    const int first = input < inputs.width ? own_lane() % 4 : units;
    float squares = 0;
#pragma unroll 16
    for (int unit = first; unit < units; unit += 4)
      squares += column[unit * inputs.pitch] * column[unit * inputs.pitch];
    const float factor = lasso_factor(cuda::sum_lanes(squares, 4), units, step.rule.shrink);
    for (int unit = first; unit < units; unit += 4) column[unit * inputs.pitch] *= factor;
  });
}

}  // namespace libgpu::mlp::tiled
