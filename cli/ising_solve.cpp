// gpucli ising solve
#include <algorithm>

#include "ising.hpp"
#include "outputs.hpp"

namespace gpucli {
namespace {

/// A short solution is shown whole. For a long one, the summary names the `flags` that give all of it.
std::string summarize(const gpu::ising::Values& values, const char* const* names, const char* flags) {
  constexpr std::size_t most_shown = 40;
  if (values.size() > most_shown) {
    return fmt::format("{} of {} variables are 1; {} gives them all", std::ranges::count(values, 1), values.size(),
                       flags);
  }
  std::string text;
  for (std::size_t i = 0; i < values.size(); ++i) {
    text += fmt::format("{}{}{}{}", i == 0 ? "" : " ", names == nullptr ? "" : names[i], names == nullptr ? "" : "=",
                        int{values[i]});
  }
  return text;
}

struct Solve {
  ProblemFlags problem;
  gpu::ising::Options settings;
  std::string start;
  std::string out;
  std::string plot;

  std::vector<Option> options() {
    return joined({problem.options(),
                   flags_of(settings),
                   {{"--start", &start, "A solution to search from"},
                    {"--out", &out, "Write the best solution: .npy, .json or text"},
                    {"--plot", &plot, "Write the best value over time as SVG"}}});
  }

  void operator()(Session& session) {
    check_outputs({{out, {".npy", ".json", ".csv", ".tsv", ".txt"}}, {plot, {".svg"}}, {settings.checkpoint}},
                  {problem.path});
    check_outputs({{plot}}, {start});  // A better solution may take the start's place.
    const gpu::ising::Problem loaded = problem.read(session);
    if (!start.empty()) settings.start = loaded.read_solution(start);
    const gpu::ising::Result result = watched_search(
        session, settings, problem.path, [&](const gpu::Context& context) { return solve(context, loaded, settings); });
    report(session, loaded, result);
    // The result is never worse than the start, so even an interrupted search may replace that file.
    save(
        session, out, [&](const gpu::Path& to) { loaded.write_solution(to, result.solution().values); },
        out == start ? IfInterrupted::replace : IfInterrupted::keep_existing);
    save(session, plot, [&](const gpu::Path& to) { result.write_plot(to, gpu::Path(problem.path).filename()); });
  }

  void report(Session& session, const gpu::ising::Problem& loaded, const gpu::ising::Result& result) const {
    const auto info = result.info();
    const char* const* names = loaded.info().names;
    const std::string ending = word_for<gpu::ising::Ending>(info.ending);
    describe(session, loaded);
    Json& json = session.json();
    for (std::int64_t rank = 0; rank < info.solutions; ++rank) {
      const auto [objective, values] = result.solution(rank);
      const std::string shown = summarize(values, names, rank == 0 ? "--out or --json" : "--json");
      const Json entry =
          session.flags().json ? Json{{"objective", json_number(objective)}, {"solution", values}} : Json::object();
      if (rank == 0) {
        session.line("objective", format_number(objective));
        session.detail("solution", shown);
        json.update(entry);
      } else {
        session.line(fmt::format("rank {}", rank + 1), fmt::format("{}  ({})", format_number(objective), shown));
      }
      if (session.flags().has("--top")) json["solutions"].push_back(entry);
    }
    if (names != nullptr) json["names"] = Words(names, names + info.variables);
    json.update({{"kernel", info.kernel}, {"replicas", info.replicas}, {"steps", info.steps}});
    const std::string work = info.steps == 0 ? "" : fmt::format(", {} replicas, {} steps", info.replicas, info.steps);
    session.detail("search", fmt::format("{}{} on {}: {}", info.kernel, work, session.device(), ending));
    report_search(session, settings, info);
  }
};

}  // namespace

Command ising_solve_command() {
  return make_command<Solve>("ising", "solve", "Find the best solution of a problem",
                             "gpucli ising solve graph.txt --time-limit 5 --out cut.txt --plot cut.svg");
}

}  // namespace gpucli
