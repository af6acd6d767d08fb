// Layer, RMS and batch norm, and the clipping of gradients by their norm.
#include <algorithm>
#include <array>
#include <cmath>

#include "libgpu/core/fail.hpp"
#include "libgpu/tensor/ops/ops.hpp"
#include "libgpu/tensor/reduce.hpp"

namespace libgpu::tensor {
namespace {

using formulas::Add, formulas::Mul, formulas::MultiplyAdd, formulas::Rsqrt, formulas::ScaledDifference;

/// What NormCall describes, with or without that routine.
struct Norm {
  /// All are contiguous, and broadcast to the shape of the groups.
  struct Arrays {
    Tensor input;
    Tensor weights;
    Tensor means;
    Tensor variances;
  };
  /// The statistics that a batch norm keeps from call to call. They are float32 vectors, or empty handles.
  struct Running {
    Tensor means;
    Tensor variances;
    float momentum = 0;
  };

  const char* name;
  Dims grouped;  ///< [runs, groups, length]
  bool by_group;
  bool centred;
  float epsilon;

  [[nodiscard]] Dims parameter_shape() const { return by_group ? Dims{grouped[1], 1} : Dims{grouped[2]}; }
  [[nodiscard]] Dims statistics_shape() const { return {1, grouped[1], 1}; }
  [[nodiscard]] Index count() const { return grouped[0] * grouped[2]; }
  [[nodiscard]] bool is_fused(const Engine& engine) const {
    return engine.has(Routine::norm) && grouped.product() > 0 && (!by_group || grouped[2] >= 16) &&
           count() <= engine.kernels().largest_norm_group(by_group);
  }
  [[nodiscard]] Tensor mean_of(const Tensor& a) const {
    return reduce(Reduction::mean, a, AxisSet(0b101), static_cast<float>(count()));
  }
  [[nodiscard]] Tensor scale_of(const Arrays& arrays) const {
    return mapped<Rsqrt>(mapped<Add>(arrays.variances, epsilon));
  }
  [[nodiscard]] NormCall call_for(const Arrays& arrays, const Tensor& result) const {
    // The statistics are new in the forward pass, so no version need count that write.
    const auto statistics = [](const Tensor& a) {
      return const_cast<float*>(a.input());
    };  // NOLINT(cppcoreguidelines-pro-type-const-cast)
    return {grouped[0],
            grouped[1],
            grouped[2],
            by_group,
            centred,
            epsilon,
            arrays.input.input(),
            arrays.weights.input(),
            nullptr,
            statistics(arrays.means),
            statistics(arrays.variances),
            result.output()};
  }

  void move_towards(const Running& running, const Arrays& arrays) const {
    if (!running.means) return;
    const auto update = [&](const Tensor& statistic, const Tensor& latest, float share) {
      map_into(statistic, operation<MultiplyAdd>.value, statistic, 1 - running.momentum,
               mapped<Mul>(with_shape(latest, statistic.shape()), share));
    };
    const auto values = static_cast<float>(count());
    update(running.means, arrays.means, running.momentum);
    update(running.variances, arrays.variances, running.momentum * values / (values - 1));
  }

  /// It sets the statistics, and moves the running ones.
  Tensor forward(Arrays& arrays, const Tensor& bias, const Running& running) const {
    Engine& engine = bias.engine();
    if (is_fused(engine)) {
      arrays.means = Tensor::empty(engine, statistics_shape());
      arrays.variances = Tensor::empty(engine, statistics_shape());
      Tensor out = Tensor::empty(engine, grouped);
      NormCall call = call_for(arrays, out);
      call.bias = bias.input();
      const auto is_apart = [&](const Tensor& own, const Tensor& other) {
        return own.layout().is_contiguous() &&
               std::ranges::none_of(std::array{other, arrays.input, arrays.weights, bias},
                                    [&](const Tensor& each) { return own.overlaps(each); });
      };
      if (running.means && is_apart(running.means, running.variances) && is_apart(running.variances, running.means)) {
        call.running_means = running.means.output();
        call.running_variances = running.variances.output();
        call.momentum = running.momentum;
      }
      engine.run(FusedCall(call));
      if (call.running_means == nullptr) move_towards(running, arrays);
      return out;
    }
    arrays.means = centred ? mean_of(arrays.input) : filled(engine, statistics_shape(), 0);
    arrays.variances = mean_of(mapped<formulas::SquaredError>(arrays.input, arrays.means));
    Tensor out = mapped<MultiplyAdd>(mapped<ScaledDifference>(arrays.input, arrays.means, scale_of(arrays)),
                                     arrays.weights, bias);
    move_towards(running, arrays);
    return out;
  }

