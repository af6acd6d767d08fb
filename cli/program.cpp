// Turns the commands' descriptions into a parser, runs the chosen one and sets the exit status.
#include "program.hpp"

#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <charconv>
#include <cmath>
#include <csignal>
#include <cstdio>
#include <iostream>
#include <map>
#include <system_error>

#include "common_flags.hpp"
#include "monitor.hpp"
#include "options.g.hpp"

namespace gpucli {
namespace {

constexpr int exit_failed = 1;
constexpr int exit_usage = 2;

/// Refuses what the parser alone would wrap, clamp or read as octal, and NaN.
template <class Number>
CLI::Validator number_check(Range range, Bounds bounds = {}) {
  const auto complaint = [range, bounds](std::string& text) -> std::string {
    const std::size_t sign = text.starts_with('+') ? 1 : 0;
    Number value{};
    const auto [stop, error] = std::from_chars(text.data() + sign, text.data() + text.size(), value);
    if (error != std::errc() || stop != text.data() + text.size() || !std::isfinite(static_cast<double>(value))) {
      return "'" + text + (std::is_integral_v<Number> ? "' is not a whole number within range" : "' is not a number");
    }
    if (range == Range::positive && value <= 0) return text + " is not positive";
    if (range == Range::not_negative && std::signbit(static_cast<double>(value))) return text + " is negative";
    if (bounds.holds != nullptr && !bounds.holds(static_cast<double>(value)))
      return "it is " + text + ", and must be " + bounds.words;
    if constexpr (std::is_integral_v<Number>) text = std::to_string(value);
    return "";
  };
  return {complaint, ""};
}

std::string check_device(const std::string& device) {
  const bool numbered = device.starts_with("cuda:") && device.size() > 5 &&
                        device.find_first_not_of("0123456789", 5) == std::string::npos;
  const bool known = numbered || device == "auto" || device == "cpu" || device == "cuda";
  return known ? "" : "'" + device + "' is not auto, cpu, cuda or cuda:N";
}

/// Adds the checks of an option that takes a T.
template <class T>
void constrain(CLI::Option& added, const Option& option) {
  added.required(!option.name.starts_with('-'));
  if (option.name.starts_with('-')) added.allow_extra_args(false);
  const auto* bounds = std::get_if<Bounds>(&option.allowed);
  const auto* range = std::get_if<Range>(&option.allowed);
  const auto check = [&]<class Number>(Number) {
    return number_check<Number>(range == nullptr ? Range::any : *range, bounds == nullptr ? Bounds() : *bounds);
  };
  if (const auto* words = std::get_if<Words>(&option.allowed)) {
    added.transform(CLI::IsMember(*words, [](std::string word) {
      std::ranges::replace(word, '-', '_');
      return word;
    }));
  } else if constexpr (std::is_same_v<T, std::vector<std::int64_t>>) {
    added.delimiter(',')->transform(check(std::int64_t{}));
  } else if constexpr (std::is_integral_v<T>) {
    added.transform(check(T{}));
  } else if constexpr (std::is_convertible_v<double, T>) {
    added.check(check(double{}));
  }
}

void add_target(CLI::App& app, const Option& option, bool* target) { app.add_flag(option.name, *target, option.help); }

void add_target(CLI::App& app, const Option& option, const std::function<void()>& target) {
  app.add_flag_callback(option.name, target, option.help);
}

template <class T>
void add_target(CLI::App& app, const Option& option, T* target) {
  constrain<T>(*app.add_option(option.name, *target, option.help), option);
}

template <class T>
void add_target(CLI::App& app, const Option& option, const Setter<T>& target) {
  constrain<T>(*app.add_option_function<T>(option.name, target, option.help), option);
}

void add_option(CLI::App& app, const Option& option) {
  std::visit([&](const auto& target) { add_target(app, option, target); }, option.target);
}

void add_common_flags(CLI::App& app, CommonFlags& flags) {
  const std::string group = "Every command";
  for (const Option& option : flags_of(flags.context)) {
    add_option(app, option);
    app.get_option(option.name)->group(group);
  }
  app.get_option("--device")->check(check_device);
  app.add_option("--seed", flags.seed, "Seed of all random numbers (default: 0)")
      ->transform(number_check<std::uint64_t>(Range::any))
      ->group(group);
  app.add_flag("--json", flags.json, "Print the result as one JSON object")->group(group);
  app.add_flag("-q,--quiet", flags.quiet, "No progress bar, and only the main result")->group(group);
}

std::vector<Command> all_commands() {
  return {info_command(),           demo_command(),           ising_solve_command(),      ising_eval_command(),
          ising_generate_command(), optimize_solve_command(), optimize_eval_command(),    optimize_convert_command(),
          gemm_multiply_command(),  gemm_bench_command(),     tensor_apply_command(),     tensor_show_command(),
          mlp_train_command(),      mlp_eval_command(),       mlp_predict_command(),      cipher_solve_command(),
          cipher_analyze_command(), cipher_model_command(),   cipher_translate_command(), cipher_match_command()};
}

int run(const char* name, int argc, char** argv) {
  CLI::App app("Fast solvers and linear algebra, on a CUDA GPU or the CPU.", name);
  app.set_version_flag("--version", std::string(gpu::version()));
  app.footer("Example:\n  gpucli demo");
  app.require_subcommand(0, 1);
  const std::map<std::string, std::string> group_help{
      {"ising", "Max-Cut, QUBO and Ising problems"},
      {"optimize", "Models with constraints, from LP, MPS and other files"},
      {"gemm", "Matrix products"},
      {"tensor", "Operations on arrays in files"},
      {"mlp", "Classes or numbers from tables, text and images"},
      {"cipher", "Classical ciphers"}};

  CommonFlags flags;
  const std::vector<Command> commands = all_commands();
  std::map<std::string, CLI::App*> groups{{"", &app}};
  std::map<const CLI::App*, const Command*> command_of;
  for (const Command& command : commands) {
    const std::string footer = "Example:\n  " + command.example;
    CLI::App*& group = groups[command.group];
    if (group == nullptr) group = app.add_subcommand(command.group, group_help.at(command.group))->footer(footer);
    CLI::App* parser = group->add_subcommand(command.name, command.help)->footer(footer);
    for (const Option& option : command.options) add_option(*parser, option);
    add_common_flags(*parser, flags);
    command_of[parser] = &command;
  }

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& success) {
    return app.exit(success);
  } catch (const CLI::ExtrasError&) {  // Its own message lists them backwards.
    throw UsageError(fmt::format("not expected: {}", fmt::join(app.remaining(true), " ")));
  } catch (const CLI::ParseError& error) {
    throw UsageError(error.what());
  }
  const CLI::App* chosen = &app;
  while (!chosen->get_subcommands().empty()) chosen = chosen->get_subcommands().front();
  if (!command_of.contains(chosen)) {
    std::cerr << app.help();
    return exit_usage;
  }
  for (const CLI::Option* option : chosen->get_options()) {
    if (option->count() > 0 && option->nonpositional()) flags.given.push_back(option->get_name());
  }
  run_command(*command_of[chosen], flags);
  return Monitor::signal_received() == 0 ? 0 : 128 + Monitor::signal_received();
}

}  // namespace

int run_program(const char* name, int argc, char** argv) {
  try {
    return run(name, argc, argv);
  } catch (const UsageError& error) {
    std::fprintf(stderr, "gpucli: %s\nRun with --help for the usage.\n", error.what());
    return exit_usage;
  } catch (const std::exception& error) {
    // Like other Unix filters, it ends quietly when the reader closes the pipe.
    if (error.what() == "/dev/stdout: cannot write it: " + std::generic_category().message(EPIPE)) return 128 + SIGPIPE;
    std::fprintf(stderr, "gpucli: %s\n", error.what());
    return exit_failed;
  }
}

}  // namespace gpucli
