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

using Words = std::vector<std::string>;

/// Any other condition on a number, with the words that complete "it must be".
struct Bounds {
  bool (*holds)(double) = nullptr;
  const char* words = "";
};

/// Receives an option's value, if the option is given.
template <class T>
using Setter = std::function<void(const T&)>;

struct Option {
  /// "--name" or "-n,--name" for an option, "NAME" for a required positional argument.
  std::string name;
  std::variant<bool*, std::string*, std::int64_t*, double*, std::optional<double>*, Words*, std::vector<std::int64_t>*,
               std::function<void()>, Setter<std::string>, Setter<std::int64_t>, Setter<std::uint64_t>, Setter<double>>
      target;
  std::string help;
  std::variant<Range, Bounds, Words> allowed = Range::any;
};

/// The words that an option accepts, and the one that was given, if any.
struct Choice {
  std::vector<std::string> words;
  std::string chosen = {};
};

struct Command {
  std::string group;  ///< Such as "ising"; empty for a command at the top.
  std::string name;
  std::string help;
  std::string example;
  std::vector<Option> options;
  /// This function owns the variables that the options point to.
  std::function<void(Session&)> run;
};

/// Makes a command from a struct that holds its flags, lists them in options() and runs as operator()(Session&).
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

/// The arguments are invalid or contradict each other. The program then exits with status 2.
struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

Command info_command();
Command demo_command();
Command ising_solve_command();
Command ising_eval_command();
Command ising_generate_command();
Command optimize_solve_command();
Command optimize_eval_command();
Command optimize_convert_command();
Command gemm_multiply_command();
Command gemm_bench_command();
Command tensor_apply_command();
Command tensor_show_command();
Command mlp_train_command();
Command mlp_eval_command();
Command mlp_predict_command();
Command cipher_solve_command();
Command cipher_analyze_command();
Command cipher_model_command();
Command cipher_translate_command();
Command cipher_match_command();

}  // namespace gpucli
