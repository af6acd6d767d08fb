// Every path against float64, and the course of a run.
#include <array>
#include <cmath>
#include <numeric>

#include "tests/mlp/support.hpp"

namespace {

using namespace testing;

/// The largest distance between a layer's weights or biases in two networks, as a share of how far training moved them.
double disagreement(const reference::Network& actual, const reference::Network& expected,
                    const reference::Network& start) {
  const auto distance = [](const std::vector<double>& a, const std::vector<double>& b) {
    return std::sqrt(std::inner_product(a.begin(), a.end(), b.begin(), 0.0, std::plus(),
                                        [](double x, double y) { return (x - y) * (x - y); }));
  };
  double worst = 0;
  for (std::size_t i = 0; i < expected.size(); ++i) {
    for (const auto part : {&reference::Layer::weights, &reference::Layer::bias}) {
      worst =
          std::max(worst, distance(actual[i].*part, expected[i].*part) / distance(start[i].*part, expected[i].*part));
    }
  }
  return worst;
}

class MlpTraining : public WithMlp {
 protected:
  [[nodiscard]] std::vector<gpu_mlp_kernel> kernels() const {
    return GetParam() == "cuda" ? std::vector<gpu_mlp_kernel>{GPU_MLP_KERNEL_AUTO, GPU_MLP_KERNEL_GENERAL}
                                : std::vector<gpu_mlp_kernel>{GPU_MLP_KERNEL_AUTO};
  }

