// What the ising commands share, also with the optimize commands.
#pragma once

#include <cmath>

#include "gpu/ising.hpp"
#include "monitor.hpp"
#include "options.g.hpp"
#include "session.hpp"

namespace gpucli {

/// The flags that name a problem's file and say how to read it.
struct ProblemFlags {
  std::string path;
  gpu::ising::ReadOptions reading;
  std::string header = "auto";
  bool minimize = false;
  bool maximize = false;

  std::vector<Option> options();
  gpu::ising::Problem read(Session& session);
};

/// Adds the problem's kind, sense and size to the report.
void describe(Session& session, const gpu::ising::Problem& problem);

/// Returns what `call` does. An argument that the library refuses came from a flag, and so is wrong usage.
template <class Call>
auto with_flags(const Call& call) {
  try {
    return call();
  } catch (const gpu::Error& error) {
    if (error.status() == gpu::Status::bad_argument) throw UsageError(error.what());
    throw;
  }
}

/// Returns solve(context), with the session's seed, a progress bar and Ctrl-C in `settings`. `path` is the input.
template <class Solve>
auto watched_search(Session& session, gpu::ising::Options& settings, const std::string& path, const Solve& solve) {
  Monitor monitor(session, "best");
  const gpu::Context& context = session.context();
  settings.seed = session.flags().seed;
  settings.monitor = monitor.hooks();
  try {
    return with_flags([&] { return solve(context); });
  } catch (const gpu::Error& error) {
    if (error.status() == gpu::Status::bad_file || error.status() == gpu::Status::io) throw;
    throw std::runtime_error(path + ": " + error.what());
  }
}

/// Adds a search's ending, method, time and warnings to the report. `info` is that of a result or of answers.
template <class Info>
void report_search(Session& session, const gpu::ising::Options& settings, const Info& info) {
  session.warn(info.warnings);
  if (settings.target && info.target_reached == 0 && info.ending == GPU_ISING_ENDING_FINISHED) {
    session.warn("the target was not reached; --time-limit searches for longer");
  }
  session.add_seconds(info.seconds);
  Json& json = session.json();
  if (settings.target) json["target_reached"] = info.target_reached != 0;
  json.update({{"ending", word_for<gpu::ising::Ending>(info.ending)},
               {"method", info.method},
               {"seconds_to_best", info.seconds_to_best}});
  session.detail("found by", info.method);
  const std::string best =
      std::isnan(info.seconds_to_best) ? "" : fmt::format(" (best after {:.3f})", info.seconds_to_best);
  session.detail("seconds", fmt::format("{:.3f}{}", info.seconds, best));
}

}  // namespace gpucli
