// The operands and flags that `gpucli tensor apply` hands to an operation.
#pragma once

#include <charconv>
#include <cmath>
#include <limits>
#include <map>

#include "tensor.hpp"
#include "tensor_flags.g.hpp"
#include "words.g.hpp"

namespace gpucli {

struct Request : OperationFlags {
  std::vector<Tensor> tensors;
  std::vector<std::string> given;  ///< The flags that were on the command line.
  gpu::Axes axes;
  gpu::Shape shape;
  std::string value;  ///< As text, since a double would round a large integer.
  std::string type;
  std::uint64_t seed = 0;

  /// An optional operand that was left out is an empty Tensor.
  Tensor operator[](std::size_t i) const { return i < tensors.size() ? tensors[i] : Tensor(); }

  [[nodiscard]] bool has(const std::string& name) const { return std::ranges::count(given, name) > 0; }

  /// The flag's value, or else the operation's default, without which the flag is required.
  template <class T>
  [[nodiscard]] T flag(const char* name, T parsed, std::type_identity_t<std::optional<T>> fallback) const {
    if (has(name)) return parsed;
    if (!fallback) throw UsageError(fmt::format("this operation needs {}", name));
    return *fallback;
  }
  [[nodiscard]] gpu::Pair pair(const char* name, const gpu::Shape& parsed, std::optional<gpu::Pair> fallback) const {
    if (parsed.size() > 2) throw UsageError(fmt::format("{} takes one number, or two for y and x", name));
    return flag(name, parsed.empty() ? gpu::Pair{} : gpu::Pair{parsed.front(), parsed.back()}, fallback);
  }
  [[nodiscard]] gpu::Index axis(std::optional<gpu::Index> fallback) const {
    if (axes.size() > 1) throw UsageError("this operation takes one --axis");
    return flag("--axis", axes.empty() ? 0 : axes[0], fallback);
  }
  [[nodiscard]] const gpu::Shape& needed_shape() const {
    if (shape.empty()) throw UsageError("this operation needs --shape");
    return shape;
  }
  [[nodiscard]] gpu::Type element_type() const { return type == "int64" ? gpu::Type::int64 : gpu::Type::float32; }
  /// The first member, if the flag was not given.
  template <class Enum>
  [[nodiscard]] Enum choice(const std::string& word) const {
    const Words words = words_of(Enum{});
    return word.empty() ? Enum{} : static_cast<Enum>(std::ranges::find(words, word) - words.begin());
  }

  [[nodiscard]] Tensor mask(std::size_t i) const {
    const Tensor given_mask = (*this)[i];
    return given_mask && given_mask.is_int64() ? given_mask.to(gpu::Type::boolean) : given_mask;
  }
  /// The second file. A table has two axes, so there the labels of a matrix are one column or one row.
  [[nodiscard]] Tensor labels() const {
    const gpu::Shape stored = tensors[1].shape();
    const bool in_a_line = tensors[0].info().rank == 2 && stored.size() == 2 && std::ranges::count(stored, 1) > 0;
    if (stored == tensors[0].shape() && (!in_a_line || stored[1] > 1)) return tensors[1] * 1.0F;
    return in_a_line ? tensors[1].reshape({-1}) : tensors[1];
  }

  /// --value, which here may be infinite.
  [[nodiscard]] double number(std::optional<double> fallback) const {
    char* end = nullptr;
    const double parsed = std::strtod(value.c_str(), &end);
    if (*end != '\0') throw UsageError("--value must be a number");
    return flag("--value", parsed, fallback);
  }

  [[nodiscard]] float scalar() const {
    const double parsed = number({});
    if (!(std::abs(parsed) <= std::numeric_limits<float>::max()))
      throw UsageError("--value must be a number within the range of float32");
    return static_cast<float>(parsed);
  }
  /// --value as a tensor if both it and the first operand are integers, and otherwise an empty Tensor.
  [[nodiscard]] Tensor integer() const {
    std::int64_t whole = 0;
    const char* end = value.data() + value.size();
    const auto [after, error] = std::from_chars(value.data() + (value.starts_with('+') ? 1 : 0), end, whole);
    return error == std::errc() && after == end && tensors[0].is_int64() ? tensors[0].scalar_like(whole) : Tensor();
  }
  /// Calls `use` with --value: as an exact integer where that is possible, and otherwise as a float.
  template <class Use>
  [[nodiscard]] Tensor with_value(const Use& use) const {
    const Tensor exact = integer();
    return exact ? use(exact) : use(scalar());
  }
};

struct Operation {
  std::size_t least_files;
  std::size_t most_files;
  Tensor (*run)(const Request&);
  std::string_view flags = {};              ///< The flags that it accepts, with spaces between them.
  std::optional<std::size_t> indices = {};  ///< Which of its files holds indices, and so is read as int64.
};

using Operations = std::map<std::string, Operation>;

}  // namespace gpucli
