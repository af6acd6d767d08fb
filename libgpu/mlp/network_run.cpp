// The training loop of a single network: epochs, their evaluation, progress and checkpoints.
#include <numeric>

#include "libgpu/core/host_memory.hpp"
#include "libgpu/core/pacer.hpp"
#include "libgpu/mlp/checkpoints.hpp"
#include "libgpu/mlp/predict.hpp"
#include "libgpu/mlp/prepare.hpp"
#include "libgpu/mlp/sampling.hpp"
#include "libgpu/mlp/shared_learner.hpp"

namespace libgpu::mlp {
namespace {

void allocate_state(Model& model) {
  const Settings& settings = model.settings;
  std::vector<Index>& widths = model.topology.widths = settings.hidden;
  widths.insert(widths.begin(), model.encoding.inputs());
  widths.push_back(model.encoding.outputs());
  // The model, the learner and the result each hold the weights and the optimizer's values for them.
  const Index size = model.topology.size();
  require_host_memory(3.0 * sizeof(float) * static_cast<double>(size) * (1 + static_cast<int>(settings.optimizer)),
                      "the network");
  State& state = model.state;
  if (state.weights.empty()) state.weights = random_weights(model.topology, settings.seed);
  if (settings.optimizer != Optimizer::sgd) state.first.resize(size);
  if (settings.optimizer == Optimizer::adam) state.second.resize(size);
}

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

class NetworkRun {
 public:
  NetworkRun(Context& context, const Dataset& data, const Request& request)
      : context_(context),
        request_(request),
        split_(split_data(context, data, request, model_, report_.warnings)),
        checkpoints_(request, model_, report_.warnings),
        training_(split_.training.encoder.encode(context, split_.training.rows, report_.warnings)),
        test_(split_.test.encoder.encode(context, split_.test.rows, report_.warnings)) {
    training_.goals = split_.goals;
    const Index hash = hash_of(split_, training_.rows * training_.stride,
                               [&](Index at) { return training_.at(at / training_.stride, at % training_.stride); });
    if (request.resume != nullptr)
      adapt_resumed(model_, request, split_.settings, training_.rows, hash, report_.warnings);
    model_.settings = split_.settings;
    model_.training_rows = training_.rows;
    model_.training_hash = hash;
    if (request.from_checkpoint) check_same_run(request, model_);
    allocate_state(model_);
    report_.test_rows = test_.rows;
    report_.preparing = watch_.seconds();
    learners_.emplace(context, plan_of(model_, request.path), model_.state, training_);
    if (!test_.is_sparse()) learner().set_test(test_);
    report_.transferring = watch_.seconds() - report_.preparing;
    report_.kernel = learner().kernel();
  }

  Trained finish() && {
    while (std::ssize(model_.epochs) < model_.settings.epochs && goes_on()) run_epoch();
    fetch_state();
    if (!report_.cancelled && test_.rows > 0) conclude();
    if (!report_.cancelled && std::ssize(model_.epochs) < model_.settings.epochs)
      warn(report_.warnings, "the time limit ended the training in epoch {}", model_.epochs.size() + 1);
    if (report_.steps > 0) checkpoints_.write();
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

  void checkpoint_if_due() {
    checkpoints_.write_if_due([&] { fetch_state(); });
  }

  [[nodiscard]] bool goes_on() const {
    return !report_.cancelled && (request_.time_limit == 0 || watch_.seconds() < request_.time_limit);
  }

  Score test(Detail detail) {
    if (std::exchange(tested_step_, report_.steps) != report_.steps)
      test_logits_ = test_.is_sparse() ? logits_of(learner(), test_) : learner().logits();
    return score_of(context_, model_.encoding, test_logits_, split_.test.truth, detail);
  }

  void conclude() {
    const Stopwatch testing;
    model_.score = test(Detail::full);
    const Index affordable = rows_for_importance(model_.encoding, 2 * static_cast<double>(model_.topology.size()));
    const std::vector<std::int32_t> chosen =
        draw_places(std::min(affordable, test_.rows), test_.rows, model_.settings.seed);
    model_.importances =
        importances_of(model_.encoding, split_.test, chosen, [&](const Encoder& mixed, const Rows& all) {
          Warnings known;
          return logits_of(learner(), mixed.encode(context_, all, known));
        });
    report_.testing += testing.seconds();
  }

  void order_epoch(Index epoch, Index batch) {
    const Settings& settings = model_.settings;
    if (std::exchange(ordered_epoch_, epoch) != epoch)
      order_ = epoch_order(split_.picks, settings.shuffle ? std::optional(settings.seed) : std::nullopt, epoch, batch);
  }

  void run_epoch() {
    const Settings& settings = model_.settings;
    const Index epoch = std::ssize(model_.epochs);
    const Index rows = model_.training_rows;
    const Index batch = std::min(settings.batch, rows);
    const bool whole = model_.position == 0;
    const Stopwatch stepping;
    order_epoch(epoch, batch);
    const std::vector<Pick> order = std::move(order_);
    // Shuffling would add several percent to a short step on a GPU.
    if (epoch + 1 < settings.epochs) learner().offer_idle_work([=, this] { order_epoch(epoch + 1, batch); });
    std::vector<float> losses;

    while (model_.position < rows && goes_on()) {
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
    const Score score = test(Detail::without_auc);
    report_.testing += testing.seconds();
    model_.epochs.push_back({model_.loss_sum / static_cast<double>(rows), score.loss, score.accuracy, score.r2,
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
  Split split_;
  Checkpoints checkpoints_;
  Examples training_;
  Examples test_;
  std::vector<float> test_logits_;
  Index tested_step_ = -1;  ///< How many of this run's steps those logits have behind them.
  std::optional<Distributed<SharedLearner>> learners_;
  Pacer pacer_;
  std::vector<Pick> order_;
  Index ordered_epoch_ = -1;
};

}  // namespace

Trained train_network(Context& context, const Dataset& data, const Request& request) {
  return NetworkRun(context, data, request).finish();
}

}  // namespace libgpu::mlp
