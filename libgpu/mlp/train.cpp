#include "libgpu/mlp/train.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <filesystem>
#include <map>
#include <numeric>

#include "libgpu/core/fail.hpp"
#include "libgpu/core/host_memory.hpp"
#include "libgpu/core/pacer.hpp"
#include "libgpu/core/random.hpp"
#include "libgpu/io/array.hpp"
#include "libgpu/io/checkpoint.hpp"
#include "libgpu/io/plot.hpp"
#include "libgpu/mlp/predict.hpp"
#include "libgpu/mlp/shared_learner.hpp"

namespace libgpu::mlp {
namespace {

/// The random streams of a seed. Each epoch has one of its own.
enum Stream : std::uint8_t { weights_stream, holdout_stream, first_epoch_stream };

template <class T>
void shuffle(std::vector<T>& items, const RandomStream& random) {
  for (Index i = 1; i < std::ssize(items); ++i) std::swap(items[i], items[random.below(i, i + 1)]);
}

/// Moves a share of each class out of `rows`. Every class keeps a row.
Rows hold_back(Rows& rows, const Column& labels, double share, std::uint64_t seed) {
  if (share == 0) return {};
  shuffle(rows, {seed, holdout_stream});
  std::map<std::string, Rows> by_class;
  for (const Index row : rows) by_class[labels.key(row)].push_back(row);
  Rows held;
  rows.clear();
  for (const auto& [name, members] : by_class) {
    const Index count =
        std::min<Index>(std::llround(share * static_cast<double>(members.size())), std::ssize(members) - 1);
    held.insert(held.end(), members.begin(), members.begin() + count);
    rows.insert(rows.end(), members.begin() + count, members.end());
  }
  std::ranges::sort(rows);
  std::ranges::sort(held);
  return held;
}

std::vector<float> random_weights(const Topology& topology, std::uint64_t seed) {
  const RandomStream random(seed, weights_stream);
  std::vector<float> weights(topology.size());
  std::uint64_t draws = 0;
  for (int layer = 0; layer < topology.layers(); ++layer) {
    const Index inputs = topology.widths[layer];
    const float bound = std::sqrt(2 / static_cast<float>(inputs));
    float* row = weights.data() + topology.offset(layer);
    for (Index unit = 0; unit < topology.widths[layer + 1]; ++unit, row += padded(inputs)) {
      std::generate_n(row, inputs, [&] { return bound * random.centered(draws++); });
    }
  }
  return weights;
}

/// Of the classes, and of a million or so of the values. It has 53 bits, which any reader of JSON keeps.
Index hash_of(const Examples& examples, std::span<const Pick> picks) {
  std::uint64_t hash = 0;
  const auto add = [&](std::uint32_t bits) { hash = (std::rotl(hash, 29) ^ bits) * 0x9e3779b97f4a7c15; };
  for (const Pick& pick : picks) add(pick.label);
  const Index values = examples.rows * examples.stride;
  for (Index at = 0; at < values; at += (values >> 20) | 1)
    add(std::bit_cast<std::uint32_t>(examples.at(at / examples.stride, at % examples.stride)));
  return static_cast<Index>(hash >> 11);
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

class Run {
 public:
  Run(Context& context, const Dataset& data, const Request& request, bool from_checkpoint)
      : context_(context), request_(request), from_checkpoint_(from_checkpoint) {
    request.settings.check();
    prepare_examples(data);
    if (from_checkpoint) check_same_run(*request.resume);
    prepare_state();
    report_.preparing = watch_.seconds();
    learners_.emplace(context, plan_of(model_, request.path), model_.state, training_);
    if (!test_.is_sparse()) learner().set_test(test_);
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

  void check_same_run(const Model& stored) const {
    Settings settings = stored.settings;
    settings.epochs = model_.settings.epochs;
    if (settings != model_.settings || stored.training_hash != model_.training_hash) {
      fail(Status::bad_file, "{}: this checkpoint is of a run with other {}; repeat them, or name a new file",
           *request_.checkpoint, settings != model_.settings ? "settings than these" : "training rows than these");
    }
  }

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

  /// Each second, unless that would take over a twentieth of the time.
  void keep_checkpoint() {
    if (!request_.checkpoint || watch_.seconds() < next_checkpoint_) return;
    const Stopwatch writing;
    fetch_state();
    write_checkpoint();
    next_checkpoint_ = watch_.seconds() + std::max(1.0, 20 * writing.seconds());
  }

  void prepare_examples(const Dataset& data) {
    Warnings& warnings = report_.warnings;
    if (request_.resume != nullptr) model_ = *request_.resume;
    Settings settings = request_.settings;
    settings.holdout = settings.holdout.value_or(request_.test == nullptr ? 0.2 : 0);

    Binding binding = request_.resume == nullptr ? Binding{{}, find_labels(data)} : bind_data(model_.encoding, data);
    const Labels labels = binding.labels;
    Rows rows = labelled_rows(data, labels, settings.limit, warnings);
    const Rows held = hold_back(rows, *labels.values, *settings.holdout, settings.seed);
    if (request_.resume == nullptr)
      model_.encoding = learn_encoding(context_, data, labels, rows, settings.scaling, warnings);
    if (request_.test != nullptr && !held.empty())
      warn(warnings, "the {} rows held back are not used, since there is test data; a holdout of 0 trains on them",
           held.size());

    const Encoding& encoding = model_.encoding;
    if (request_.resume == nullptr) binding = bind_as_learnt(encoding, labels);
    const Encoder encoder(encoding, data, binding);
    training_ = encoder.encode(context_, rows, warnings);
    for (const std::int32_t label : classes_of(encoding, data, labels, rows, warnings)) {
      const auto row = static_cast<std::int32_t>(picks_.size());
      if (label < 0)
        fail(Status::bad_file, "{}: the model has no class '{}', so it cannot go on with this data", data.name,
             labels.values->key(rows[row]));
      picks_.push_back({row, label});
    }

    adopt(settings, std::ssize(rows), hash_of(training_, picks_));

    const Dataset& test = request_.test == nullptr ? data : *request_.test;
    const Binding test_binding = request_.test == nullptr ? binding : bind_data(encoding, test);
    const Rows test_rows = request_.test == nullptr ? held : labelled_rows(test, test_binding.labels, 0, warnings);
    test_ = request_.test == nullptr ? encoder.encode(context_, test_rows, warnings)
                                     : Encoder(encoding, test, test_binding).encode(context_, test_rows, warnings);
    test_labels_ = classes_of(encoding, test, test_binding.labels, test_rows, warnings);
    report_.test_rows = test_.rows;
  }

  /// Takes the settings, and drops whatever of a resumed run they do not fit.
  void adopt(const Settings& settings, Index rows, Index hash) {
    const Index done = std::ssize(model_.epochs);
    if (request_.resume != nullptr) {
      require(settings.hidden == model_.settings.hidden, "the hidden widths are {}, but the model to resume has {}",
              io::format_shape(settings.hidden), io::format_shape(model_.settings.hidden));
      const Settings& before = model_.settings;
      // A checkpoint of other rows is refused for itself. A model that has taken no step has seen nothing.
      if (settings.holdout > 0 && request_.test == nullptr && hash != model_.training_hash && model_.state.steps > 0 &&
          !from_checkpoint_) {
        fail(Status::bad_argument,
             "the training rows differ from before, so the model may have been trained on rows that would now be held "
             "back to test it; give --test, or --holdout 0");
      }
      require(settings.scaling == before.scaling, "a resumed model keeps its scaling");
      if (done >= settings.epochs) {
        warn(report_.warnings, "the model has already had {} epochs, so nothing was trained; epochs counts those too",
             done);
      }
      if (model_.position > 0 && rows != model_.training_rows) {
        warn(report_.warnings, "the model was stopped within {} rows, and there are now {}, so its epoch starts again",
             model_.training_rows, rows);
        model_.position = 0;
        model_.loss_sum = 0;
      }
      if (settings.optimizer != model_.settings.optimizer) model_.state = {std::move(model_.state.weights), {}, {}, 0};
    }
    model_.settings = settings;
    model_.training_rows = rows;
    model_.training_hash = hash;
  }

  void prepare_state() {
    const Settings& settings = model_.settings;
    std::vector<Index>& widths = model_.topology.widths = settings.hidden;
    widths.insert(widths.begin(), model_.encoding.inputs());
    widths.push_back(std::ssize(model_.encoding.classes));
    // The model, the learner and the result each hold the weights and the optimizer's values for them.
    const Index size = model_.topology.size();
    require_host_memory(3.0 * sizeof(float) * static_cast<double>(size) * (1 + static_cast<int>(settings.optimizer)),
                        "the network");
    State& state = model_.state;
    if (state.weights.empty()) state.weights = random_weights(model_.topology, settings.seed);
    if (settings.optimizer != Optimizer::sgd) state.first.resize(size);
    if (settings.optimizer == Optimizer::adam) state.second.resize(size);
  }

  void run_epoch() {
    const Settings& settings = model_.settings;
    const Index epoch = std::ssize(model_.epochs);
    const Index rows = model_.training_rows;
    const Index batch = std::min(settings.batch, rows);
    const bool whole = model_.position == 0;
    const Stopwatch stepping;
    std::vector<Pick> order = picks_;
    if (settings.shuffle) shuffle(order, {settings.seed, static_cast<std::uint64_t>(first_epoch_stream + epoch)});
    // The epoch's first rows fill up its last batch. A few rows alone would take a whole step on their noisy gradient.
    order.resize(rows + batch);
    std::copy_n(order.begin(), batch, order.begin() + rows);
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
      if (model_.position < rows) keep_checkpoint();
      report_progress();
    }
    const double seconds = stepping.seconds();
    report_.stepping += seconds;
    if (model_.position < rows) return;

    const Stopwatch testing;
    const Score score = score_of(context_, test_.is_sparse() ? logits_of(learner(), test_) : learner().logits(),
                                 test_labels_, model_.topology.classes());
    report_.testing += testing.seconds();
    model_.epochs.push_back({model_.loss_sum / static_cast<double>(rows), score.loss, score.accuracy,
                             whole ? static_cast<double>(rows) / seconds : NAN});
    model_.position = 0;
    model_.loss_sum = 0;
    keep_checkpoint();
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
         "{:.2g} or "
         "less{}",
         epoch, std::min(settings.rate_in(0) / 10, 0.01F),
         settings.scaling == Scaling::none ? ", and let the input be scaled" : "");
  }

  Context& context_;
  const Request& request_;
  bool from_checkpoint_;
  Stopwatch watch_;
  Model model_;
  Report report_;
  Examples training_;
  Examples test_;
  std::vector<Pick> picks_;
  std::vector<std::int32_t> test_labels_;
  std::optional<Divided<SharedLearner>> learners_;
  Pacer pacer_;
  double next_checkpoint_ = 1;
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

void plot_epochs(const std::string& path, const Model& model) {
  const auto curve = [&](const char* name, double Epoch::* figure, double factor) {
    io::Curve line{.name = name, .points = {}};
    for (std::size_t i = 0; i < model.epochs.size(); ++i) {
      const double value = model.epochs[i].*figure;
      if (std::isfinite(value)) line.points.push_back({static_cast<double>(i + 1), factor * value});
    }
    return line;
  };
  std::vector<io::Chart> charts{{"Loss",
                                 "epoch",
                                 "mean cross-entropy",
                                 {curve("training", &Epoch::loss, 1), curve("test", &Epoch::test_loss, 1)}},
                                {"Test accuracy", "epoch", "percent", {curve("", &Epoch::test_accuracy, 100)}}};
  if (charts[1].curves[0].points.empty()) charts.pop_back();
  io::write_charts(path, charts);
}

}  // namespace libgpu::mlp
