// MLP handles for tests, whose failures are exceptions.
#pragma once

#include <memory>

#include "tests/capi/support.hpp"
#include "tests/mlp/reference.hpp"
#include "tests/support/files.hpp"

namespace testing {

using Data = std::shared_ptr<gpu_mlp_data>;
using Model = std::shared_ptr<gpu_mlp_model>;

/// Normal inputs, whose class shifts one of them.
struct Samples {
  Samples(int64_t rows, int64_t width, int64_t classes);

  std::vector<float> inputs;
  std::vector<int64_t> labels;
  Data data;
};

struct Answers {
  std::shared_ptr<gpu_mlp_predictions> handle;
  gpu_mlp_predictions_info info;

  [[nodiscard]] std::vector<float> probabilities() const {
    return {info.probabilities, info.probabilities + (info.rows * info.classes)};
  }
};

gpu_mlp_model_info info_of(const Model& model);
reference::Network network_of(const Model& model);
Model read_model(const std::string& path);
Data read_data(const std::string& path, const gpu_mlp_data_options* options = nullptr);

class WithMlp : public WithContext {
 protected:
  WithMlp();

  /// A cancelled run gives its model too.
  [[nodiscard]] Model train(const Data& data) const;
  [[nodiscard]] Answers predict(const Model& model, const Data& data) const;
  [[nodiscard]] std::string bytes_of(const Model& model) const;
  void set_hidden(std::vector<int64_t> widths);

  gpu_mlp_options options_{};
  Scratch scratch_;

 private:
  std::vector<int64_t> hidden_;
};

/// Trains on every row of tables in text.
class WithTables : public WithMlp {
 protected:
  WithTables() {
    options_.holdout = 0;
    must(gpu_mlp_data_options_init(&reading_, sizeof reading_));
  }

  Data table(const std::string& text) { return read_data(scratch_.write("t.csv", text), &reading_); }
  std::vector<double> weights_from(const Data& data) { return network_of(train(data))[0].weights; }
  std::vector<std::string> classes_from(const std::string& text) {
    const Model model = train(table(text));
    return {info_of(model).class_names, info_of(model).class_names + info_of(model).classes};
  }

  gpu_mlp_data_options reading_{};
};

}  // namespace testing
