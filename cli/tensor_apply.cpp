// gpucli tensor apply
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>
#include <map>

#include "outputs.hpp"
#include "tensor.hpp"

namespace gpucli {
namespace {

using Integers = std::vector<std::int64_t>;

/// The operands and flags of one operation.
struct Request {
  std::vector<Tensor> tensors;
  Integers axes;
  Integers shape;
  Integers window;
  Integers stride;
  Integers padding;
  std::string value;  ///< As text, since a double would round a large integer.
  std::string type;
  std::int64_t count = 2;
  std::int64_t start = 0;
  std::int64_t stop = std::numeric_limits<std::int64_t>::max();
  std::int64_t step = 1;
  bool keep_axes = false;

  gpu_tensor* operator[](std::size_t i) const { return i < tensors.size() ? tensors[i].get() : nullptr; }

  [[nodiscard]] std::int64_t axis(std::int64_t usual) const {
    if (axes.size() > 1) throw UsageError("this operation takes one --axis");
    return axes.empty() ? usual : axes[0];
  }
  [[nodiscard]] float scalar() const {
    if (value.empty()) throw UsageError("this operation needs --value");
    char* end = nullptr;
    const double number = std::strtod(value.c_str(), &end);
    if (*end != '\0' || !(std::abs(number) <= std::numeric_limits<float>::max()))
      throw UsageError("--value must be a number within the range of float32");
    return static_cast<float>(number);
  }
  /// The value as a tensor, if both it and the first operand are integers.
  [[nodiscard]] Tensor integer() const {
    std::int64_t number = 0;
    const char* end = value.data() + value.size();
    const auto [after, error] = std::from_chars(value.data() + (value.starts_with('+') ? 1 : 0), end, number);
    if (error != std::errc() || after != end || info_of(tensors[0]).type != GPU_TENSOR_TYPE_INT64) return nullptr;
    return create<gpu_tensor>(gpu_tensor_scalar_like, tensors[0].get(), number);
  }
  [[nodiscard]] const Integers& needed_shape() const {
    if (shape.empty()) throw UsageError("this operation needs --shape");
    return shape;
  }
};

using Sides = std::pair<std::int64_t, std::int64_t>;

Sides sides_of(const char* flag, const Integers& given, Sides usual) {
  if (given.size() > 2) throw UsageError(fmt::format("{} takes one number, or two for y and x", flag));
  return given.empty() ? usual : Sides{given.front(), given.back()};
}

template <class... Args>
Tensor call(Args... args) {
  return create<gpu_tensor>(args...);
}

struct Operation {
  std::size_t least_files;
  std::size_t most_files;
  std::function<Tensor(const Request&)> run;
  std::string flags = {};      ///< Those of its own.
  bool takes_indices = false;  ///< As its second file.
};

Tensor transposed(const Request& r) {
  if (!r.axes.empty() && r.axes.size() != 2) throw UsageError("transpose takes two axes, as in --axis 0,1");
  return call(gpu_tensor_transpose, r[0], r.axes.empty() ? -2 : r.axes[0], r.axes.empty() ? -1 : r.axes[1]);
}

Tensor concatenated(const Request& r) {
  std::vector<const gpu_tensor*> all(r.tensors.size());
  std::ranges::transform(r.tensors, all.begin(), &Tensor::get);
  return call(gpu_tensor_concatenate, std::ssize(all), all.data(), r.axis(0));
}

Tensor with_selection_set(const Request& r) {
  // A fraction makes the result float32. Multiplying converts it, and refuses to round an integer.
  Tensor copy = r.integer() ? call(gpu_tensor_clone, r[0]) : call(gpu_tensor_mul_scalar, r[0], 1.0F);
  check(gpu_tensor_select_set(copy.get(), r.axis(-1), r[1], r.scalar()));
  return copy;
}

/// A table has two axes, so there the labels of a matrix are one column or one row.
Tensor loss_of(const Request& r) {
  const Integers labels = shape_of(r.tensors[1]);
  const bool in_a_line = info_of(r.tensors[0]).rank == 2 && labels.size() == 2 && std::ranges::count(labels, 1) > 0;
  const std::int64_t all = -1;
  return call(gpu_tensor_cross_entropy, r[0], in_a_line ? call(gpu_tensor_reshape, r[1], 1, &all).get() : r[1]);
}

/// Drops fractions in float64, since float32 would first round the whole part.
Tensor truncated(Session& session, const TensorSource& source) {
  const gpu_tensor_file_array array = source.array();
  Integers integers;
  for (const double value : source.doubles()) {
    if (!(std::abs(value) < 0x1p63))
      throw std::runtime_error(fmt::format("{}: int64 cannot hold {}", source.path, value));
    integers.push_back(static_cast<std::int64_t>(value));
  }
  return call(gpu_tensor_create, session.context(), GPU_TENSOR_TYPE_INT64, array.rank, array.shape, integers.data());
}

Tensor convolved(const Request& r) {
  const auto [stride_y, stride_x] = sides_of("--stride", r.stride, {1, 1});
  const auto [padding_y, padding_x] = sides_of("--padding", r.padding, {0, 0});
  return call(gpu_tensor_conv2d, r[0], r[1], r[2], stride_y, stride_x, padding_y, padding_x);
}

Tensor pooled(const Request& r) {
  const Sides window = sides_of("--window", r.window, {2, 2});
  const auto [stride_y, stride_x] = sides_of("--stride", r.stride, window);
  const auto [padding_y, padding_x] = sides_of("--padding", r.padding, {0, 0});
  return call(gpu_tensor_max_pool2d, r[0], window.first, window.second, stride_y, stride_x, padding_y, padding_x);
}

std::map<std::string, Operation> all_operations() {
  using R = const Request&;
  const auto unary = [](auto f) { return Operation{1, 1, [f](R r) { return call(f, r[0]); }}; };
  const auto binary = [](auto f) { return Operation{2, 2, [f](R r) { return call(f, r[0], r[1]); }}; };
  const auto scalar_last = [](auto f, auto exact) {
    const auto run = [=](R r) {
      const Tensor integer = r.integer();
      return integer ? call(exact, r[0], integer.get()) : call(f, r[0], r.scalar());
    };
    return Operation{1, 1, run, "--value"};
  };
  const auto scalar_first = [](auto f, auto exact) {
    const auto run = [=](R r) {
      const Tensor integer = r.integer();
      return integer ? call(exact, integer.get(), r[0]) : call(f, r.scalar(), r[0]);
    };
    return Operation{1, 1, run, "--value"};
  };
  const auto along = [](auto f) { return Operation{1, 1, [f](R r) { return call(f, r[0], r.axis(-1)); }, "--axis"}; };
  const auto shaping = [](auto f) {
    return Operation{1, 1, [f](R r) { return call(f, r[0], std::ssize(r.needed_shape()), r.shape.data()); }, "--shape"};
  };
  const auto reducing = [](auto f) {
    return Operation{1, 1, [f](R r) { return call(f, r[0], std::ssize(r.axes), r.axes.data(), r.keep_axes ? 1 : 0); },
                     "--axis --keep-axes"};
  };
  const auto converted = [](R r) {
    return call(gpu_tensor_convert, r[0], r.type == "int64" ? GPU_TENSOR_TYPE_INT64 : GPU_TENSOR_TYPE_FLOAT32);
  };
  return {{"add", binary(gpu_tensor_add)},
          {"sub", binary(gpu_tensor_sub)},
          {"mul", binary(gpu_tensor_mul)},
          {"div", binary(gpu_tensor_div)},
          {"pow", binary(gpu_tensor_pow)},
          {"matmul", binary(gpu_tensor_matmul)},
          {"relu_backward", binary(gpu_tensor_relu_backward)},
          {"add_scalar", scalar_last(gpu_tensor_add_scalar, gpu_tensor_add)},
          {"sub_scalar", scalar_last(gpu_tensor_sub_scalar, gpu_tensor_sub)},
          {"mul_scalar", scalar_last(gpu_tensor_mul_scalar, gpu_tensor_mul)},
          {"div_scalar", scalar_last(gpu_tensor_div_scalar, gpu_tensor_div)},
          {"pow_scalar", scalar_last(gpu_tensor_pow_scalar, gpu_tensor_pow)},
          {"scalar_sub", scalar_first(gpu_tensor_scalar_sub, gpu_tensor_sub)},
          {"scalar_div", scalar_first(gpu_tensor_scalar_div, gpu_tensor_div)},
          {"sqrt", unary(gpu_tensor_sqrt)},
          {"exp", unary(gpu_tensor_exp)},
          {"log", unary(gpu_tensor_log)},
          {"neg", unary(gpu_tensor_neg)},
          {"abs", unary(gpu_tensor_abs)},
          {"tanh", unary(gpu_tensor_tanh)},
          {"sigmoid", unary(gpu_tensor_sigmoid)},
          {"relu", unary(gpu_tensor_relu)},
          {"clone", unary(gpu_tensor_clone)},
          {"contiguous", unary(gpu_tensor_contiguous)},
          {"convert", {1, 1, converted}},
          {"sum", reducing(gpu_tensor_sum)},
          {"mean", reducing(gpu_tensor_mean)},
          {"max", reducing(gpu_tensor_max)},
          {"argmax", reducing(gpu_tensor_argmax)},
          {"softmax", along(gpu_tensor_softmax)},
          {"log_softmax", along(gpu_tensor_log_softmax)},
          {"reshape", shaping(gpu_tensor_reshape)},
          {"expand", shaping(gpu_tensor_expand)},
          {"permute",
           {1, 1, [](R r) { return call(gpu_tensor_permute, r[0], std::ssize(r.axes), r.axes.data()); }, "--axis"}},
          {"transpose", {1, 1, transposed, "--axis"}},
          {"slice",
           {1, 1, [](R r) { return call(gpu_tensor_slice, r[0], r.axis(0), r.start, r.stop, r.step); },
            "--axis --start --stop --step"}},
          {"repeat", {1, 1, [](R r) { return call(gpu_tensor_repeat, r[0], r.axis(0), r.count); }, "--axis --count"}},
          {"concatenate", {1, SIZE_MAX, concatenated, "--axis"}},
          {"select", {2, 2, [](R r) { return call(gpu_tensor_select, r[0], r.axis(-1), r[1]); }, "--axis", true}},
          {"select_set", {2, 2, with_selection_set, "--axis --value", true}},
          {"cross_entropy", {2, 2, loss_of, "", true}},
          {"conv2d", {2, 3, convolved, "--stride --padding"}},
          {"max_pool2d", {1, 1, pooled, "--window --stride --padding"}}};
}

struct Apply {
  std::map<std::string, Operation> operations = all_operations();
  std::string name;
  std::vector<std::string> paths;
  std::string out;
  Request request;
  HeaderFlag header;

