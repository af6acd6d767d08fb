// Backpropagation on the CPU. A layer's three products (forward, input gradient and weight gradient) use one register
// tile. A tile of gradients updates its weights at once, so a single rank never stores the gradient. Every sum has a
// fixed order, so the number of threads does not change the result.
#include "libgpu/mlp/learner.hpp"

#include <algorithm>
#include <cmath>

#include "libgpu/core/buffer.hpp"
#include "libgpu/core/fail.hpp"
#include "libgpu/core/parallel.hpp"
#include "libgpu/gemm/cpu/tile.hpp"
#include "libgpu/mlp/loss.hpp"

namespace libgpu::mlp {
namespace {

using gemm::Tile;
using gemm::tile_rows;

/// Samples lie side by side in panels of this many, so that vectors run along them.
constexpr Index panel = 32;
/// Prediction takes at least this many samples at once.
constexpr Index least_capacity = 128;
/// A batch of up to this many input values is gathered by one thread.
constexpr Index most_serial_inputs = 8192;

/// One layer's activations for a batch, in both layouts that the products need, and their gradients.
struct Activations {
  Index width;
  Buffer<float> rows;    ///< A padded row for each sample.
  Buffer<float> panels;  ///< The same values, and the 1, by panel and unit.
  Buffer<float> errors;  ///< Their gradients, laid out as the panels are.

  [[nodiscard]] Index at(Index group, Index unit) const { return ((group * (width + 1)) + unit) * panel; }
};

/// A Row of loss.hpp. It keeps a sum's terms in the places where their gradients will go.
struct PanelRow {
  std::span<const float> outputs;
  float* terms;  ///< `panel` floats apart.

  [[nodiscard]] float max() const { return std::ranges::max(outputs); }
  [[nodiscard]] float sum(const auto& f) const {
    float total = 0;
    for (Index i = 0; i < std::ssize(outputs); ++i) total += terms[i * panel] = f(outputs[i]);
    return total;
  }
  [[nodiscard]] float term(Index i, const auto& /*f*/) const { return terms[i * panel]; }
  static float divide(float a, float b) { return a / b; }
};

class CpuLearner final : public Learner {
 public:
  CpuLearner(Context& context, Plan plan, State state, const Examples& training)
      : context_(context),
        plan_(std::move(plan)),
        state_(std::move(state)),
        training_(training),
        capacity_(round_up(std::max<Index>(plan_.batch, least_capacity), panel)) {
    weights_ = zeros(std::ssize(state_.weights));  // A Buffer is aligned, and a vector is not.
    std::ranges::copy(std::exchange(state_.weights, {}), weights_.data());
    for (const Index width : plan_.topology.widths) {
      const Activations& level = levels_.emplace_back(Activations{
          width, zeros(capacity_ * padded(width)), zeros(capacity_ * (width + 1)), zeros(capacity_ * (width + 1))});
      for (Index sample = 0; sample < capacity_; ++sample) {
        level.rows.data()[(sample * padded(width)) + width] = 1;
        level.panels.data()[level.at(sample / panel, width) + (sample % panel)] = 1;
      }
    }
  }

  [[nodiscard]] const char* kernel() const override { return "cpu-fused"; }

  void train(std::span<const Pick> picks, float rate, std::span<float> losses) override {
    for (Index first = 0; first < std::ssize(picks); first += plan_.batch) {
      const auto batch = picks.subspan(first, plan_.batch);
      const tensor::Stepper stepper = next_stepper(rate);
      tensor::with_form(plan_.form,
                        [&](auto form) { forward_and_backward(batch, losses.subspan(first), updater<form>(stepper)); });
    }
  }

  void differentiate(std::span<const Pick> batch, std::span<float> losses, std::span<float> gradient) override {
    forward_and_backward(batch, losses, [to = gradient.data()](Index at, float value) { to[at] = value; });
  }

  void descend(std::span<const float> gradient, float rate) override {
    constexpr Index grain = 1 << 14;
    const tensor::Stepper stepper = next_stepper(rate);
    parallel_ranges(context_.threads(), std::ssize(gradient), grain, [&](Index begin, Index end) {
      [[maybe_unused]] const FlushSubnormals flush;
      with_simd(context_.simd(), [&](auto /*bytes*/) {
        tensor::with_form(plan_.form, [&](auto form) {
          const auto update = updater<form>(stepper);
#pragma omp simd
          for (Index at = begin; at < end; ++at) update(at, gradient[at]);
        });
      });
    });
  }

