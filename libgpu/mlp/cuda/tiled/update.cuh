// The tiled kernel's last product: the weights' gradients, with the optimizer's step.
#pragma once

#include "libgpu/mlp/cuda/tiled/layers.cuh"

namespace libgpu::mlp::tiled {

using tensor::UpdateForm;

/// Units by their inputs and the bias. The tiles are numbered through all layers. A block has the same tiles in each
/// step, and keeps the optimizer's moments for the first of them in shared memory.
class UpdateTile : public LayerTask {
 public:
  __device__ UpdateTile(const Step& step, const Operation& operation, const Spot& spot, int own_tile)
      : LayerTask(step, spot),
        first_(step.job.first + below_.offset),
        second_(step.job.second + below_.offset),
        resident_(operation.slices == 1 && own_tile < step.resident_tiles ? step.moments + own_tile : nullptr) {}

  /// The whole block moves the tile's moments to shared memory, or back.
  __device__ void move_moments(UpdateForm form, bool inwards) const {
    const int row = own_thread() / 8;
    const int column = own_thread() % 8 * 4;
    if (resident_ == nullptr || !exists(row, column)) return;
    const auto move = [&](float* outer, float* inner) {
      inwards ? Quad::load(outer, at(row, column)).store(inner) : Quad::load(inner).store(outer, at(row, column));
    };
    move(first_, &resident_->first[row][column]);
    if (form == UpdateForm::adam) move(second_, &resident_->second[row][column]);
  }

 protected:
  [[nodiscard]] __device__ bool exists(int row, int column) const {
    return top_ + row < above_.width && left_ + column <= below_.width;
  }
  /// A row after the last stands for the last, so that any may be loaded.
  [[nodiscard]] __device__ int at(int row, int column) const {
    return (min(top_ + row, above_.width - 1) * below_.pitch) + left_ + column;
  }

  float* first_;
  float* second_;
  Moments* resident_;
};

__device__ inline void move_moments(const Step& step, const Operation& update, const Share& share, bool inwards) {
  for (int own = 0; own < min(share.end - share.first, step.resident_tiles) && update.slices == 1; ++own)
    UpdateTile(step, update, Spot(step.job, update, share.first + own), own).move_moments(step.job.form, inwards);
}

__device__ inline void pull_average(Quad& average, const Quad& weights, float pull) {
#pragma unroll
  for (int i = 0; i < 4; ++i) average.at[i] += pull * (weights.at[i] - average.at[i]);
}

template <UpdateForm Form>
class Update : public UpdateTile {
 public:
  __device__ Update(const Step& step, const Operation& operation, const Spot& spot, int own_tile)
      : UpdateTile(step, operation, spot, own_tile), step_(step) {}

  [[nodiscard]] __device__ Operand<false> a() const { return {above_.errors, above_.pitch, top_}; }
  [[nodiscard]] __device__ Operand<false> b() const { return {below_.values, below_.pitch, left_}; }
  [[nodiscard]] __device__ int depth() const { return batch_; }
  [[nodiscard]] __device__ static bool starts_early() { return true; }

  __device__ void fetch(const Group& group) { load(group, weights_, values_); }

  /// Each loop has no branch between its rows, so that their work overlaps.
  __device__ void finish(const Group& group, const RowQuads& gradients) {
    RowQuads first = {};
    RowQuads second = {};
    RowQuads means = {};
    float* const averages = Form == UpdateForm::adam ? step_.job.averages : nullptr;
    if (averages != nullptr) load(group, averages + below_.offset, means);
    const auto for_resident_rows = [&](const auto& visit) {
      group.for_rows([&](int i) {
        if (Form != UpdateForm::plain) visit(first[i], &resident_->first[group.row(i)][group.column()]);
        if (Form == UpdateForm::adam) visit(second[i], &resident_->second[group.row(i)][group.column()]);
      });
    };
    if (resident_ != nullptr) {
      for_resident_rows([](Quad& own, const float* kept) { own = Quad::load(kept); });
    } else {
      if (Form != UpdateForm::plain) load(group, first_, first);
      if (Form == UpdateForm::adam) load(group, second_, second);
    }

    const tensor::Stepper stepper = step_.rule.layers;
    group.for_rows([&](int i) {
#pragma unroll
      for (int j = 0; j < 4; ++j) stepper.apply<Form>(values_[i].at, gradients[i].at[j], first[i].at, second[i].at, j);
    });
    store(group, weights_, values_);

    if (resident_ != nullptr) {
      for_resident_rows([](const Quad& own, float* kept) { own.store(kept); });
    } else {
      if (Form != UpdateForm::plain) store(group, first_, first);
      if (Form == UpdateForm::adam) store(group, second_, second);
    }
    if (averages == nullptr) return;
    group.for_rows([&, pull = step_.rule.pull](int i) { pull_average(means[i], values_[i], pull); });
    store(group, averages + below_.offset, means);
  }

 private:
  __device__ void load(const Group& group, const float* from, RowQuads& to) const {
    group.for_rows([&](int i) { to[i] = Quad::load(from, at(group.row(i), group.column())); });
  }
  __device__ void store(const Group& group, float* to, const RowQuads& from) const {
    group.for_rows([&](int i) {
      if (exists(group.row(i), group.column())) from[i].store(to, at(group.row(i), group.column()));
    });
  }

  const Step& step_;
  RowQuads values_ = {};
};

}  // namespace libgpu::mlp::tiled
