// An optimizer's state as safetensors. docs/formats.md describes it.
#include <algorithm>

#include "libgpu/core/fail.hpp"
#include "libgpu/io/numbers.hpp"
#include "libgpu/tensor/files.hpp"
#include "libgpu/tensor/ops/ops.hpp"
#include "libgpu/tensor/optimizer.hpp"

namespace libgpu::tensor {
namespace {

constexpr auto version_key = "libgpu_optimizer";
constexpr auto format_version = "1";

std::string describe_rule(const UpdateRule& rule, std::size_t parameters) {
  return fmt::format("{} of {} parameters", rule.adam ? "Adam" : (rule.momentum > 0 ? "SGD with momentum" : "SGD"),
                     parameters);
}

}  // namespace

std::map<std::string, Tensor> Optimizer::state() const {
  std::map<std::string, Tensor> arrays;
  for (std::size_t i = 0; i < entries_.size(); ++i) {
    const Entry& entry = entries_[i];
    if (entry.first) arrays[fmt::format("{}.first", i)] = entry.first;
    if (entry.second) arrays[fmt::format("{}.second", i)] = entry.second;
    // The corrections that follow the count are computed from it in each step.
    if (entry.count) arrays[fmt::format("{}.steps", i)] = entry.count.alias(Layout::contiguous({}));
  }
  return arrays;
}

void Optimizer::save(const std::string& path) const {
  learning_rate_.engine().check_not_recording("saving an optimizer");
  std::vector<std::string> names;
  std::vector<Tensor> tensors;
  for (const auto& [name, array] : state()) {
    names.push_back(name);
    tensors.push_back(array);
  }
  tensor::save(names, tensors, path,
               {{version_key, format_version},
                {"rule", describe_rule(rule_, entries_.size())},
                {"learning_rate", fmt::format("{}", rate_)}});
}

void Optimizer::restore(const std::string& path) {
  Engine& engine = learning_rate_.engine();
  engine.check_not_recording("restoring an optimizer");
  const io::ArrayFile file{io::InputFile(path)};
  io::Metadata metadata = file.metadata();
  const auto expect = [&](bool holds, const std::string& problem) {
    if (!holds) fail(Status::bad_file, "{}: {}", file.name(), problem);
  };
  expect(metadata.contains(version_key), "this is not the state of an optimizer");
  expect(
      metadata[version_key] == format_version,
      fmt::format("its format is version {}, and this libgpu reads version {}", metadata[version_key], format_version));
  const std::string rule = describe_rule(rule_, entries_.size());
  expect(metadata["rule"] == rule,
         fmt::format("it is the state of {}, and this optimizer is {}", metadata["rule"], rule));
  const std::optional<double> rate = io::parse_number(metadata["learning_rate"]);
  expect(rate && *rate >= 0 && *rate <= 3.4e38, "it has no valid learning rate");

  std::vector<std::pair<Tensor, Tensor>> copies;
  for (const auto& [name, own] : state()) {
    const Tensor stored = load(engine, file, name, own.type());
    expect(stored.shape() == own.shape(), fmt::format("{} has the shape {}, and this optimizer's has the shape {}",
                                                      name, stored.shape().text(), own.shape().text()));
    expect(!is_integer(own.type()) || stored.is_within(0, INT64_MAX / 2), name + " is no count of steps");
    copies.emplace_back(own, stored);
  }
  for (const auto& [own, stored] : copies) store(own, stored);
  set_learning_rate(rate.value_or(0));
}

}  // namespace libgpu::tensor
