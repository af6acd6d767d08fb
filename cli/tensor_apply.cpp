// gpucli tensor apply
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <deque>

#include "outputs.hpp"
#include "tensor_operations.g.hpp"

namespace gpucli {
namespace {

Tensor transposed(const Request& r) {
  if (!r.axes.empty() && r.axes.size() != 2) throw UsageError("transpose takes two axes, as in --axis 0,1");
  return r.axes.empty() ? r[0].transpose() : r[0].transpose(r.axes[0], r.axes[1]);
}

Tensor with_selection_set(const Request& r) {
  // A fraction makes the result float32. Multiplying converts it, and refuses to round an integer.
  Tensor copy = r.integer() ? r[0].clone() : r[0] * 1.0F;
  copy.select_set(r.axis(-1), r[1], r.scalar());
  return copy;
}

Tensor with_selection_assigned(const Request& r) {
  Tensor copy = r[2].is_int64() ? r[0].clone() : r[0] * 1.0F;
  copy.select_assign(r.axis(-1), r[1], r[2]);
  return copy;
}

Tensor chosen(const Request& r) { return where(r[0].to(gpu::Type::boolean), r[1], r[2]); }

/// Drops fractions in float64, since float32 would first round the whole part.
Tensor truncated(Session& session, const TensorSource& source) {
  const gpu_tensor_file_array array = source.array();
  std::vector<std::int64_t> integers;
  for (const double value : source.doubles()) {
    if (!(std::abs(value) < 0x1p63))
      throw std::runtime_error(fmt::format("{}: int64 cannot hold {}", source.path, value));
    integers.push_back(static_cast<std::int64_t>(value));
  }
  return {session.context(), gpu::Shape(array.shape, array.shape + array.rank), integers};
}

/// Those of the table of operations, and those whose operands need more than a row can say.
Operations all_operations() {
  Operations all = generated_operations();
  all.insert({{"transpose", {1, 1, transposed, "--axis"}},
              {"select_set", {2, 2, with_selection_set, "--axis --value", 1}},
              {"select_assign", {3, 3, with_selection_assigned, "--axis", 1}},
              {"where", {3, 3, chosen}}});
  return all;
}

struct Apply {
  Operations operations = all_operations();
  std::string name;
  std::vector<std::string> paths;
  std::string out;
  Request request;
  HeaderFlag header;

  std::vector<Option> options() {
    std::vector<std::string> names(operations.size());
    std::ranges::transform(operations, names.begin(), [](const auto& entry) { return entry.first; });
    std::vector<Option> all{
        {"OP", &name, "The C function's name, less gpu_tensor_", names},
        {"FILE", &paths, "The operands: .npy, safetensors, IDX or tables; FILE:NAME picks one array of several"},
        {"--axis", &request.axes,
         "Such as 1 or 0,2 (default: all for reductions; 0 to slice, split, take, repeat and join; else the last)"},
        {"--value", &request.value,
         "The scalar operand; a binary elementwise operation takes it in place of a second file"},
        {"--shape", &request.shape, "Of reshape and expand, such as 2,-1"},
        {"--type", &request.type,
         "Of convert (default: float32), or to read the operands as; float32 may round integers", type_words}};
    request.add_options(all);
    all.push_back(header.option());
    all.push_back({"--out", &out, "Write the result: .npy, .safetensors, .csv, .tsv or text"});
    return all;
  }

  void check_usage(const Operation& operation) {
    if (paths.size() < operation.least_files || paths.size() > operation.most_files) {
      const bool varies = operation.most_files > operation.least_files;
      throw UsageError(fmt::format("{} takes {}{} file{}, not {}", name, operation.least_files,
                                   varies ? fmt::format(" or {}", operation.most_files) : "",
                                   operation.most_files > 1 ? "s" : "", paths.size()));
    }
    const std::string accepted = fmt::format("--out --type --header {} ", operation.flags);
    for (const Option& option : options()) {
      if (option.name.starts_with("--") && request.has(option.name) &&
          accepted.find(option.name + " ") == std::string::npos) {
        throw UsageError(fmt::format("{} takes no {}", name, option.name));
      }
    }
  }

  Tensor load(Session& session, const TensorSource& source, bool indices) const {
    if (source.name) check_outputs({{out}}, {source.path});  // Its other arrays would be lost.
    // Labels with the shape of the logits are probabilities.
    const gpu_tensor_file_array array = source.array();
    if (indices && name == "cross_entropy" &&
        gpu::Shape(array.shape, array.shape + array.rank) == request.tensors[0].shape())
      indices = false;
    if (indices) return source.load(session, gpu::Type::int64);
    if (name != "convert") return source.load(session, source.type_for(request.type));
    if (request.type != "int64") return source.load(session, gpu::Type::float32);
    return source.array().of_integers != 0 ? source.load(session, gpu::Type::int64) : truncated(session, source);
  }

  /// A vector in text is a column, along whose last axis every softmax is 1.
  void check_axis_of_softmax() const {
    const Tensor& first = request.tensors[0];
    if (name.ends_with("softmax") && request.axes.empty() && first.info().size > 1 && first.shape().back() == 1)
      throw UsageError("the last axis has length 1, so --axis must be given; --axis 0 runs down a column");
  }

  /// A table has two axes, so in text a vector is a column.
  void warn_of_columns(Session& session, const Tensor& result) const {
    const gpu::Shape shape = result.shape();
    if (result.info().size < 2) return;
    const std::string format = extension_of(out);
    if (shape.size() == 1 && !out.empty() && format != ".npy" && format != ".safetensors") {
      session.warn(fmt::format("{} will read back as a column, [{}, 1]; .npy keeps a vector", out, shape[0]));
    }
  }

  void operator()(Session& session) {
    if (!request.value.empty() && operations.contains(name + "_scalar")) name += "_scalar";
    const Operation& operation = operations.at(name);
    request.given = session.flags().given;
    request.seed = session.flags().seed;
    check_usage(operation);
    check_outputs({array_output(out)});
    std::deque<TensorSource> sources;
    std::vector<gpu_tensor_file_array> arrays;
    arrays.reserve(paths.size());
    for (const std::string& path : paths) arrays.push_back(sources.emplace_back(session, path, header).array());
    session.expect_tensors(arrays);
    for (; !sources.empty(); sources.pop_front())
      request.tensors.push_back(load(session, sources.front(), operation.indices == request.tensors.size()));
    check_axis_of_softmax();

    Tensor result;
    session.timed([&] {
      result = operation.run(request);
      session.context().synchronize();
    });
    if (!out.empty()) result.write(out);
    warn_of_columns(session, result);
    report_tensor(session, result);
    if (!out.empty()) return session.detail("written", out);
    if (!show_tensor(session, result)) session.warn("the result is too large to print; --out writes it");
  }
};

}  // namespace

Command tensor_apply_command() {
  return make_command<Apply>("tensor", "apply", "Run one operation on files",
                             "gpucli tensor apply softmax logits.npy --axis 1 --out p.npy");
}

}  // namespace gpucli
