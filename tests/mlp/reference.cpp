#include "tests/mlp/reference.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace reference {
namespace {

using Vector = std::vector<double>;

/// The input, each hidden layer, and the probabilities.
std::vector<Vector> forward(const Network& network, std::span<const float> input) {
  std::vector<Vector> values{{input.begin(), input.end()}};
  for (const Layer& layer : network) {
    const Vector& below = values.back();
    Vector above = layer.bias;
    for (std::size_t unit = 0; unit < above.size(); ++unit) {
      above[unit] += std::transform_reduce(below.begin(), below.end(), &layer.weights[unit * below.size()], 0.0);
      above[unit] = &layer == &network.back() ? std::exp(above[unit]) : std::max(above[unit], 0.0);
    }
    values.push_back(above);
  }
  const double total = std::reduce(values.back().begin(), values.back().end());
  for (double& value : values.back()) value /= total;
  return values;
}

Network zeros_like(Network network) {
  for (Layer& layer : network) layer = {Vector(layer.weights.size()), Vector(layer.bias.size())};
  return network;
}

/// Returns the sample's loss.
double add_gradient(const Network& network, std::span<const float> input, int64_t label, Network& gradient) {
  const std::vector<Vector> values = forward(network, input);
  Vector errors = values.back();
  errors[label] -= 1;
  for (std::size_t layer = network.size(); layer-- > 0;) {
    const Vector& below = values[layer];
    Vector passed(below.size());
    for (std::size_t unit = 0; unit < errors.size(); ++unit) {
      const double error = errors[unit];
      gradient[layer].bias[unit] += error;
      for (std::size_t i = 0; i < below.size() && error != 0; ++i) {
        gradient[layer].weights[(unit * below.size()) + i] += error * below[i];
        if (layer > 0 && below[i] > 0) passed[i] += error * network[layer].weights[(unit * below.size()) + i];
      }
    }
    errors = passed;
  }
  return -std::log(values.back()[label]);
}

double rate_in(int64_t epoch, const gpu_mlp_options& o) {
  const double done = static_cast<double>(epoch) / static_cast<double>(o.epochs);
  if (o.schedule == GPU_MLP_SCHEDULE_COSINE)
    return o.learning_rate * std::pow(std::cos(done * std::numbers::pi / 2), 2);
  return o.learning_rate * (o.schedule == GPU_MLP_SCHEDULE_LINEAR ? 1 - done : 1);
}

}  // namespace

std::vector<double> probabilities(const Network& network, std::span<const float> input) {
  return forward(network, input).back();
}

std::vector<double> train(Network& network, std::span<const float> inputs, std::span<const int64_t> labels,
                          const gpu_mlp_options& o) {
  const std::size_t width = inputs.size() / labels.size();
  Network means = zeros_like(network);
  Network squares = means;
  Vector losses(o.epochs);
  double steps = 0;
  for (int64_t epoch = 0; epoch < o.epochs; ++epoch) {
    const double rate = rate_in(epoch, o);
    for (std::size_t first = 0; first < labels.size(); first += o.batch) {
      const auto count = static_cast<std::size_t>(std::min(o.batch, std::ssize(labels)));
      Network gradient = zeros_like(network);
      for (std::size_t place = first; place < first + count; ++place) {
        const std::size_t row = place % labels.size();
        const double loss = add_gradient(network, inputs.subspan(row * width, width), labels[row], gradient);
        if (place == row) losses[epoch] += loss / static_cast<double>(labels.size());
      }
      ++steps;
      const auto update = [&](double& weight, double g, double& mean, double& square) {
        if (o.optimizer == GPU_MLP_OPTIMIZER_ADAM) {
          mean = (o.momentum * mean) + ((1 - o.momentum) * g);
          square = (0.999 * square) + (0.001 * g * g);
          weight -= rate * ((o.weight_decay * weight) + (mean / (1 - std::pow(o.momentum, steps)) /
                                                         (std::sqrt(square / (1 - std::pow(0.999, steps))) + 1e-8)));
        } else {
          mean = (o.optimizer == GPU_MLP_OPTIMIZER_SGD ? 0 : o.momentum * mean) + g + (o.weight_decay * weight);
          weight -= rate * mean;
        }
      };
      for (std::size_t layer = 0; layer < network.size(); ++layer) {
        for (const auto part : {&Layer::weights, &Layer::bias}) {
          for (std::size_t i = 0; i < (network[layer].*part).size(); ++i) {
            update((network[layer].*part)[i], (gradient[layer].*part)[i] / static_cast<double>(count),
                   (means[layer].*part)[i], (squares[layer].*part)[i]);
          }
        }
      }
    }
  }
  return losses;
}

}  // namespace reference
