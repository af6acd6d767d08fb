// The tiled kernel's operations on layers. Its products are Tasks of product.cuh.
#pragma once

#include "libgpu/mlp/cuda/sample_loss.cuh"
#include "libgpu/mlp/cuda/tiled/product.cuh"

namespace libgpu::mlp::tiled {

/// A tile of a product of one layer.
class LayerTask {
 protected:
  __device__ LayerTask(const Step& step, int layer)
      : step_(step), job_(step.job), layer_(layer), below_(job_.levels[layer]), above_(job_.levels[layer + 1]) {}

  __device__ void place(int tile, int columns) {
    const auto across = static_cast<unsigned>(columns + tile_side - 1) / tile_side;
    top_ = tile / across * tile_side;
    left_ = tile % across * tile_side;
  }
  [[nodiscard]] __device__ const float* weights() const { return global(job_.weights) + below_.offset; }

  const Step& step_;
  const Job& job_;
  int layer_;
  const Level& below_;
  const Level& above_;
  int top_ = 0;
  int left_ = 0;
};

/// Samples by units.
class Forward : public LayerTask {
 public:
  using Fetched = Quad;
  static constexpr int at_once = 1;

  __device__ Forward(const Step& step, int layer, int tile) : LayerTask(step, layer) { place(tile, above_.width); }

  [[nodiscard]] __device__ Operand<true> a() const { return {step_.values(layer_), below_.pitch, top_}; }
  [[nodiscard]] __device__ Operand<true> b() const { return {weights(), below_.pitch, left_, above_.width - 1}; }
  [[nodiscard]] __device__ int depth() const { return below_.width; }

  /// The last chunk includes the bias, unless that would take a chunk of its own.
  [[nodiscard]] __device__ Quad fetch(int /*row*/, int column) const {
    Quad bias{};
    if (below_.width % chunk_depth != 0) return bias;
#pragma unroll
    for (int i = 0; i < 4; ++i)
      bias.at[i] = weights()[(min(left_ + column + i, above_.width - 1) * below_.pitch) + below_.width];
    return bias;
  }

  __device__ void finish(int row, int column, Quad sums, const Quad& bias, float* /*scratch*/) const {
    const int sample = top_ + row;
    const int first = left_ + column;
    const int width = above_.width;
    if (sample >= job_.batch || first >= width) return;
    sums.add(bias);
    if (layer_ + 1 < job_.layers) {
      const Mask mask(step_.rule.dropout, layer_ + 1);
      const auto place = static_cast<std::uint32_t>(Mask::hidden_place(sample, first, width));
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        float& value = sums.at[i];
        value = value <= 0 ? 0 : value;
        if (mask.drops()) value *= mask(place + (i * Mask::panel));
        if (first + i >= width) value = first + i == width ? 1 : 0;
      }
    } else if (step_.predicts()) {
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        if (first + i < width) job_.results[((step_.first_sample() + sample) * width) + first + i] = sums.at[i];
      }
    }
    sums.store(above_.values, (sample * above_.pitch) + first);
  }
};

/// The last layer and the loss, where a tile holds all outputs.
class Head : public Forward {
 public:
  struct Fetched {
    Quad bias;
    Pick pick;
  };

  using Forward::Forward;

  [[nodiscard]] __device__ Fetched fetch(int row, int column) const {
    return {Forward::fetch(row, column), step_.pick(min(top_ + row, job_.batch - 1))};
  }

  __device__ void finish(int row, int column, Quad sums, const Fetched& fetched, float* scratch) const {
    sums.add(fetched.bias);
    sums.store(scratch + column);
    __syncwarp();
    const int sample = top_ + row;
    sample_loss<tile_side / 4>(job_.samples.goals, fetched.pick, scratch, sample < job_.batch ? above_.width : 0,
                               job_.batch, global(above_.errors) + (sample * above_.pitch),
                               job_.results + step_.first_sample() + sample);
  }
};

/// The loss of any number of outputs, with a warp for each sample.
__device__ inline void compute_loss(const Step& step) {
  const Job& job = step.job;
  const Level& top = job.levels[job.layers];
  step.for_warps(job.batch, [&](int sample) {
    sample_loss<warp_size>(job.samples.goals, step.pick(sample), top.values + (sample * top.pitch), top.width,
                           job.batch, top.errors + (sample * top.pitch), job.results + step.first_sample() + sample);
  });
}

/// Samples by the layer's inputs.
class Backward : public LayerTask {
 public:
  using Fetched = Quad;
  static constexpr int at_once = 4;

  __device__ Backward(const Step& step, int layer, int tile) : LayerTask(step, layer) { place(tile, below_.width); }