  void reload_training() override {}  // It reads them in place.
  void set_test(const Examples& examples) override { test_ = &examples; }

  std::vector<float> logits() override {
    const Index classes = plan_.topology.classes();
    std::vector<float> all(test_->rows * classes);
    for (Index first = 0; first < test_->rows; first += capacity_) {
      forward(std::min(capacity_, test_->rows - first), *test_, [&](Index sample) { return first + sample; });
      for (Index sample = 0; sample < samples_; ++sample) {
        std::copy_n(levels_.back().rows.data() + (sample * padded(classes)), classes, &all[(first + sample) * classes]);
      }
    }
    return all;
  }

  State state() override {
    return {{weights_.data(), weights_.data() + weights_.size()}, state_.first, state_.second, state_.steps};
  }

 private:
  Buffer<float> zeros(Index count) {
    Buffer<float> buffer(context_.pool(), count, "the network");
    std::fill_n(buffer.data(), count, 0.0F);
    return buffer;
  }

  tensor::Stepper next_stepper(float rate) {
    tensor::StepCount count{state_.steps++, 1, 1};
    if (plan_.rule.adam) plan_.rule.advance(count);
    return plan_.rule.stepper(rate, count);
  }

  /// Applies the optimizer's update to one weight, given its gradient.
  template <tensor::UpdateForm Form>
  struct Updater {
    tensor::Stepper stepper;
    float* weights;
    float* first;
    float* second;

    void operator()(Index at, float gradient) const { stepper.apply<Form>(weights, gradient, first, second, at); }
  };
  template <tensor::UpdateForm Form>
  Updater<Form> updater(const tensor::Stepper& stepper) {
    return {stepper, weights_.data(), state_.first.data(), state_.second.data()};
  }

  /// Runs the forward and backward passes, and calls use(position, gradient) for each weight once the pass is done with
  /// it.
  template <class Use>
  void forward_and_backward(std::span<const Pick> batch, std::span<float> losses, const Use& use) {
    forward(std::ssize(batch), training_, [&](Index sample) { return batch[sample].row; });
    compute_loss(batch, losses);
    for (int layer = plan_.topology.layers() - 1; layer >= 0; --layer) {
      if (layer > 0) backward_layer(layer);
      use_gradient(layer, use);
    }
  }

  [[nodiscard]] Index groups() const { return ceil_div(samples_, panel); }

  /// Calls body(tile, row, column) with an empty tile for each place in a product. A thread gets the same rows each
  /// time, so its weights stay in its cache, and takes them through a band of columns that fits beside them.
  template <class Body>
  void for_tiles(Index rows, Index columns, Index depth, const Body& body) const {
    constexpr Index least_work = 1 << 19;
    constexpr Index band_values = 1 << 16;
    const int threads = rows * round_up(columns, panel) * depth < least_work ? 1 : context_.threads();
    const Index band = round_up(ceil_div(band_values, depth), panel);
    parallel_shares(threads, ceil_div(rows, tile_rows(context_.simd())), [&](Index begin, Index end) {
      [[maybe_unused]] const FlushSubnormals flush;
      with_simd(context_.simd(), [&](auto bytes) {
        using Own = Tile<bytes>;
        for (Index first = 0; first < columns; first += band) {
          for (Index task = begin; task < end; ++task) {
            for (Index column = first; column < std::min(columns, first + band); column += Own::columns)
              body(Own{}, task * Own::rows, column);
          }
        }
      });
    });
  }

  template <class RowOf>
  void forward(Index samples, const Examples& examples, const RowOf& row_of) {
    samples_ = samples;
    const Activations& input = levels_[0];
    const Index stride = padded(input.width);
    constexpr Index run = 16;
    parallel_shares(samples * stride > most_serial_inputs ? context_.threads() : 1, ceil_div(input.width, run),
                    [&](Index begin, Index end) {
                      for (Index first = begin * run; first < end * run; first += run) {
                        for (Index sample = 0; sample < samples; ++sample) {
                          const float* from = examples.inputs.get() + (row_of(sample) * stride) + first;
                          __builtin_prefetch(from + (2 * run));
                          std::copy_n(from, run, input.rows.data() + (sample * stride) + first);
                          float* to = input.panels.data() + input.at(sample / panel, first) + (sample % panel);
                          for (Index i = 0; i < std::min(run, input.width - first); ++i) to[i * panel] = from[i];
                        }
                      }
                    });
    for (int layer = 0; layer < plan_.topology.layers(); ++layer) forward_layer(layer);
  }

