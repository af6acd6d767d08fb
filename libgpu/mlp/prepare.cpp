#include "libgpu/mlp/prepare.hpp"

#include <bit>

#include "libgpu/core/fail.hpp"
#include "libgpu/mlp/sampling.hpp"

namespace libgpu::mlp {
namespace {

constexpr double default_holdout = 0.2;

Sample sample_of(const Encoding& encoding, const Dataset& data, const Labels& labels, Encoder encoder, Rows rows,
                 Warnings& warnings) {
  Truth truth = truth_of(encoding, data, labels, rows, warnings);
  return {std::move(encoder), std::move(rows), std::move(truth)};
}

/// A checkpoint reads the columns that it read before, so a change in their choice would otherwise go unnoticed.
void check_same_columns(const Context& context, const Dataset& data, const Request& request, const Labels& labels,
                        const Rows& rows, Problem problem) {
  const Encoding& stored = request.resume->encoding;
  Warnings repeated;
  const Encoding fresh = learn_encoding(context, data, labels, rows, problem, request.settings, repeated);
  const auto is_now_a_category = [&](const Feature& feature) {
    return data.is_table() && feature.levels.empty() && data.columns[feature.column].is_category;
  };
  if (fresh.columns_read() != stored.columns_read() || std::ranges::any_of(stored.features, is_now_a_category)) {
    fail(Status::bad_file,
         "{}: this checkpoint is of a run with other columns than these; repeat them, or name a new file",
         *request.checkpoint);
  }
}

Sample test_sample(const Encoding& encoding, const Dataset& test, Warnings& warnings) {
  const Binding binding = bind_data(encoding, test);
  Rows rows = labelled_rows(test, binding.labels, 0, warnings);
  return sample_of(encoding, test, binding.labels, Encoder(encoding, test, binding), std::move(rows), warnings);
}

}  // namespace

Split split_data(const Context& context, const Dataset& data, const Request& request, Model& model,
                 Warnings& warnings) {
  const bool is_new = request.resume == nullptr;
  if (!is_new) model = *request.resume;
  model.score = {};
  model.importances.clear();
  const Encoding& encoding = model.encoding;
  Settings settings = request.settings;
  // An ensemble holds back rows in its folds.
  const bool needs_holdout = request.test == nullptr && settings.recipe == Recipe::original;
  settings.holdout = settings.holdout.value_or(needs_holdout ? default_holdout : 0);

  Binding binding = is_new ? Binding{{}, find_labels(data, settings.problem)} : bind_data(encoding, data);
  const Labels labels = binding.labels;
  Rows rows = labelled_rows(data, labels, settings.limit, warnings);
  if (data.weight_column) {
    const Values weights = numbers_of(data, *data.weight_column, nullptr);
    std::erase_if(rows, [&](Index row) { return weights[row] == 0; });
    require(!rows.empty(), "the weights of the training rows are all 0");
  }
  const Problem learnt = encoding.is_regression() ? Problem::regression : Problem::classification;
  const Problem problem = is_new ? problem_of(labels, rows, settings) : learnt;
  require(settings.problem == Problem::automatic || settings.problem == problem, "a resumed model keeps its task");
  require(is_new || data.weight_column || !encoding.weight_column,
          "the model was trained with weights; give them again");
  Rows held =
      hold_back(rows, problem == Problem::regression ? nullptr : labels.values[0], *settings.holdout, settings.seed);
  if (is_new) {
    model.encoding = learn_encoding(context, data, labels, rows, problem, settings, warnings);
    binding = bind_as_learnt(encoding, labels);
  }
  if (request.from_checkpoint) check_same_columns(context, data, request, labels, rows, problem);
  if (request.test != nullptr && !held.empty())
    warn(warnings, "the {} rows held back are not used, since there is test data; a holdout of 0 trains on them",
         held.size());

  Sample training = sample_of(encoding, data, labels, Encoder(encoding, data, binding), std::move(rows), warnings);
  std::vector<Pick> picks;
  for (const std::int32_t label : training.truth.classes) {
    const auto row = static_cast<std::int32_t>(picks.size());
    if (label < 0)
      fail(Status::bad_file, "{}: the model has no class '{}', so it cannot go on with this data", data.name,
           labels.values[0]->key(training.rows[row]));
    picks.push_back({row, label});
  }
  Goals goals = goals_of(encoding, data, training.rows, training.truth, settings.class_weights);
  Sample test = request.test == nullptr ? sample_of(encoding, data, labels, training.encoder, std::move(held), warnings)
                                        : test_sample(encoding, *request.test, warnings);
  return {std::move(settings), std::move(training), std::move(picks), std::move(goals), std::move(test)};
}

Index hash_of(const Split& split, Index count, const std::function<float(Index)>& value_at) {
  std::uint64_t hash = 0;
  const auto add = [&](auto value) {
    hash = (std::rotl(hash, 29) ^ std::bit_cast<std::uint32_t>(value)) * 0x9e3779b97f4a7c15;
  };
  for (const Pick& pick : split.picks) add(pick.label);
  std::ranges::for_each(split.goals.targets, add);
  std::ranges::for_each(split.goals.weights, add);
  for (Index at = 0; at < count; at += (count >> 20) | 1) add(value_at(at));
  return static_cast<Index>(hash >> 11);
}

}  // namespace libgpu::mlp