  /// The gradients of the input, the weights and the bias. That is an empty handle if it has changed.
  [[nodiscard]] std::vector<Tensor> backward(const Arrays& arrays, const Tensor& bias, const Tensor& gradient) const {
    Engine& engine = gradient.engine();
    if (is_fused(engine)) {
      const Tensor result = Tensor::empty(engine, grouped);
      const Tensor both = Tensor::empty(engine, {2, arrays.weights.size()});
      NormCall call = call_for(arrays, result);
      call.bias = source_of<float>(bias).values;
      call.gradient = gradient.input();
      call.parameter_gradients = both.output();
      engine.run(FusedCall(call));
      return {result, slice(both, 0, 0, 1), slice(both, 0, 1, 2)};
    }
    const Tensor scale = scale_of(arrays);
    const Tensor normal = mapped<ScaledDifference>(arrays.input, arrays.means, scale);
    const Tensor weighted = mapped<Mul>(gradient, arrays.weights);
    const Tensor slope = mapped<formulas::Neg>(mean_of(mapped<Mul>(weighted, normal)));
    return {mapped<ScaledDifference>(mapped<MultiplyAdd>(normal, slope, weighted),
                                     centred ? Operand(mean_of(weighted)) : 0.0F, scale),
            sum_to_shape(mapped<Mul>(gradient, normal), parameter_shape()), sum_to_shape(gradient, parameter_shape())};
  }