  std::vector<Option> options() {
    std::vector<std::string> names(operations.size());
    std::ranges::transform(operations, names.begin(), [](const auto& entry) { return entry.first; });
    return {
        {"OP", &name, "The C function's name, less gpu_tensor_", names},
        {"FILE", &paths, "The operands: .npy, safetensors, IDX or tables; FILE:NAME picks one array of several"},
        {"--axis", &request.axes,
         "Such as 1 or 0,2 (default: all for reductions; 0 for slice, repeat and concatenate; else the last)"},
        {"--keep-axes", &request.keep_axes, "Reduced axes stay, with length 1"},
        {"--value", &request.value, "The scalar operand; add, sub, mul, div and pow take it in place of a second file"},
        {"--shape", &request.shape, "Of reshape and expand, such as 2,-1"},
        {"--type", &request.type,
         "Of convert (default: float32), or to read the operands as; float32 may round integers", type_words},
        {"--count", &request.count, "Of repeat (default: 2)", Range::not_negative},
        {"--start", &request.start, "Of slice, as in Python"},
        {"--stop", &request.stop, "Of slice"},
        {"--step", &request.step, "Of slice", Range::positive},
        {"--window", &request.window, "Of max_pool2d: N or Y,X (default: 2)", Range::positive},
        {"--stride", &request.stride, "Of conv2d (default: 1) and max_pool2d (default: the window)", Range::positive},
        {"--padding", &request.padding, "Of conv2d and max_pool2d (default: 0)", Range::not_negative},
        header.option(),
        {"--out", &out, "Write the result: .npy, .safetensors, .csv, .tsv or text"}};
  }

