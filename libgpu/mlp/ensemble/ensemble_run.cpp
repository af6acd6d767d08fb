// The training loop of an ensemble. All members take their epochs in step. Early stopping and the blend go by the
// answers of a setting's members for their own folds, taken together, which are far less noisy than one fold's.
#include <numeric>

#include "libgpu/core/host_memory.hpp"
#include "libgpu/core/pacer.hpp"
#include "libgpu/core/parallel.hpp"
#include "libgpu/mlp/checkpoints.hpp"
#include "libgpu/mlp/ensemble/blend.hpp"
#include "libgpu/mlp/ensemble/team.hpp"
#include "libgpu/mlp/prepare.hpp"
#include "libgpu/mlp/sampling.hpp"

namespace libgpu::mlp {
namespace {

/// The share of a time limit that is left for blending and testing.
constexpr double closing_share = 0.1;

class EnsembleRun {
 public:
  EnsembleRun(Context& context, const Dataset& data, const Request& request)
      : context_(context),
        host_(context),
        request_(request),
        split_(split_data(context, data, request, model_, report_.warnings)),
        checkpoints_(request, model_, report_.warnings) {
    course_ = {Schema(model_.encoding),
               split_.training.encoder.encode_fields(context, split_.training.rows, report_.warnings),
               split_.picks,
               split_.goals,
               {}};
    const Fields& fields = course_.fields;
    const Index cells = std::ssize(fields.cells);
    model_.settings = split_.settings;
    model_.training_rows = fields.rows;
    model_.training_hash = hash_of(split_, cells + std::ssize(fields.bags.words), [&](Index at) {
      return at < cells ? fields.cells[at] : static_cast<float>(fields.bags.words[at - cells]);
    });
    if (request.resume != nullptr) check_same_run(request, model_);
    report_.kernel = trains_ensembles_on_gpu(context) ? "cuda-ensemble" : "cpu-ensemble";
  }

  Trained finish() && {
    if (request_.resume != nullptr && !model_.unfinished) {
      warn(report_.warnings, "the ensemble was already finished, so nothing was trained");
      model_.score = request_.resume->score;
      model_.importances = request_.resume->importances;
      test();
      return {std::move(model_), std::move(report_)};
    }
    start();
    report_.preparing = watch_.seconds();
    while (!live_settings().empty() && !report_.cancelled) run_stretch();
    report_.stepping = watch_.seconds() - report_.preparing - report_.testing;
    if (live_settings().empty()) {
      conclude();
    } else {
      fetch_state();
    }
    checkpoints_.write();
    return {std::move(model_), std::move(report_)};
  }

 private:
  void start() {
    if (model_.unfinished) {
      plan_ = std::move(model_.unfinished->plan);
      require(!request_.uniform || plan_ == new_plan(), "the ensemble to go on from has other members than these");
      standings_ = std::move(model_.unfinished->standings);
      starting_progress_ = least_progress_ = model_.unfinished->least_progress;
    } else {
      plan_ = new_plan();
      standings_.resize(plan_.settings.size());
    }
    require(plan_.folds * plan_.fold_rows <= model_.training_rows, "the ensemble's folds do not fit the training rows");
    course_.held = deal_folds(course_.picks, plan_.folds, plan_.fold_rows, plan_.seed);
    held_truth_ = split_.training.truth.of(course_.held);
    right_ = right_answers(model_.encoding, held_truth_);
    for (const std::int32_t row : course_.held) held_weights_.push_back(course_.goals.weight(row));

    double values = 0;
    for (const Setting& setting : plan_.settings) {
      layouts_.emplace_back(course_.schema, setting.shape);
      values += static_cast<double>(plan_.folds * (MemberState::part_count + 2) * layouts_.back().size());
    }
    require_host_memory(values * sizeof(float), "the ensemble");
    team_.emplace(context_, course_, plan_, model_.unfinished ? model_.unfinished->states : std::vector<float>());
    report_.kernel = team_->own().kernel();
    model_.unfinished.reset();
  }

  [[nodiscard]] Blueprint new_plan() const {
    if (request_.uniform) return plan_ensemble(*request_.uniform, model_.training_rows, model_.settings.seed);
    Means means{.on_gpu = trains_ensembles_on_gpu(context_), .seconds = {}};
    means.processors =
        (means.on_gpu ? context_.device().processors : context_.threads()) * context_.communicator().ranks();
    if (std::isfinite(seconds_to_train())) means.seconds = std::max(seconds_to_train() - watch_.seconds(), 0.0);
    return plan_ensemble(model_.encoding, model_.training_rows, means, model_.settings.seed);
  }

  [[nodiscard]] double seconds_to_train() const {
    return request_.time_limit > 0 ? (1 - closing_share) * request_.time_limit : HUGE_VAL;
  }

