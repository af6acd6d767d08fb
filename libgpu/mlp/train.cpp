// The training loop: epochs, their evaluation, progress and checkpoints.
#include "libgpu/mlp/train.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <numeric>

#include "libgpu/core/fail.hpp"
#include "libgpu/core/pacer.hpp"
#include "libgpu/io/checkpoint.hpp"
#include "libgpu/mlp/predict.hpp"
#include "libgpu/mlp/prepare.hpp"
#include "libgpu/mlp/sampling.hpp"
#include "libgpu/mlp/shared_learner.hpp"

namespace libgpu::mlp {
namespace {

/// Checkpoints are at least this many seconds apart, and at least this many times as long as the last one took.
constexpr double least_checkpoint_interval = 1;
constexpr double checkpoint_cost_ratio = 20;

Plan plan_of(const Model& model, Path path) {
  const Settings& settings = model.settings;
  const bool adam = settings.optimizer == Optimizer::adam;
  const auto decay = static_cast<float>(settings.weight_decay);
  return {.topology = model.topology,
          .batch = std::min(settings.batch, model.training_rows),
          .form = adam ? tensor::UpdateForm::adam
                       : (model.state.first.empty() ? tensor::UpdateForm::plain : tensor::UpdateForm::momentum),
          .rule = {.adam = adam,
                   .momentum = settings.momentum,
                   .beta2 = 0.999,
                   .epsilon = 1e-8F,
                   .gradient_decay = adam ? 0 : decay,
                   .decoupled_decay = adam ? decay : 0,
                   .learning_rate = nullptr},
          .precision = settings.precision,
          .path = path};
}

class Run {
 public:
  Run(Context& context, const Dataset& data, const Request& request, bool from_checkpoint)
      : context_(context), request_(request) {
    data_ = prepare_run(context, data, request, from_checkpoint, model_, report_.warnings);
    report_.test_rows = data_.test.rows;
    report_.preparing = watch_.seconds();
    learners_.emplace(context, plan_of(model_, request.path), model_.state, data_.training);
    if (!data_.test.is_sparse()) learner().set_test(data_.test);
    report_.transferring = watch_.seconds() - report_.preparing;
    report_.kernel = learner().kernel();
  }

  Trained finish() && {
    while (std::ssize(model_.epochs) < model_.settings.epochs && !report_.cancelled) run_epoch();
    fetch_state();
    if (request_.checkpoint && report_.steps > 0) write_checkpoint();
    return {std::move(model_), std::move(report_)};
  }

 private:
  Learner& learner() { return learners_->own().learner(); }

  void fetch_state() {
    const Stopwatch fetching;
    model_.state = learner().state();
    report_.transferring += fetching.seconds();
    for (const auto* values : {&model_.state.weights, &model_.state.first, &model_.state.second}) {
      if (!std::ranges::all_of(*values, [](float value) { return std::isfinite(value); })) refuse_divergence();
    }
  }

  void write_checkpoint() {
    io::try_checkpoint(report_.warnings, [&] { write_model(*request_.checkpoint, model_); });
  }

  void checkpoint_if_due() {
    if (!request_.checkpoint || watch_.seconds() < next_checkpoint_) return;
    const Stopwatch writing;
    fetch_state();
    write_checkpoint();
    next_checkpoint_ =
        watch_.seconds() + std::max(least_checkpoint_interval, checkpoint_cost_ratio * writing.seconds());
  }

  void run_epoch() {
    const Settings& settings = model_.settings;
    const Index epoch = std::ssize(model_.epochs);
    const Index rows = model_.training_rows;
    const Index batch = std::min(settings.batch, rows);
    const bool whole = model_.position == 0;
    const Stopwatch stepping;
    const std::vector<Pick> order = epoch_order(data_.picks, settings, epoch, batch);
    std::vector<float> losses;

    while (model_.position < rows && !report_.cancelled) {
      report_.steps += pacer_.run(ceil_div(rows - model_.position, batch), [&](Index steps) {
        const auto first = order.begin() + model_.position;
        losses = learners_->call(&SharedLearner::train, {first, first + (steps * batch)}, settings.rate_in(epoch));
      });
      losses.resize(std::min(std::ssize(losses), rows - model_.position));
      model_.loss_sum = std::accumulate(losses.begin(), losses.end(), model_.loss_sum);
      model_.position += std::ssize(losses);
      if (!std::isfinite(model_.loss_sum)) refuse_divergence();
      if (model_.position < rows) checkpoint_if_due();
      report_progress();
    }
    const double seconds = stepping.seconds();
    report_.stepping += seconds;
    if (model_.position < rows) return;

    const Stopwatch testing;
    const Score score =
        score_of(context_, data_.test.is_sparse() ? logits_of(learner(), data_.test) : learner().logits(),
                 data_.test_labels, model_.topology.classes());
    report_.testing += testing.seconds();
    model_.epochs.push_back({model_.loss_sum / static_cast<double>(rows), score.loss, score.accuracy,
                             whole ? static_cast<double>(rows) / seconds : NAN});
    model_.position = 0;
    model_.loss_sum = 0;
    checkpoint_if_due();
    if (request_.on_epoch && request_.on_epoch(model_)) report_.cancelled = true;
  }

  void report_progress() {
    if (!request_.progress) return;
    const auto samples = static_cast<double>(model_.position);
    const double epochs =
        static_cast<double>(model_.epochs.size()) + (samples / static_cast<double>(model_.training_rows));
    report_.cancelled = request_.progress(
        {epochs / static_cast<double>(model_.settings.epochs), watch_.seconds(), model_.loss_sum / samples});
  }

  [[noreturn]] void refuse_divergence() const {
    const Settings& settings = model_.settings;
    const Index epoch = std::min<Index>(std::ssize(model_.epochs) + 1, settings.epochs);
    fail(Status::bad_argument,
         "training diverged in epoch {}: the loss or a weight became NaN or far too large; try a learning rate of "
         "{:.2g} or less{}",
         epoch, std::min(settings.rate_in(0) / 10, 0.01F),
         settings.scaling == Scaling::none ? ", and let the input be scaled" : "");
  }

  Context& context_;
  const Request& request_;
  Stopwatch watch_;
  Model model_;
  Report report_;
  RunData data_;
  std::optional<Distributed<SharedLearner>> learners_;
  Pacer pacer_;
  double next_checkpoint_ = least_checkpoint_interval;
};

}  // namespace

Trained train(Context& context, const Dataset& data, Request request) {
  std::optional<Model> stored;
  if (request.checkpoint) {
    io::check_checkpoint_path(*request.checkpoint);
    std::error_code absent;
    if (std::filesystem::file_size(*request.checkpoint, absent) > 0 && !absent)
      request.resume = &stored.emplace(read_model(*request.checkpoint));
  }
  return Run(context, data, request, stored.has_value()).finish();
}

}  // namespace libgpu::mlp