  void forward_layer(int layer) const {
    const Activations& below = levels_[layer];
    const Activations& above = levels_[layer + 1];
    const float* weights = weights_.data() + plan_.topology.offset(layer);
    const Index stride = padded(below.width);
    const float floor = layer + 1 == plan_.topology.layers() ? -INFINITY : 0;
    for_tiles(above.width, samples_, below.width + 1, [&](auto tile, Index first, Index sample) {
      const Index units = std::min<Index>(tile.rows, above.width - first);
      tile.add({weights + (first * stride), stride, 1, units},
               below.panels.data() + below.at(sample / panel, 0) + (sample % panel), panel, below.width + 1);
      tile.for_rows(units, [&](Index row, const float* sums) {
        float* out = above.panels.data() + above.at(sample / panel, first + row) + (sample % panel);
#pragma omp simd
        for (int i = 0; i < tile.columns; ++i) out[i] = sums[i] <= floor ? floor : sums[i];
        for (int i = 0; i < tile.columns; ++i)
          above.rows.data()[((sample + i) * padded(above.width)) + first + row] = out[i];
      });
    });
  }

  /// Writes each sample's loss, and the gradient of the batch's mean loss with respect to the logits.
  void compute_loss(std::span<const Pick> batch, std::span<float> losses) const {
    const Activations& top = levels_.back();
    for (Index sample = 0; sample < samples_; ++sample) {
      const Index label = batch[sample].label;
      float* errors = top.errors.data() + top.at(sample / panel, 0) + (sample % panel);
      const PanelRow row{std::span(top.rows.data() + (sample * padded(top.width)), top.width), errors};
      const CrossEntropy loss(row);
      for (Index c = 0; c < top.width; ++c)
        errors[c * panel] = loss.gradient(c, c == label ? 1.0F : 0.0F) / static_cast<float>(samples_);
      losses[sample] = loss.value(row.outputs[label]);
    }
  }

  void backward_layer(int layer) const {
    const Activations& below = levels_[layer];
    const Activations& above = levels_[layer + 1];
    const float* weights = weights_.data() + plan_.topology.offset(layer);
    for_tiles(below.width, samples_, above.width, [&](auto tile, Index first, Index sample) {
      const Index units = std::min<Index>(tile.rows, below.width - first);
      tile.add({weights + first, 1, padded(below.width), units},
               above.errors.data() + above.at(sample / panel, 0) + (sample % panel), panel, above.width);
      tile.for_rows(units, [&](Index row, const float* sums) {
        const Index at = below.at(sample / panel, first + row) + (sample % panel);
        const float* active = below.panels.data() + at;
        float* out = below.errors.data() + at;
#pragma omp simd
        for (int i = 0; i < tile.columns; ++i) out[i] = active[i] <= 0 ? 0 : sums[i];
      });
    });
  }

  template <class Use>
  void use_gradient(int layer, const Use& use) const {
    const Activations& below = levels_[layer];
    const Activations& above = levels_[layer + 1];
    const Index stride = padded(below.width);
    const Index offset = plan_.topology.offset(layer);
    for_tiles(above.width, below.width + 1, groups() * panel, [&](auto tile, Index first, Index column) {
      const Index units = std::min<Index>(tile.rows, above.width - first);
      for (Index group = 0; group < groups(); ++group) {
        tile.add({above.errors.data() + above.at(group, first), panel, 1, units},
                 below.rows.data() + (group * panel * stride) + column, stride,
                 std::min(panel, samples_ - (group * panel)));
      }
      tile.for_rows(units, [&, own = use](Index row, const float* gradient) {
        const Index at = offset + ((first + row) * stride) + column;
#pragma omp simd
        for (int i = 0; i < tile.columns; ++i) own(at + i, gradient[i]);
      });
    });
  }

  Context& context_;
  Plan plan_;
  State state_;
  const Examples& training_;
  const Examples* test_ = nullptr;
  Index capacity_;
  Index samples_ = 0;  ///< Of the present batch.
  Buffer<float> weights_;
  std::vector<Activations> levels_;  ///< The input comes first.
};

}  // namespace

std::unique_ptr<Learner> make_cpu_learner(Context& context, const Plan& plan, const State& state,
                                          const Examples& training) {
  require(plan.path != Path::general, "the general path needs a CUDA device; on the CPU, every network is fused");
  return std::make_unique<CpuLearner>(context, plan, state, training);
}

}  // namespace libgpu::mlp