  /// Four epochs of `steps` steps, of which the last has too few rows.
  void check(std::vector<int64_t> widths, int64_t batch, int64_t steps, double tolerance) {
    SCOPED_TRACE(PrintToString(widths) + ", batch " + std::to_string(batch) + ", optimizer " +
                 std::to_string(options_.optimizer));
    const Samples samples((steps * batch) - (batch * 2 / 3), widths.front(), widths.back());
    set_hidden({widths.begin() + 1, widths.end() - 1});
    options_.batch = batch;
    options_.shuffle = 0;
    options_.holdout = 0;
    options_.scaling = GPU_MLP_SCALING_NONE;
    options_.learning_rate = options_.optimizer == GPU_MLP_OPTIMIZER_SGD ? 0.01 : 0.002;
    options_.epochs = 0;
    const reference::Network start = network_of(train(samples.data));
    options_.epochs = 4;
    reference::Network expected = start;
    const std::vector<double> losses = reference::train(expected, samples.inputs, samples.labels, options_);

    for (const gpu_mlp_kernel kernel : kernels()) {
      options_.kernel = kernel;
      const Model model = train(samples.data);
      SCOPED_TRACE(info_of(model).kernel);
      EXPECT_EQ(info_of(model).steps, 4 * steps);
      const double error = disagreement(network_of(model), expected, start);
      EXPECT_LT(error, tolerance);
      RecordProperty(info_of(model).kernel, PrintToString(error));
      gpu_mlp_epoch epoch;
      ASSERT_OK(gpu_mlp_model_get_epoch(model.get(), 3, &epoch, sizeof epoch));
      EXPECT_NEAR(epoch.loss, losses[3], tolerance);
      const std::vector<float> all = predict(model, samples.data).probabilities();
      EXPECT_THAT(std::vector(all.end() - widths.back(), all.end()),
                  Pointwise(FloatNear(1e-5),
                            reference::probabilities(network_of(model), std::span(samples.inputs).last(widths[0]))));
    }
  }
};

INSTANTIATE_TEST_SUITE_P(On, MlpTraining, Values("cpu", "cpu_avx2", "cpu_baseline", "cuda"),
                         [](const auto& target) { return target.param; });

// Among three million activations, rounding takes a few across the kink of their ReLU.
TEST_P(MlpTraining, TheDefaultNetworkFollowsFloat64ForAHundredSteps) { check({784, 1024, 10}, 32, 25, 1e-3); }

TEST_P(MlpTraining, EveryOptimizerAndScheduleFollowsFloat64) {
  options_.weight_decay = 0.02;
  for (const gpu_mlp_optimizer optimizer :
       {GPU_MLP_OPTIMIZER_SGD, GPU_MLP_OPTIMIZER_MOMENTUM, GPU_MLP_OPTIMIZER_ADAM}) {
    options_.optimizer = optimizer;
    options_.schedule = optimizer;
    check({20, 37, 5}, 32, 25, 3e-5);
  }
}

TEST_P(MlpTraining, AwkwardSizesFollowFloat64) {
  options_.optimizer = GPU_MLP_OPTIMIZER_MOMENTUM;
  check({1, 3, 2}, 1, 25, 3e-5);
  check({7, 8, 16}, 5, 9, 3e-5);
  check({130, 1050, 32}, 64, 2, 3e-4);
  check({1184, 20, 3}, 9, 2, 3e-5);
  check({12, 70}, 40, 3, 3e-5);
  check({33, 40, 31, 64, 4}, 100, 9, 3e-5);
}

// On a GPU these take the tiled kernel, with products that warps and blocks divide in every way.
TEST_P(MlpTraining, DeepWideAndLongStepsFollowFloat64) {
  for (const gpu_mlp_optimizer optimizer : {GPU_MLP_OPTIMIZER_SGD, GPU_MLP_OPTIMIZER_ADAM}) {
    options_.optimizer = optimizer;
    // Adam takes a whole step on a gradient whose sign is only rounding.
    const double tolerance = optimizer == GPU_MLP_OPTIMIZER_SGD ? 1e-4 : 2e-2;
    check({54, 128, 96, 7}, 256, 2, tolerance);
    check({3072, 40, 10}, 32, 2, tolerance);
    check({48, 1200, 100}, 64, 3, tolerance);
    check({5, 16, 2}, 3000, 2, tolerance);
  }
}

// Few steps, with room for three, two and one batch on the chip, so that it can run under a race checker.
TEST_P(MlpTraining, FollowsFloat64WithEveryUseOfSharedMemory) {
  options_.optimizer = GPU_MLP_OPTIMIZER_MOMENTUM;
  check({32, 9, 17}, 33, 3, 3e-5);
  check({1183, 20, 3}, 32, 2, 3e-5);
  check({784, 20, 10}, 64, 2, 3e-5);
  // Each optimizer has a kernel of its own.
  for (const gpu_mlp_optimizer optimizer : {GPU_MLP_OPTIMIZER_SGD, GPU_MLP_OPTIMIZER_ADAM}) {
    options_.optimizer = optimizer;
    check({20, 9, 5}, 32, 2, 3e-5);
  }
}

TEST_P(MlpTraining, ARunResumesToTheSameFileFromAnyPoint) {
  const Samples samples(700, 12, 4);
  const auto stop_at_once = [](const gpu_progress*, void*) { return 1; };
  const auto stop_after_epoch = [](const gpu_mlp_epoch*, void*) { return 1; };
  options_.optimizer = GPU_MLP_OPTIMIZER_ADAM;
  options_.schedule = GPU_MLP_SCHEDULE_COSINE;
  options_.epochs = 3;
  options_.seed = 5;
  const gpu_mlp_options first = options_;
  for (const gpu_mlp_kernel kernel : kernels()) {
    (options_ = first).kernel = kernel;
    const std::string unbroken = bytes_of(train(samples.data));
    options_.progress = stop_at_once;
    Model model = train(samples.data);
    for (const bool stops : {true, false}) {
      ASSERT_NE(bytes_of(model), unbroken);
      const Model saved = read_model(scratch_.path("model"));
      ASSERT_OK(gpu_mlp_model_get_options(saved.get(), &options_, sizeof options_));
      options_.kernel = kernel;
      if (stops) options_.on_epoch = stop_after_epoch;
      model = train(samples.data);
    }
    EXPECT_TRUE(bytes_of(model) == unbroken);
    (options_ = first).seed = 6;
    EXPECT_FALSE(bytes_of(train(samples.data)) == unbroken);
  }
}

TEST_P(MlpTraining, OneRowMoreThanWholeBatchesCostsNoAccuracy) {
  for (const int64_t batch : {32, 50}) {
    const Samples samples((20 * batch) + 1, 200, 2);
    set_hidden({});
    options_.batch = batch;
    options_.learning_rate = 0.2;
    options_.epochs = 2;
    options_.test = samples.data.get();
    options_.shuffle = 0;
    // The last row is mislabelled, so a whole step on it alone would undo the others.
    std::vector<int64_t> labels = samples.labels;
    labels.back() = 1 - labels.back();
    const Data data = owned(gpu_mlp_data_destroy, gpu_mlp_data_create, std::ssize(labels), 200, samples.inputs.data(),
                            labels.data(), nullptr);
    options_.limit = 20 * batch;
    const double whole = predict(train(data), samples.data).info.accuracy;
    options_.limit = 0;
    EXPECT_GT(whole, 0.95);
    EXPECT_GT(predict(train(data), samples.data).info.accuracy, whole - 0.01);
  }
}

TEST_P(MlpTraining, ManyCategoriesAreCappedAndTrainAsTheirOneHotMatrixDoes) {
  // Large enough to be kept sparse. The values from 1,000 on are the rarest.
  constexpr int64_t rows = 17001;
  constexpr int64_t cap = 1000;
  std::string text = "word,label\n";
  std::vector<float> one_hot(rows * cap);
  std::vector<int64_t> labels(rows);
  for (int64_t row = 0; row < rows; ++row) {
    const int64_t value = row < 400 ? cap + (row / 2) : row * 7 % cap;
    labels[row] = value % 3;
    if (value < cap) one_hot[(row * cap) + value] = 1;
    text += "w" + std::to_string(10000 + value) + "," + std::to_string(labels[row]) + "\n";
  }
  const Data table = read_data(scratch_.write("t.csv", text));
  const Data matrix =
      owned(gpu_mlp_data_destroy, gpu_mlp_data_create, rows, cap, one_hot.data(), labels.data(), nullptr);
  set_hidden({4});
  options_.epochs = 1;
  options_.scaling = GPU_MLP_SCALING_NONE;
  for (const gpu_mlp_kernel kernel : kernels()) {
    options_.kernel = kernel;
    options_.test = table.get();
    const Model sparse = train(table);
    options_.test = matrix.get();
    const Model dense = train(matrix);
    EXPECT_THAT(info_of(sparse).warnings,
                HasSubstr("has 1200 different values in the training rows; the limit is the 1000 most frequent"));
    EXPECT_TRUE(network_of(sparse)[0].weights == network_of(dense)[0].weights);
    std::array<gpu_mlp_epoch, 2> epochs{};
    ASSERT_OK(gpu_mlp_model_get_epoch(sparse.get(), 0, epochs.data(), sizeof epochs[0]));
    ASSERT_OK(gpu_mlp_model_get_epoch(dense.get(), 0, &epochs[1], sizeof epochs[1]));
    EXPECT_EQ(epochs[0].loss, epochs[1].loss);
    EXPECT_NEAR(epochs[0].test_loss, epochs[1].test_loss, 1e-6);
  }
}

TEST_P(MlpTraining, ADivergingRunStopsWithAdvice) {
  const Samples samples(200, 6, 3);
  options_.learning_rate = 1e20;
  for (const gpu_mlp_kernel kernel : kernels()) {
    options_.kernel = kernel;
    EXPECT_THAT([&] { return train(samples.data); }, FailsWith("diverged in epoch 1.*try a learning rate"));
  }
}

TEST_P(MlpTraining, AccuracyAndConfusionCountThePredictions) {
  const Samples samples(500, 6, 3);
  options_.test = samples.data.get();
  options_.epochs = 2;
  const Model model = train(samples.data);
  const Answers answers = predict(model, samples.data);
  std::vector<int64_t> confusion(9);
  double loss = 0;
  for (int row = 0; row < 500; ++row) {
    ++confusion[(3 * samples.labels[row]) + answers.info.predicted[row]];
    loss -= std::log(answers.info.probabilities[(3 * row) + samples.labels[row]]) / 500;
  }
  gpu_mlp_epoch epoch;
  ASSERT_OK(gpu_mlp_model_get_epoch(model.get(), 1, &epoch, sizeof epoch));
  EXPECT_THAT(confusion, ElementsAreArray(answers.info.confusion, 9));
  EXPECT_EQ(answers.info.accuracy, static_cast<double>(confusion[0] + confusion[4] + confusion[8]) / 500);
  EXPECT_EQ(epoch.test_accuracy, answers.info.accuracy);
  EXPECT_NEAR(epoch.test_loss, loss, 1e-6);
  EXPECT_EQ(info_of(model).training_rows, 500);
}

TEST_P(MlpTraining, BadOptionsAreNamed) {
  const Samples samples(20, 6, 3);
  const gpu_mlp_options good = options_;
  const int64_t zero = 0;
  const std::vector<std::pair<std::function<void()>, const char*>> faults{
      {[&] { options_.batch = 0; }, "batch is 0"},
      {[&] { options_.hidden = &zero; }, "hidden width is 0"},
      {[&] { options_.hidden = nullptr; }, "hidden is NULL"},
      {[&] { options_.holdout = 1; }, "holdout is 1"},
      {[&] { options_.optimizer = 3; }, "optimizer is 3"},
      {[&] { options_.learning_rate = -1; }, "learning_rate is -1"}};
  for (const auto& [spoil, message] : faults) {
    options_ = good;
    spoil();
    EXPECT_THAT([&] { return train(samples.data); }, FailsWith(message));
  }
}

}  // namespace