  void check_usage(const Operation& operation, const CommonFlags& flags) {
    if (paths.size() < operation.least_files || paths.size() > operation.most_files) {
      throw UsageError(fmt::format("{} takes {}{} file{}, not {}", name, operation.least_files,
                                   operation.most_files > operation.least_files ? " or 3" : "",
                                   operation.most_files > 1 ? "s" : "", paths.size()));
    }
    for (const Option& option : options()) {
      if (option.name != "--out" && option.name != "--type" && option.name != "--header" &&
          std::ranges::count(flags.given, option.name) > 0 && operation.flags.find(option.name) == std::string::npos) {
        throw UsageError(fmt::format("{} takes no {}", name, option.name));
      }
    }
  }

  Tensor load(Session& session, const std::string& path, bool indices) const {
    const TensorSource source(session, path, header);
    if (source.name) check_outputs({{out}}, {source.path});  // Its other arrays would be lost.
    if (indices) return source.load(session, GPU_TENSOR_TYPE_INT64);
    if (name != "convert") return source.load(session, source.type_for(request.type));
    if (request.type != "int64") return source.load(session, GPU_TENSOR_TYPE_FLOAT32);
    return source.array().of_integers != 0 ? source.load(session, GPU_TENSOR_TYPE_INT64) : truncated(session, source);
  }

  /// A vector in text is a column, along whose last axis every softmax is 1.
  void check_axis_of_softmax() const {
    const Tensor& first = request.tensors[0];
    if (name.ends_with("softmax") && request.axes.empty() && info_of(first).size > 1 && shape_of(first).back() == 1)
      throw UsageError("the last axis has length 1, so --axis must be given; --axis 0 runs down a column");
  }

  /// A table has two axes, so in text a vector is a column.
  void warn_of_columns(Session& session, const Tensor& result) const {
    const Integers shape = shape_of(result);
    if (info_of(result).size < 2) return;
    const std::string format = extension_of(out);
    if (shape.size() == 1 && !out.empty() && format != ".npy" && format != ".safetensors") {
      session.warn(fmt::format("{} will read back as a column, [{}, 1]; .npy keeps a vector", out, shape[0]));
    }
  }

  void operator()(Session& session) {
    if (!request.value.empty() && operations.contains(name + "_scalar")) name += "_scalar";
    const Operation& operation = operations.at(name);
    check_usage(operation, session.flags());
    check_outputs({array_output(out)});
    for (const std::string& path : paths)
      request.tensors.push_back(load(session, path, operation.takes_indices && request.tensors.size() == 1));
    check_axis_of_softmax();

    Tensor result;
    session.timed([&] {
      result = operation.run(request);
      check(gpu_context_synchronize(session.context()));
    });
    if (!out.empty()) check(gpu_tensor_write(result.get(), out.c_str()));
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
