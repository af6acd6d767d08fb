// Layer, RMS and batch norm. Each group's passes follow one another while it is in the cache.
#include "libgpu/core/buffer.hpp"
#include "libgpu/core/parallel.hpp"
#include "libgpu/tensor/cpu/routines.hpp"
#include "libgpu/tensor/cpu/rows.hpp"

namespace libgpu::tensor::cpu {
namespace {

template <bool ByGroup>
class Group {
 public:
  Group(const NormCall& call, Index number) : call_(call), number_(number) {}

  void forward() const {
    const float* x = call_.input;
    const float mean = call_.centred ? mean_of([=](Index at, Index /*i*/) { return x[at]; }) : 0.0F;
    const float variance = mean_of([=](Index at, Index /*i*/) { return (x[at] - mean) * (x[at] - mean); });
    call_.set_statistics(number_, mean, variance);
    if (call_.result == nullptr) return;
    const float scale = call_.scale_for(variance);
    for_each([=, y = call_.result, weights = call_.weights, bias = call_.bias](Index at, Index own) {
      y[at] = ((x[at] - mean) * scale * weights[own]) + bias[own];
    });
  }

  /// Adds to the gradients of the weights and of the bias.
  void backward(float* weight_gradient, float* bias_gradient) const {
    const float* g = call_.gradient;
    const float* weights = call_.weights;
    const float scale = call_.scale_for(call_.variances[number_]);
    const auto normal = [=, x = call_.input, mean = call_.means[number_]](Index at) { return (x[at] - mean) * scale; };
    const auto weighted = [=](Index at, Index own) { return ByGroup ? g[at] : g[at] * weights[own]; };
    const float level = call_.centred ? mean_of(weighted) : 0.0F;
    const float slope = mean_of([=](Index at, Index own) { return weighted(at, own) * normal(at); });
    float factor = scale;
    if constexpr (ByGroup) {
      const auto count = static_cast<float>(call_.runs * call_.length);
      weight_gradient[number_] = slope * count;
      bias_gradient[number_] = level * count;
      factor *= weights[number_];
    }
    for_each([=, to = call_.result](Index at, Index own) {
      to[at] = factor * (weighted(at, own) - level - (normal(at) * slope));
      if constexpr (!ByGroup) {
        weight_gradient[own] += g[at] * normal(at);
        bias_gradient[own] += g[at];
      }
    });
  }

 private:
  [[nodiscard]] Index start_of(Index run) const { return ((run * call_.groups) + number_) * call_.length; }

  // These two pass on each element's offset, and the place of its weight.
  template <class Visit>
  void for_each(const Visit visit) const {
    const Index number = number_;
    const Index length = call_.length;
    for (Index run = 0; run < call_.runs; ++run) {
      const Index start = start_of(run);
#pragma omp simd
      for (Index i = 0; i < length; ++i) visit(start + i, ByGroup ? number : i);
    }
  }
  template <class Term>
  [[nodiscard]] float mean_of(const Term term) const {
    double total = 0;
    for (Index run = 0; run < call_.runs; ++run)
      total += sum_over(call_.length, [=, start = start_of(run), number = number_](Index i) {
        return term(start + i, ByGroup ? number : i);
      });
    return static_cast<float>(total / static_cast<double>(call_.runs * call_.length));
  }

  const NormCall& call_;
  Index number_;
};

template <bool ByGroup>
void run_groups(Context& context, const NormCall& call) {
  constexpr Index most_in_a_part = 256;  // Short sums stay accurate.
  const Index grain =
      std::max(ceil_div(piece, call.runs * call.length), ByGroup ? 1 : std::min(most_in_a_part, call.groups / 64));
  const Index parameters = ByGroup ? call.groups : call.length;
  const Index parts = ByGroup || call.gradient == nullptr ? 0 : ceil_div(call.groups, grain);
  const Buffer<float> partials(context.pool(), parts * 2 * parameters, "partial gradients");
  parallel_ranges(context.threads(), call.groups, grain, [&](Index begin, Index end) {
    float* totals = parts == 0 ? call.parameter_gradients : partials.data() + (begin / grain * 2 * parameters);
    if (parts > 0) std::fill_n(totals, 2 * parameters, 0.0F);
    with_simd(context.simd(), [&](auto) {
      for (Index number = begin; number < end; ++number) {
        const Group<ByGroup> group(call, number);
        call.gradient == nullptr ? group.forward() : group.backward(totals, totals + parameters);
      }
    });
  });
  if (parts > 0)
    run(context, ReduceCall{Reduction::sum, partials.data(), call.parameter_gradients, 1, parts, 2 * parameters, 1});
}

}  // namespace

void run(Context& context, const NormCall& call) {
  call.by_group ? run_groups<true>(context, call) : run_groups<false>(context, call);
}

}  // namespace libgpu::tensor::cpu