  [[nodiscard]] __device__ Operand<true> a() const { return {above_.errors, above_.pitch, top_}; }
  [[nodiscard]] __device__ Operand<false> b() const { return {weights(), below_.pitch, left_, above_.width - 1}; }
  [[nodiscard]] __device__ int depth() const { return above_.width; }

  [[nodiscard]] __device__ Quad fetch(int row, int column) const {
    return layer_ == 0 ? Quad{} : Quad::load(below_.values, at(row, column));
  }

  __device__ void finish(int row, int column, Quad sums, const Quad& active, float* /*scratch*/) const {
    const int first = left_ + column;
    if (top_ + row >= job_.batch || first >= below_.width) return;
    const Mask mask(step_.rule.dropout, layer_);
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const float factor =
          layer_ == 0 ? mask(((top_ + row) * below_.width) + first + i) : mask.scale_if(!(active.at[i] <= 0));
      sums.at[i] = first + i < below_.width ? sums.at[i] * factor : 0;
    }
    sums.store(below_.errors, at(row, column));
  }

 private:
  [[nodiscard]] __device__ int at(int row, int column) const { return ((top_ + row) * below_.pitch) + left_ + column; }
};

/// Four weights with the optimizer's values for them.
struct Parameters {
  Quad weights;
  Quad first;
  Quad second;
  Quad averages;

  __device__ static Parameters load(const Job& job, int at) {
    Parameters own{Quad::load(job.weights, at), {}, {}, {}};
    if (job.form != tensor::UpdateForm::plain) own.first = Quad::load(job.first, at);
    if (job.form == tensor::UpdateForm::adam) own.second = Quad::load(job.second, at);
    if (job.averages != nullptr) own.averages = Quad::load(job.averages, at);
    return own;
  }

  /// Also moves the averages towards the weights.
  __device__ void store(const Job& job, int at, float pull) {
    weights.store(job.weights, at);
    if (job.form != tensor::UpdateForm::plain) first.store(job.first, at);
    if (job.form == tensor::UpdateForm::adam) second.store(job.second, at);
    if (job.averages == nullptr) return;
#pragma unroll
    for (int i = 0; i < 4; ++i) averages.at[i] += pull * (weights.at[i] - averages.at[i]);
    averages.store(job.averages, at);
  }
};

/// Units by their inputs and the bias. Its tiles are numbered through all layers.
class Update : public LayerTask {
 public:
  using Fetched = Parameters;
  static constexpr int at_once = 4;

  __device__ Update(const Step& step, int /*layer*/, int tile) : LayerTask(step, layer_of(step.job, tile)) {
    place(tile - below_.first_tile, below_.width + 1);
  }

  [[nodiscard]] __device__ Operand<false> a() const { return {above_.errors, above_.pitch, top_}; }
  [[nodiscard]] __device__ Operand<false> b() const { return {step_.values(layer_), below_.pitch, left_}; }
  [[nodiscard]] __device__ int depth() const { return job_.batch; }

  [[nodiscard]] __device__ Parameters fetch(int row, int column) const {
    return exists(row, column) ? Parameters::load(job_, at(row, column)) : Parameters{};
  }

  __device__ void finish(int row, int column, const Quad& gradient, Parameters own, float* /*scratch*/) const {
    if (!exists(row, column)) return;
    const tensor::Stepper stepper = step_.rule.layers;
    tensor::with_form(job_.form, [&](auto form) {
#pragma unroll
      for (int i = 0; i < 4; ++i)
        stepper.apply<decltype(form)::value>(own.weights.at, gradient.at[i], own.first.at, own.second.at, i);
    });
    own.store(job_, at(row, column), step_.rule.pull);
  }

 private:
  __device__ static int layer_of(const Job& job, int tile) {
    int layer = 0;
    while (tile >= job.levels[layer + 1].first_tile) ++layer;
    return layer;
  }
  [[nodiscard]] __device__ bool exists(int row, int column) const {
    return top_ + row < above_.width && left_ + column <= below_.width;
  }
  [[nodiscard]] __device__ int at(int row, int column) const {
    return below_.offset + ((top_ + row) * below_.pitch) + left_ + column;
  }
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
    for (int unit = first; unit < units; unit += 4) squares += column[unit * inputs.pitch] * column[unit * inputs.pitch];
    const float factor = lasso_factor(cuda::sum_lanes(squares, 4), units, step.rule.shrink);
    for (int unit = first; unit < units; unit += 4) column[unit * inputs.pitch] *= factor;
  });
}

}  // namespace libgpu::mlp::tiled
