// What every command shares: the common flags, the context and the report.
#pragma once

#include <fmt/core.h>

#include <chrono>
#include <cstdint>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

#include "common_flags.hpp"
#include "gpu/core.hpp"
#include "gpu/tensor.h"

namespace gpucli {

using Json = nlohmann::ordered_json;

template <class Work>
double seconds_of(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

class Session {
 public:
  explicit Session(CommonFlags flags) : flags_(std::move(flags)) {}

  [[nodiscard]] const CommonFlags& flags() const { return flags_; }
  /// Opened on first use, so that a command that needs no GPU does not wait for CUDA to start.
  const gpu::Context& context();
  gpu_context_info context_info() { return context().info(); }
  /// Where the last job ran.
  [[nodiscard]] const char* device() const { return context_ ? context_->state().last_device : "cpu"; }
  /// Tensors live on the context's device whatever their size, so for few values "auto" must become the CPU first.
  void expect_tensors(const std::vector<gpu_tensor_file_array>& arrays);

  /// Prints each line of `lines` to stderr, and adds it to the JSON.
  void warn(std::string_view lines);

  /// The object that --json prints.
  Json& json() { return json_; }
  /// A line of the report for people.
  void line(std::string_view label, std::string_view value);
  /// A line that --quiet leaves out.
  void detail(std::string_view label, std::string_view value);
  /// Like detail(), but the line is printed at once, while the work goes on.
  void announce(std::string_view label, std::string_view value);
  void add_seconds(double seconds) { seconds_ += seconds; }
  /// Runs `work`, adds its time to the report's and returns it.
  template <class Work>
  double timed(const Work& work) {
    const double seconds = seconds_of(work);
    add_seconds(seconds);
    return seconds;
  }

  /// Gives the context's warnings, unless it has done so.
  void warn_of_device();
  /// Prints the report to report_stream().
  void finish();

 private:
  CommonFlags flags_;
  std::optional<gpu::Context> context_;
  Json json_ = Json::object();
  Json warnings_ = Json::array();
  std::string text_;
  double seconds_ = 0;
  bool has_warned_of_device_ = false;
};

/// These write a whole number without a fraction or an exponent, and any other in its shortest exact form.
std::string format_number(double value);
Json json_number(double value);

}  // namespace gpucli
