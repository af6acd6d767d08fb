// How a command describes itself. Only program.cpp includes the parser, which is slow to compile.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <variant>
#include <vector>

namespace gpucli {

class Session;

/// Which numbers an option takes.
enum class Range : std::uint8_t { any, positive, not_negative };

struct Option {
  /// "--name" or "-n,--name" for an option, "NAME" for a required positional argument.
  std::string name;
  std::variant<bool*, std::string*, std::int64_t*, double*, std::optional<double>*, std::vector<std::string>*,
               std::vector<std::int64_t>*>
      target;
  std::string help;
  std::variant<Range, std::vector<std::string>> allowed = Range::any;  ///< A range of numbers, or a list of words.
};

/// An option whose words stand in the order of an enumeration's values.
struct Choice {
  std::vector<std::string> words;
  std::string chosen = {};

  /// Leaves `value` alone if none was chosen.
  void apply_to(std::int32_t& value) const {
    if (!chosen.empty()) value = static_cast<std::int32_t>(std::ranges::find(words, chosen) - words.begin());
  }
};

struct Command {
  std::string group;  ///< Such as "ising"; empty for a command at the top.
  std::string name;
  std::string help;
  std::string example;
  std::vector<Option> options;
  /// Owns what the options point to.
  std::function<void(Session&)> run;
};

/// From a struct that holds the flags, lists them in options() and runs as operator()(Session&).
template <class Flags>
Command make_command(const char* group, const char* name, const char* help, const char* example) {
  const auto flags = std::make_shared<Flags>();
  return {.group = group,
          .name = name,
          .help = help,
          .example = example,
          .options = flags->options(),
          .run = [flags](Session& session) { (*flags)(session); }};
}

/// The arguments make no sense together. Exit status 2.
struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

Command info_command();
Command demo_command();
std::vector<Command> ising_commands();
Command gemm_multiply_command();
Command gemm_bench_command();
Command tensor_apply_command();
Command tensor_show_command();
Command mlp_train_command();
Command mlp_eval_command();
Command mlp_predict_command();
std::vector<Command> cipher_commands();
Command cipher_match_command();

}  // namespace gpucli