  /// The weights and the bias are float32 of the given shape, or empty handles.
  [[nodiscard]] Tensor apply_to(const Tensor& input, const Tensor& weights, const Tensor& bias, const Dims& shape,
                                const Running& running) const {
    const auto parameter = [&](const Tensor& given, double neutral) {
      return given ? with_shape(packed(given), parameter_shape()) : filled(input.engine(), parameter_shape(), neutral);
    };
    Arrays arrays{with_shape(packed(as_float(name, input)), grouped), parameter(weights, 1), {}, {}};
    const Tensor shift = parameter(bias, 0);
    const std::uint64_t version = shift.storage().version;
    const Tensor out = with_shape(forward(arrays, shift, running), input.shape());
    const auto derivative = [=, norm = *this](const Tensor& gradient, std::span<const Tensor> saved) {
      const auto parts =
          norm.backward({saved[0], saved[1], saved[2], saved[3]}, shift.storage().version == version ? shift : Tensor(),
                        with_shape(packed(gradient), norm.grouped));
      return std::vector{with_shape(parts[0], gradient.shape()), with_shape(parts[1], shape),
                         with_shape(parts[2], shape)};
    };
    return track_jointly(out, name, {input, weights, bias},
                         {arrays.input, arrays.weights, arrays.means, arrays.variances}, derivative);
  }
};

void check_epsilon(const char* name, float epsilon) {
  require(epsilon >= 0 && std::isfinite(epsilon), "{}: epsilon is {}; it must be finite and not negative", name,
          epsilon);
}

Tensor norm_of_last_axes(const char* name, const Tensor& input, const Tensor& weights, const Tensor& bias, bool centred,
                         float epsilon) {
  check_epsilon(name, epsilon);
  require(input.rank() > 0, "{}: the input has no axis to normalise", name);
  const Tensor& given = weights ? weights : bias;
  const int kept = input.rank() - (given ? std::clamp(given.rank(), 1, input.rank()) : 1);
  const Dims shape(input.shape().span().subspan(kept));
  const Norm norm{name, {1, input.shape().product(0, kept), shape.product()}, false, centred, epsilon};
  return norm.apply_to(input, checked_parameter(name, "weight tensor", weights, shape, "input", input),
                       checked_parameter(name, "bias", bias, shape, "input", input), shape, {});
}

/// Batch norm with fixed statistics, which is one multiply-add for each element.
Tensor rescale_channels(const Tensor& input, const Tensor& means, const Tensor& variances, const Tensor& weights,
                        const Tensor& bias, float epsilon) {
  const Tensor spread = mapped<Rsqrt>(mapped<Add>(variances, epsilon));
  const Tensor factors = weights ? apply<Mul>(spread, weights) : spread;
  const Tensor offsets = apply<formulas::Sub>(bias ? Operand(bias) : 0.0F, apply<Mul>(means.detached(), factors));
  const Dims shape = input.shape().all(1).with(1, means.size());
  const Tensor scale = reshape(factors, shape);
  const Tensor shift = reshape(offsets, shape);
  return track(mapped<MultiplyAdd>(input, scale, shift), "batch_norm", {input, scale, shift},
               {scale, is_tracked(scale) ? input : Tensor()},
               [](const Tensor& gradient, int which, std::span<const Tensor> saved) {
                 return which == 2 ? gradient : mapped<Mul>(gradient, saved[which]);
               });
}

}  // namespace

Tensor layer_norm(const Tensor& input, const Tensor& weights, const Tensor& bias, float epsilon) {
  return norm_of_last_axes("layer_norm", input, weights, bias, true, epsilon);
}

Tensor rms_norm(const Tensor& input, const Tensor& weights, float epsilon) {
  return norm_of_last_axes("rms_norm", input, weights, {}, false, epsilon);
}

Tensor batch_norm(const Tensor& input, const Tensor& running_mean, const Tensor& running_variance,
                  const Tensor& weights, const Tensor& bias, bool training, float momentum, float epsilon) {
  constexpr auto name = "batch_norm";
  check_epsilon(name, epsilon);
  require(momentum >= 0 && momentum <= 1, "batch_norm: the momentum is {}; it must be from 0 to 1", momentum);
  require(input.rank() >= 2, "batch_norm: the input of shape {} is not [samples, channels, ...]", input.shape().text());
  require(!running_mean == !running_variance, "batch_norm: give both the running mean and variance, or neither");
  const Dims channels{input.shape()[1]};
  const auto checked = [&](const char* role, const Tensor& a) {
    return checked_parameter(name, role, a, channels, "input", input);
  };
  const std::array running{checked("running mean", running_mean), checked("running variance", running_variance)};
  const Tensor scale = checked("weight vector", weights);
  const Tensor shift = checked("bias", bias);
  if (running_mean && !training)
    return rescale_channels(as_float(name, input), running[0], running[1], scale, shift, epsilon);

  const Norm norm{name, {input.shape()[0], channels[0], input.shape().product(2)}, true, true, epsilon};
  require(norm.count() > 1, "batch_norm: the shape {} has too few values in a channel for their variance",
          input.shape().text());
  for (const Tensor& statistic : {running_mean, running_variance}) {
    if (!statistic) continue;
    require(statistic.type() == Type::float32 && !node_of(statistic),
            "batch_norm: running statistics are float32 without a gradient");
    check_writable(name, statistic, false);
  }
  return norm.apply_to(input, scale, shift, channels, {running_mean, running_variance, momentum});
}

Tensor clip_grad_norm(std::span<const Tensor> parameters, float max_norm) {
  require(!parameters.empty(), "clip_grad_norm: there are no parameters");
  require(max_norm >= 0, "clip_grad_norm: max_norm is {}; it must not be negative", max_norm);
  std::vector<Tensor> gradients;
  Tensor squares = filled(parameters[0].engine(), {}, 0);
  for (const Tensor& parameter : parameters) {
    check_same_context("clip_grad_norm", parameters[0], parameter);
    const Tensor gradient = node_of(parameter) ? gradient_of(parameter) : Tensor();
    if (!gradient ||
        std::ranges::any_of(gradients, [&](const Tensor& other) { return &other.storage() == &gradient.storage(); }))
      continue;
    gradients.push_back(gradient);
    squares = mapped<Add>(squares, sum(mapped<formulas::Square>(gradient)));
  }
  Tensor norm = mapped<formulas::Sqrt>(squares);
  const Tensor factor = mapped<formulas::Clamp>(apply<formulas::Div>(max_norm, mapped<Add>(norm, 1e-6F)), 0.0F, 1.0F);
  for (const Tensor& gradient : gradients) map_into(gradient, operation<Mul>.value, gradient, factor);
  return norm;
}

}  // namespace libgpu::tensor
