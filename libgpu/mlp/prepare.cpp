#include "libgpu/mlp/prepare.hpp"

#include <bit>

#include "libgpu/core/fail.hpp"
#include "libgpu/core/host_memory.hpp"
#include "libgpu/mlp/sampling.hpp"

namespace libgpu::mlp {
namespace {

constexpr double default_holdout = 0.2;

/// A hash of the labels and of about a million evenly spaced values. It has 53 bits, which any reader of JSON keeps.
Index hash_of(const Examples& examples, std::span<const Pick> picks) {
  std::uint64_t hash = 0;
  const auto add = [&](std::uint32_t bits) { hash = (std::rotl(hash, 29) ^ bits) * 0x9e3779b97f4a7c15; };
  for (const Pick& pick : picks) add(pick.label);
  const Index values = examples.rows * examples.stride;
  for (Index at = 0; at < values; at += (values >> 20) | 1)
    add(std::bit_cast<std::uint32_t>(examples.at(at / examples.stride, at % examples.stride)));
  return static_cast<Index>(hash >> 11);
}

void allocate_state(Model& model) {
  const Settings& settings = model.settings;
  std::vector<Index>& widths = model.topology.widths = settings.hidden;
  widths.insert(widths.begin(), model.encoding.inputs());
  widths.push_back(std::ssize(model.encoding.classes));
  // The model, the learner and the result each hold the weights and the optimizer's values for them.
  const Index size = model.topology.size();
  require_host_memory(3.0 * sizeof(float) * static_cast<double>(size) * (1 + static_cast<int>(settings.optimizer)),
                      "the network");
  State& state = model.state;
  if (state.weights.empty()) state.weights = random_weights(model.topology, settings.seed);
  if (settings.optimizer != Optimizer::sgd) state.first.resize(size);
  if (settings.optimizer == Optimizer::adam) state.second.resize(size);
}

}  // namespace

RunData prepare_run(Context& context, const Dataset& data, const Request& request, bool from_checkpoint, Model& model,
                    Warnings& warnings) {
  request.settings.check();
  RunData run;
  if (request.resume != nullptr) model = *request.resume;
  Settings settings = request.settings;
  settings.holdout = settings.holdout.value_or(request.test == nullptr ? default_holdout : 0);

  Binding binding = request.resume == nullptr ? Binding{{}, find_labels(data)} : bind_data(model.encoding, data);
  const Labels labels = binding.labels;
  Rows rows = labelled_rows(data, labels, settings.limit, warnings);
  const Rows held = hold_back(rows, *labels.values, *settings.holdout, settings.seed);
  if (request.resume == nullptr)
    model.encoding = learn_encoding(context, data, labels, rows, settings.scaling, warnings);
  if (request.test != nullptr && !held.empty())
    warn(warnings, "the {} rows held back are not used, since there is test data; a holdout of 0 trains on them",
         held.size());

  const Encoding& encoding = model.encoding;
  if (request.resume == nullptr) binding = bind_as_learnt(encoding, labels);
  const Encoder encoder(encoding, data, binding);
  run.training = encoder.encode(context, rows, warnings);
  for (const std::int32_t label : classes_of(encoding, data, labels, rows, warnings)) {
    const auto row = static_cast<std::int32_t>(run.picks.size());
    if (label < 0)
      fail(Status::bad_file, "{}: the model has no class '{}', so it cannot go on with this data", data.name,
           labels.values->key(rows[row]));
    run.picks.push_back({row, label});
  }

  const Index hash = hash_of(run.training, run.picks);
  if (request.resume != nullptr)
    adapt_resumed(model, request, settings, std::ssize(rows), hash, from_checkpoint, warnings);
  model.settings = settings;
  model.training_rows = std::ssize(rows);
  model.training_hash = hash;

  const Dataset& test = request.test == nullptr ? data : *request.test;
  const Binding test_binding = request.test == nullptr ? binding : bind_data(encoding, test);
  const Rows test_rows = request.test == nullptr ? held : labelled_rows(test, test_binding.labels, 0, warnings);
  run.test = request.test == nullptr ? encoder.encode(context, test_rows, warnings)
                                     : Encoder(encoding, test, test_binding).encode(context, test_rows, warnings);
  run.test_labels = classes_of(encoding, test, test_binding.labels, test_rows, warnings);

  if (from_checkpoint) check_same_run(request, model);
  allocate_state(model);
  return run;
}

}  // namespace libgpu::mlp