  [[nodiscard]] Rows live_settings() const {
    Rows live;
    for (Index setting = 0; setting < std::ssize(standings_); ++setting) {
      if (!standings_[setting].stopped) live.push_back(setting);
    }
    return live;
  }

  void run_stretch() {
    const Rows live = live_settings();
    const Index epoch = std::ssize(model_.epochs);
    const Index steps = plan_.steps_in_an_epoch(model_.training_rows);
    Stretch stretch{epoch, model_.position / plan_.batch, 0, least_progress_};
    const Stopwatch stepping;
    std::vector<double> losses;
    pacer_.run(steps - stretch.first, [&](Index count) {
      stretch.steps = count;
      losses = team_->call(&Team::train, live, stretch);
    });
    epoch_seconds_ += stepping.seconds();
    epoch_samples_ += std::ssize(losses) * plan_.batch;
    // The sum is taken step by step, so that it does not depend on the stretches.
    const Index members = std::ssize(losses) / stretch.steps;
    for (Index step = 0; step < stretch.steps; ++step) {
      for (Index member = 0; member < members; ++member)
        model_.loss_sum +=
            losses[(member * stretch.steps) + step] * static_cast<double>(plan_.batch) / static_cast<double>(members);
    }
    if (!std::isfinite(model_.loss_sum))
      fail(Status::bad_argument, "training diverged in epoch {}: the loss became NaN or far too large", epoch + 1);
    model_.position += stretch.steps * plan_.batch;
    model_.state.steps += stretch.steps;
    report_.steps += stretch.steps;
    const double loss = model_.loss_sum / static_cast<double>(model_.position);

    const double used = (watch_.seconds() - report_.preparing) / std::max(seconds_to_train() - report_.preparing, 1e-9);
    least_progress_ = std::min(starting_progress_ + ((1 - starting_progress_) * used), 1.0);
    const double progress =
        std::max(static_cast<double>(model_.state.steps) / static_cast<double>(plan_.epochs * steps), least_progress_);
    if (stretch.first + stretch.steps == steps || progress >= 1) end_epoch(live, loss, progress >= 1);
    if (!live_settings().empty()) checkpoints_.write_if_due([&] { fetch_state(); });
    if (request_.progress && request_.progress({progress, watch_.seconds(), loss})) report_.cancelled = true;
  }

  void end_epoch(const Rows& live, double loss, bool is_last) {
    const Stopwatch testing;
    const Index epoch = std::ssize(model_.epochs) + 1;
    const int threads = context_.threads();
    const std::vector<float> answers = answers_of(model_.encoding, team_->call(&Team::validate, live), threads);
    const auto answers_for = [&](Index i) { return std::span(answers).subspan(i * right_.size(), right_.size()); };
    std::vector<double> errors(live.size());
    parallel_for(threads, std::ssize(live),
                 [&](Index i) { errors[i] = squared_error(answers_for(i), right_, held_weights_); });
    std::vector<float> mean(right_.size());
    // Of the epochs whose errors are within noise of the least, the last one gains the most from blending.
    const double tolerance = 2 / std::sqrt(static_cast<double>(course_.held.size()) + 1);
    Rows improved;
    for (std::size_t i = 0; i < live.size(); ++i) {
      const float* const own = answers_for(static_cast<Index>(i)).data();
#pragma omp simd
      for (std::size_t at = 0; at < right_.size(); ++at) mean[at] += own[at] / static_cast<float>(live.size());
      const double error = errors[i];
      Standing& standing = standings_[live[i]];
      if (std::isnan(standing.least_error) || error <= standing.least_error * (1 + tolerance)) {
        standing = {std::fmin(error, standing.least_error), epoch, false};
        improved.push_back(live[i]);
      }
      const auto waited = static_cast<double>(epoch - standing.best_epoch);
      standing.stopped =
          is_last || waited > std::max(plan_.settings[live[i]].patience * static_cast<double>(plan_.epochs), 2.0);
    }
    team_->call(&Team::keep, improved);
    const Score score = score_of(context_, model_.encoding, outputs_of(model_.encoding, std::move(mean), threads),
                                 held_truth_, Detail::without_auc);
    model_.epochs.push_back(
        {loss, score.loss, score.accuracy, score.r2, static_cast<double>(epoch_samples_) / epoch_seconds_});
    model_.position = epoch_samples_ = 0;
    model_.loss_sum = epoch_seconds_ = 0;
    report_.testing += testing.seconds();
    if (request_.on_epoch && request_.on_epoch(model_)) report_.cancelled = true;
  }

