#include "tests/mlp/support.hpp"

#include <random>

namespace testing {

Samples::Samples(int64_t rows, int64_t width, int64_t classes) : inputs(rows * width), labels(rows) {
  std::mt19937 random(1);
  std::normal_distribution<float> normal;
  for (float& value : inputs) value = normal(random);
  for (int64_t row = 0; row < rows; ++row) {
    labels[row] = row < classes ? row : static_cast<int64_t>(random() % classes);
    inputs[(row * width) + (labels[row] % width)] += 3;
  }
  data = owned(gpu_mlp_data_destroy, gpu_mlp_data_create, rows, width, inputs.data(), labels.data(), nullptr);
}

gpu_mlp_model_info info_of(const Model& model) {
  gpu_mlp_model_info info;
  must(gpu_mlp_model_get_info(model.get(), &info, sizeof info));
  return info;
}

reference::Network network_of(const Model& model) {
  const gpu_mlp_model_info info = info_of(model);
  reference::Network network;
  for (int64_t layer = 0; layer < info.layers; ++layer) {
    std::vector<float> bias(info.widths[layer + 1]);
    std::vector<float> weights(bias.size() * info.widths[layer]);
    must(gpu_mlp_model_get_layer(model.get(), layer, weights.data(), std::ssize(weights), bias.data(),
                                 std::ssize(bias)));
    network.push_back({{weights.begin(), weights.end()}, {bias.begin(), bias.end()}});
  }
  return network;
}

Model read_model(const std::string& path) { return owned(gpu_mlp_model_destroy, gpu_mlp_model_read, path.c_str()); }

Data read_data(const std::string& path, const gpu_mlp_data_options* options) {
  return owned(gpu_mlp_data_destroy, gpu_mlp_data_read, path.c_str(), options);
}

WithMlp::WithMlp() {
  must(gpu_mlp_options_init(&options_, sizeof options_));
  set_hidden({16});
}

Model WithMlp::train(const Data& data) const {
  gpu_mlp_model* model = nullptr;
  const gpu_status status = gpu_mlp_train(context_, data.get(), &options_, &model);
  if (status != GPU_ERROR_CANCELLED) must(status);
  return {model, gpu_mlp_model_destroy};
}

Answers WithMlp::predict(const Model& model, const Data& data) const {
  Answers answers{owned(gpu_mlp_predictions_destroy, gpu_mlp_predict, context_, model.get(), data.get()), {}};
  must(gpu_mlp_predictions_get_info(answers.handle.get(), &answers.info, sizeof answers.info));
  return answers;
}

std::string WithMlp::bytes_of(const Model& model) const {
  must(gpu_mlp_model_write(model.get(), scratch_.path("model").c_str()));
  return scratch_.read("model");
}

void WithMlp::set_hidden(std::vector<int64_t> widths) {
  hidden_ = std::move(widths);
  options_.hidden = hidden_.data();
  options_.hidden_count = std::ssize(hidden_);
}

}  // namespace testing
