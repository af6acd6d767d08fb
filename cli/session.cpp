#include "session.hpp"

#include <cerrno>
#include <cmath>
#include <cstdio>
#include <numeric>
#include <utility>

#include "outputs.hpp"
#include "program.hpp"

namespace gpucli {
namespace {

bool is_whole(double value) { return std::abs(value) <= 0x1p53 && value == std::trunc(value); }

/// Returns false if the text was lost. It is no error if the reader has closed its pipe, as `head` does.
bool print_report(const std::string& text) {
  std::FILE* stream = report_stream();
  return stream == nullptr || (std::fputs(text.c_str(), stream) >= 0 && std::fflush(stream) == 0) || errno == EPIPE;
}

}  // namespace

const gpu::Context& Session::context() {
  if (!context_) context_ = open_context(flags_.context);
  return *context_;
}

void Session::expect_tensors(const std::vector<gpu_tensor_file_array>& arrays) {
  constexpr double few = 1 << 20;
  double values = 0;
  for (const auto& array : arrays)
    values += std::accumulate(array.shape, array.shape + array.rank, 1.0, std::multiplies());
  if (values <= few && flags_.context.device == "auto") flags_.context.device = "cpu";
}

void Session::warn_of_device() {
  if (!context_ || has_warned_of_device_) return;
  const gpu_context_state state = context_->state();
  has_warned_of_device_ = state.is_open != 0;
  warn(state.warnings);
}

void Session::warn(std::string_view lines) {
  while (!lines.empty()) {
    const std::string_view warning = lines.substr(0, lines.find('\n'));
    lines.remove_prefix(std::min(lines.size(), warning.size() + 1));
    // fmt::print would throw if stderr is closed, and the result would be lost.
    std::fputs(fmt::format("gpucli: warning: {}\n", warning).c_str(), stderr);
    warnings_.push_back(warning);
  }
}

void Session::line(std::string_view label, std::string_view value) {
  text_ += label.empty() ? fmt::format("{}\n", value) : fmt::format("{:<10} {}\n", label, value);
}

void Session::detail(std::string_view label, std::string_view value) {
  if (!flags_.quiet) line(label, value);
}

void Session::announce(std::string_view label, std::string_view value) {
  if (flags_.json) return;
  detail(label, value);
  print_report(std::exchange(text_, {}));
}

void Session::finish() {
  warn_of_device();
  if (json_.empty()) return;
  if (flags_.json) {
    json_["device"] = device();
    json_["seconds"] = seconds_;
    json_["memory"] = context_ ? context_->state().memory_peak : 0;
    json_["warnings"] = warnings_;
    text_ = json_.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
  }
  if (!print_report(text_)) throw std::runtime_error("cannot write to stdout");
}

void run_command(const Command& command, const CommonFlags& flags) {
  Session session(flags);
  // A GPU that was asked for by name must be there, also for a command that would not use it.
  if (flags.context.device.starts_with("cuda")) session.context();
  try {
    command.run(session);
  } catch (...) {
    try {
      session.finish();
    } catch (const std::runtime_error& error) {  // The command's own error matters more.
      session.warn(error.what());
    }
    throw;
  }
  session.finish();
}

std::string format_number(double value) {
  return is_whole(value) ? std::to_string(static_cast<std::int64_t>(value)) : fmt::format("{}", value);
}

Json json_number(double value) { return is_whole(value) ? Json(static_cast<std::int64_t>(value)) : Json(value); }

}  // namespace gpucli