  /// Gives the model every member, with equal shares.
  void fetch_members() {
    // The first epoch's end keeps weights whatever their error, so this changes nothing for a run that goes on.
    if (model_.epochs.empty()) team_->call(&Team::keep, live_settings());
    const std::vector<float> all = team_->call(&Team::results);
    model_.members.clear();
    for (auto next = all.begin(); next != all.end(); next += model_.members.back().layout.size()) {
      const Layout& layout = layouts_[std::ssize(model_.members) / plan_.folds];
      model_.members.push_back({layout, 1.0 / static_cast<double>(plan_.members()), {next, next + layout.size()}});
    }
    model_.topology = layouts_[0].topology;
  }

  void fetch_state() {
    fetch_members();
    model_.unfinished = {plan_, standings_, least_progress_, team_->call(&Team::states)};
  }

  /// The outputs of a setting's members, each for an equal part of the rows.
  std::vector<float> outputs_by_fold(Index setting, const Fields& fields, std::span<const std::int32_t> rows) {
    const Index each = std::ssize(rows) / plan_.folds;
    std::vector<float> outputs;
    for (Index fold = 0; fold < plan_.folds; ++fold) {
      const std::span member = std::span(model_.members).subspan((setting * plan_.folds) + fold, 1);
      std::ranges::copy(ensemble_outputs(*host_, model_.encoding, member, fields, rows.subspan(fold * each, each)),
                        std::back_inserter(outputs));
    }
    return outputs;
  }

  void conclude() {
    const Stopwatch testing;
    fetch_members();
    model_.unfinished.reset();
    team_.reset();
    if (plan_.fold_rows > 0) blend_settings();
    test();
    report_.testing += testing.seconds();
  }

  /// Rows that no member has seen give a better score than the folds do.
  void test() {
    const Encoding& encoding = model_.encoding;
    if (!split_.test.rows.empty()) {
      const Fields test = split_.test.encoder.encode_fields(context_, split_.test.rows, report_.warnings);
      model_.score = score_of(context_, encoding, ensemble_outputs(*host_, encoding, model_.members, test),
                              split_.test.truth, Detail::full);
    }
    report_.test_rows = model_.score.rows;
  }

  /// Sets the members' shares, drops those that get none, and measures the result on the folds.
  void blend_settings() {
    const Encoding& encoding = model_.encoding;
    std::vector<std::vector<float>> answers;
    answers.reserve(layouts_.size());
    for (Index setting = 0; setting < std::ssize(layouts_); ++setting)
      answers.push_back(
          answers_of(encoding, outputs_by_fold(setting, course_.fields, course_.held), context_.threads()));
    const std::vector<double> shares = choose_shares(context_.threads(), answers, right_, held_weights_);
    std::vector<float> blend(right_.size());
    for (std::size_t setting = 0; setting < shares.size(); ++setting) {
      for (std::size_t i = 0; i < blend.size(); ++i)
        blend[i] += static_cast<float>(shares[setting]) * answers[setting][i];
    }
    model_.score = score_of(context_, encoding, outputs_of(encoding, std::move(blend)), held_truth_, Detail::full);
    model_.score.from_folds = true;
    measure_importances(std::ranges::max_element(shares) - shares.begin());
    for (Index member = 0; member < plan_.members(); ++member)
      model_.members[member].share = shares[member / plan_.folds] / static_cast<double>(plan_.folds);
    std::erase_if(model_.members, [](const Member& member) { return member.share == 0; });
    model_.topology = model_.members[0].layout.topology;
  }

  void measure_importances(Index setting) {
    const Index each =
        std::min(plan_.fold_rows, rows_for_importance(model_.encoding, work_of(layouts_[setting]) / 3) / plan_.folds);
    std::vector<std::int32_t> chosen;
    for (Index fold = 0; fold < plan_.folds; ++fold)
      std::copy_n(course_.held.begin() + (fold * plan_.fold_rows), each, std::back_inserter(chosen));
    model_.importances =
        importances_of(model_.encoding, split_.training, chosen, [&](const Encoder& mixed, const Rows& all) {
          Warnings known;
          return outputs_by_fold(setting, mixed.encode_fields(context_, all, known),
                                 std::vector<std::int32_t>(all.begin(), all.end()));
        });
  }

  Context& context_;
  HostContext host_;
  const Request& request_;
  Stopwatch watch_;
  Model model_;
  Report report_;
  Split split_;
  Checkpoints checkpoints_;
  Course course_;
  Blueprint plan_;
  std::vector<Layout> layouts_;  ///< One for each setting, as in the next.
  std::vector<Standing> standings_;
  Truth held_truth_;  ///< This and the next two are in the order of Course::held.
  std::vector<float> right_;
  std::vector<float> held_weights_;
  std::optional<Distributed<Team>> team_;
  Pacer pacer_;
  double starting_progress_ = 0;
  double least_progress_ = 0;
  double epoch_seconds_ = 0;
  Index epoch_samples_ = 0;
};

}  // namespace

Trained train_ensemble(Context& context, const Dataset& data, const Request& request) {
  return EnsembleRun(context, data, request).finish();
}

}  // namespace libgpu::mlp
