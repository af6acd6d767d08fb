// Models as safetensors files; docs/formats.md describes them.
#include <algorithm>
#include <cmath>

#include "libgpu/core/fail.hpp"
#include "libgpu/io/array.hpp"
#include "libgpu/io/array_file.hpp"
#include "libgpu/io/json.hpp"
#include "libgpu/io/records.hpp"
#include "libgpu/mlp/ensemble/schedule.hpp"
#include "libgpu/mlp/files/description.hpp"

namespace libgpu::mlp {
namespace {

using Words = std::vector<std::string>;

constexpr const char* description_key = "libgpu.mlp";
constexpr const char* states_name = "training_state";
constexpr std::array table_names{"knots", "categories", "words"};

/// Finds the only order in which each layer's inputs match the previous layer's outputs.
Words chained(const io::ArrayFile& file, Words names) {
  constexpr std::size_t most_tried = 7;
  const auto breaks = [&](const std::string& below, const std::string& above) {
    const std::vector<Index>& gives = file.find(below + "weight").shape;
    const std::vector<Index>& takes = file.find(above + "weight").shape;
    return gives.size() != 2 || takes.size() != 2 || gives[0] != takes[1];
  };
  std::vector<Words> orders;
  std::ranges::sort(names);
  for (bool more = names.size() <= most_tried; more; more = std::ranges::next_permutation(names).found) {
    if (std::ranges::adjacent_find(names, breaks) == names.end()) orders.push_back(names);
  }
  require(orders.size() == 1,
          "neither the names nor the shapes of its layers give their order; number them as nn.Sequential does");
  return orders[0];
}

/// The names of the linear layers in their order, with "10" after "9".
Words layer_names(const io::ArrayFile& file) {
  constexpr std::string_view suffix = "weight";
  Words names;
  for (const io::StoredArray& array : file.arrays()) {
    if (array.name.ends_with(suffix)) names.push_back(array.name.substr(0, array.name.size() - suffix.size()));
  }
  require(!names.empty(), "it holds no linear layer");
  const auto stem = [](std::string name) {
    std::erase_if(name, [](char c) { return c >= '0' && c <= '9'; });
    return name;
  };
  if (!std::ranges::all_of(names, [&](const std::string& name) { return stem(name) == stem(names[0]); }))
    return chained(file, names);
  std::ranges::stable_sort(names, {}, &std::string::size);
  return names;
}

Topology topology_of(const io::ArrayFile& file, const Words& names) {
  Topology topology;
  for (const std::string& name : names) {
    const std::vector<Index>& shape = file.find(name + "weight").shape;
    const bool fits = shape.size() == 2 && shape[0] > 0 && shape[1] > 0 &&
                      (topology.widths.empty() || shape[1] == topology.widths.back());
    require(fits, "{}weight of shape {} is no linear layer that follows the one before", name, io::format_shape(shape));
    if (topology.widths.empty()) topology.widths.push_back(shape[1]);
    topology.widths.push_back(shape[0]);
  }
  return topology;
}

std::vector<float> values_in(const io::ArrayFile& file, const std::string& name, const std::vector<Index>& shape) {
  const io::StoredArray& array = file.find(name);
  require(array.shape == shape, "{} has shape {}, not {}", array.name, io::format_shape(array.shape),
          io::format_shape(shape));
  std::vector<float> values = array.decode<float>(file.name());
  require(std::ranges::all_of(values, [](float value) { return std::isfinite(value); }), "{} holds NaN or infinity",
          name);
  return values;
}

/// The weights and biases, or with a suffix the optimizer's values for them.
std::vector<float> pack_layers(const io::ArrayFile& file, const Words& names, const Topology& topology,
                               const std::string& suffix) {
  std::vector<float> values;
  for (int layer = 0; layer < topology.layers(); ++layer) {
    const Index inputs = topology.widths[layer];
    const Index units = topology.widths[layer + 1];
    const std::vector<float> weights = values_in(file, names[layer] + "weight" + suffix, {units, inputs});
    const std::vector<float> bias = values_in(file, names[layer] + "bias" + suffix, {units});
    values.resize(topology.offset(layer + 1));
    float* row = values.data() + topology.offset(layer);
    for (Index unit = 0; unit < units; ++unit, row += padded(inputs))
      *std::copy_n(&weights[unit * inputs], inputs, row) = bias[unit];
  }
  return values;
}

/// In nn.Sequential, the odd numbers are the ReLUs.
Words numbered_layers(const std::string& prefix, const Topology& topology) {
  Words names(topology.layers());
  for (int layer = 0; layer < topology.layers(); ++layer) names[layer] = fmt::format("{}{}.", prefix, 2 * layer);
  return names;
}

/// Calls visit(name, shape, offset) for each of a member's tables that is not empty.
template <class Visit>
void for_each_table(std::size_t member, const Layout& layout, const Visit& visit) {
  for (const Table table : all_tables) {
    const Index size = layout.offsets[table + 1] - layout.offsets[table];
    const Index width = layout.shape.embeddings[table];
    if (size > 0)
      visit(fmt::format("members.{}.{}", member, table_names[table]), std::vector{size / width, width},
            layout.offsets[table]);
  }
}

Words layers_of_member(std::size_t member, const Layout& layout) {
  return numbered_layers(fmt::format("members.{}.layers.", member), layout.topology);
}

void read_members(const io::ArrayFile& file, Model& model) {
  for (std::size_t i = 0; i < model.members.size(); ++i) {
    Member& member = model.members[i];
    member.weights = pack_layers(file, layers_of_member(i, member.layout), member.layout.topology, "");
    for_each_table(i, member.layout, [&](const std::string& name, const std::vector<Index>& shape, Index /*offset*/) {
      std::ranges::copy(values_in(file, name, shape), std::back_inserter(member.weights));
    });
  }
  model.topology = model.members[0].layout.topology;
  if (!model.unfinished) return;
  const Blueprint& plan = model.unfinished->plan;
  const Schema schema(model.encoding);
  Index size = 0;
  for (const Setting& setting : plan.settings) size += plan.folds * MemberState::size(Layout(schema, setting.shape));
  model.unfinished->states = values_in(file, states_name, {size});
}

void read_network(const io::ArrayFile& file, bool is_described, Model& model) {
  const Words names = layer_names(file);
  const Topology& topology = model.topology = topology_of(file, names);
  model.settings.hidden.assign(topology.widths.begin() + 1, topology.widths.end() - 1);
  if (!is_described) {
    require(topology.outputs() > 1, "its last layer has one output, and a classifier has one for each class");
    require(file.arrays().size() == 2 * names.size(), "it holds more than the weights and biases of linear layers");
    model.encoding = Encoding::plain(topology.widths[0], topology.outputs());
  }
  require(model.encoding.inputs() == topology.widths[0] && model.encoding.outputs() == topology.outputs(),
          "its features and classes do not fit its layers");
  model.state.weights = pack_layers(file, names, topology, "");
  if (model.settings.optimizer != Optimizer::sgd)
    model.state.first = pack_layers(file, names, topology, ".first_moment");
  if (model.settings.optimizer == Optimizer::adam)
    model.state.second = pack_layers(file, names, topology, ".second_moment");
}

Model model_in(const io::ArrayFile& file) {
  const auto description = file.metadata().find(description_key);
  const bool is_described = description != file.metadata().end();
  Model model = is_described ? read_description(description->second) : Model();
  if (model.is_ensemble()) {
    read_members(file, model);
  } else {
    read_network(file, is_described, model);
  }
  model.settings.recipe = model.is_ensemble() ? Recipe::automatic : Recipe::original;
  model.settings.check();
  return model;
}

/// The arrays borrow the topology and the values.
void add_layers(const Words& names, const Topology& topology, const std::vector<float>& values, const char* suffix,
                std::vector<io::ArrayToWrite>& arrays) {
  for (int layer = 0; layer < topology.layers() && !values.empty(); ++layer) {
    const Index units = topology.widths[layer + 1];
    arrays.push_back({names[layer] + "weight" + suffix, false, {units, topology.widths[layer]}, [&, layer](void* to) {
                        unpack_layer(topology, values, layer, static_cast<float*>(to), nullptr);
                      }});
    arrays.push_back({names[layer] + "bias" + suffix, false, {units}, [&, layer](void* to) {
                        unpack_layer(topology, values, layer, nullptr, static_cast<float*>(to));
                      }});
  }
}

io::ArrayToWrite array_of(std::string name, const std::vector<Index>& shape, const float* values) {
  return {std::move(name), false, shape, [values, count = io::count_elements(shape)](void* to) {
            std::copy_n(values, count, static_cast<float*>(to));
          }};
}

}  // namespace

Model read_model(const std::string& path) {
  io::Input input = io::read_input(path);
  if (!io::is_safetensors(input))
    fail(Status::bad_file, "{}: this is no model, which would be a safetensors file", input.name);
  const io::ArrayFile file(std::move(input));
  try {
    return model_in(file);
  } catch (const nlohmann::json::exception& error) {
    fail(Status::bad_file, "{}: the model's description is damaged: {}", file.name(), error.what());
  } catch (const Error& error) {
    if (error.status() != Status::bad_argument) throw;
    fail(Status::bad_file, "{}: the model cannot be used: {}", file.name(), error.what());
  }
}

void write_model(const std::string& path, const Model& model) {
  std::vector<io::ArrayToWrite> arrays;
  const Words names = numbered_layers("", model.topology);
  add_layers(names, model.topology, model.state.weights, "", arrays);
  add_layers(names, model.topology, model.state.first, ".first_moment", arrays);
  add_layers(names, model.topology, model.state.second, ".second_moment", arrays);
  for (std::size_t i = 0; i < model.members.size(); ++i) {
    const Member& member = model.members[i];
    add_layers(layers_of_member(i, member.layout), member.layout.topology, member.weights, "", arrays);
    for_each_table(i, member.layout, [&](const std::string& name, const std::vector<Index>& shape, Index offset) {
      arrays.push_back(array_of(name, shape, member.weights.data() + offset));
    });
  }
  if (const auto& run = model.unfinished)
    arrays.push_back(array_of(states_name, {std::ssize(run->states)}, run->states.data()));
  io::write_safetensors(path, std::move(arrays), {{"format", "pt"}, {description_key, describe(model)}});
}

void unpack_layer(const Topology& topology, const std::vector<float>& values, int layer, float* weights, float* bias) {
  const Index inputs = topology.widths[layer];
  const float* row = values.data() + topology.offset(layer);
  for (Index unit = 0; unit < topology.widths[layer + 1]; ++unit, row += padded(inputs)) {
    if (weights != nullptr) std::copy_n(row, inputs, weights + (unit * inputs));
    if (bias != nullptr) bias[unit] = row[inputs];
  }
}

}  // namespace libgpu::mlp
