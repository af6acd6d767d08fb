#include "libgpu/mlp/train.hpp"

#include <filesystem>

#include "libgpu/io/checkpoint.hpp"

namespace libgpu::mlp {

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
  const bool resumes_an_ensemble = request.resume != nullptr && request.resume->is_ensemble();
  if (settings.describes_a_network() || request.path != Path::automatic ||
      (request.resume != nullptr && !resumes_an_ensemble))
    settings.recipe = Recipe::original;
  if (settings.recipe == Recipe::automatic) return train_ensemble(context, data, request);
  require(!resumes_an_ensemble,
          "the model to go on from is an ensemble, which takes no setting of a single network, such as its epochs");
  return train_network(context, data, request);
}

}  // namespace libgpu::mlp
