#include "libgpu/mlp/train.hpp"

#include <algorithm>
#include <filesystem>

#include "libgpu/io/checkpoint.hpp"

namespace libgpu::mlp {
namespace {

/// Takes what `members` networks share out of the settings.
Uniform take_uniform(Request& request) {
  Settings& settings = request.settings;
  const Settings defaults;
  const auto take = [&](auto Settings::* member) { return std::exchange(settings.*member, defaults.*member); };
  const std::vector<Index> hidden = take(&Settings::hidden);
  require(std::ranges::adjacent_find(hidden, std::not_equal_to()) == hidden.end(),
          "the hidden layers of an ensemble's members must be equally wide");
  if (settings.optimizer == Optimizer::sgd) settings.optimizer = Optimizer::adam;
  const float rate = settings.rate_in(0);
  take(&Settings::learning_rate);
  const Uniform uniform{.members = request.members,
                        .width = hidden.empty() ? 1 : hidden[0],
                        .depth = std::ssize(hidden),
                        .batch = take(&Settings::batch),
                        .epochs = take(&Settings::epochs),
                        .rate = rate,
                        .decay = static_cast<float>(take(&Settings::weight_decay))};
  require(take(&Settings::optimizer) == Optimizer::adam && !settings.describes_a_network() &&
              request.path == Path::automatic,
          "an ensemble's members take only the hidden widths, epochs, batch, learning rate and weight decay");
  require(request.resume == nullptr || request.resume->is_ensemble(),
          "the model to go on from is a single network, which has no members");
  settings.recipe = Recipe::automatic;
  return uniform;
}

bool wants_one_network(const Request& request) {
  return request.settings.recipe == Recipe::original || request.settings.describes_a_network() ||
         request.path != Path::automatic || (request.resume != nullptr && !request.resume->is_ensemble());
}

}  // namespace

bool is_small(const Dataset& data, const Request& request) {
  if (request.path == Path::fused) return false;
  const Settings& settings = request.settings;
  const Index rows = settings.limit > 0 ? std::min(settings.limit, data.rows) : data.rows;
  if (request.members == 0 && !wants_one_network(request)) {
    // A GPU makes a larger ensemble, and so does more time.
    constexpr Index most_rows = 400;
    constexpr Index most_columns = 32;
    return rows <= most_rows && data.width <= most_columns && request.time_limit <= small_seconds;
  }
  double weights = 0;
  auto inputs = static_cast<double>(data.width);
  for (const Index width : settings.hidden) weights += std::exchange(inputs, width) * static_cast<double>(width);
  // Small batches run at about a third of a product's rate, and a step takes three products.
  constexpr double work_of_a_weight = 9;
  constexpr double usual_outputs = 10;
  return work_of_a_weight * (weights + (inputs * usual_outputs)) * static_cast<double>(rows) *
             static_cast<double>(settings.epochs) * static_cast<double>(std::max<Index>(request.members, 1)) <=
         small_multiply_adds;
}

Trained train(Context& context, const Dataset& data, Request request) {
  Settings& settings = request.settings;
  settings.check();
  std::optional<Model> stored;
  if (request.checkpoint) {
    io::check_checkpoint_path(*request.checkpoint);
    std::error_code absent;
    request.from_checkpoint = std::filesystem::file_size(*request.checkpoint, absent) > 0 && !absent;
    if (request.from_checkpoint) request.resume = &stored.emplace(read_model(*request.checkpoint));
  }
  if (request.members > 0) request.uniform = take_uniform(request);
  if (wants_one_network(request)) settings.recipe = Recipe::original;
  if (settings.recipe == Recipe::automatic) return train_ensemble(context, data, request);
  require(request.resume == nullptr || !request.resume->is_ensemble(),
          "the model to go on from is an ensemble, which takes no setting of a single network, such as its epochs");
  return train_network(context, data, request);
}

}  // namespace libgpu::mlp
