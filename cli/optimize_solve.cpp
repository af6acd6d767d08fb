// gpucli optimize solve
#include <numeric>

#include "optimize.hpp"
#include "outputs.hpp"

namespace gpucli {
namespace {

/// A short solution is shown whole. For a long one, the summary names the `flags` that give all of it.
std::string summarize_values(const std::vector<double>& values, const gpu::Strings& names, const char* flags) {
  constexpr std::size_t most_listed = 40;
  if (values.size() > most_listed) {
    std::vector<double> places(values.size());
    std::iota(places.begin(), places.end(), 0);
    std::vector<double> sorted = values;
    std::ranges::sort(sorted);
    if (sorted == places) return fmt::format("a permutation of {}; {} gives it", values.size(), flags);
    return fmt::format("{} of {} variables are not 0; {} gives them all",
                       std::ssize(values) - std::ranges::count(values, 0), values.size(), flags);
  }
  std::string text;
  for (std::size_t i = 0; i < values.size(); ++i)
    text += fmt::format("{}{}={}", i == 0 ? "" : " ", names[i], format_number(values[i]));
  return text;
}

struct SolveModel {
  ModelFlags file;
  gpu::ising::Options settings;
  std::string start;
  std::string out;
  std::string plot;

  std::vector<Option> options() {
    return joined({file.options(),
                   without(flags_of(settings), {"--algorithm", "--dt", "--xi", "--delta", "--heat", "--control"}),
                   {{"--start", &start, "A solution to search from, which may be infeasible or leave variables out"},
                    {"--out", &out, "Write the best solution: .json, .npy, .tour, .sln, or lines of `name value`"},
                    {"--plot", &plot, "Write the best feasible objective over time as SVG"}}});
  }

  void operator()(Session& session) {
    check_outputs({{out, {".sol", ".json", ".npy", ".csv", ".tsv", ".txt"}}, {plot, {".svg"}}, {settings.checkpoint}},
                  {file.path});
    check_outputs({{plot}}, {start});  // A better solution may take the start's place.
    const gpu::ising::Model model = file.read(session);
    const std::string_view format = model.info().format;
    if ((extension_of(out) == ".tour" || extension_of(out) == ".sln") && format != "tsplib" && format != "qaplib") {
      throw UsageError(out + ": this format is for the solutions of TSPLIB and QAPLIB; name a .sol file");
    }
    const std::vector<double> first = start.empty() ? std::vector<double>() : model.read_start(start);
    const gpu::ising::Answers answers = watched_search(session, settings, file.path, [&](const gpu::Context& context) {
      return solve(context, model, settings, first);
    });
    report(session, model, answers);
    save(
        session, out, [&](const gpu::Path& to) { model.write_solution(to, answers.answer().real_values); },
        out == start ? IfInterrupted::replace : IfInterrupted::keep_existing);
    save(session, plot, [&](const gpu::Path& to) { answers.write_plot(to, gpu::Path(file.path).filename()); });
  }

  void report(Session& session, const gpu::ising::Model& model, const gpu::ising::Answers& answers) const {
    const auto info = answers.info();
    const gpu::Strings names = model.variable_names();
    const gpu::ising::Answer best = answers.answer();
    describe(session, model);
    describe(session, model, best);
    Json& json = session.json();
    json["bound"] = std::isinf(info.bound) ? Json() : json_number(info.bound);
    if (!std::isinf(info.bound)) session.detail("bound", format_number(info.bound));
    session.detail("solution", summarize_values(best.real_values, names, "--out or --json"));
    if (session.flags().json) {
      json["names"] = names;
      json["solution"] = json_numbers(best.real_values);
    }
    for (std::int64_t rank = 0; rank < info.count && session.flags().has("--top"); ++rank) {
      const gpu::ising::Answer answer = answers.answer(rank);
      if (session.flags().json) {
        json["solutions"].push_back({{"feasible", answer.feasible()},
                                     {"objective", json_number(answer.objective)},
                                     {"solution", json_numbers(answer.real_values)}});
      } else if (rank > 0) {
        session.line(fmt::format("rank {}", rank + 1),
                     fmt::format("{}{}  ({})", format_number(answer.objective), answer.feasible() ? "" : ", infeasible",
                                 summarize_values(answer.real_values, names, "--json")));
      }
    }
    session.detail("search", fmt::format("on {}: {}", session.device(), word_for<gpu::ising::Ending>(info.ending)));
    report_search(session, settings, info);
  }
};

}  // namespace

Command optimize_solve_command() {
  return make_command<SolveModel>("optimize", "solve", "Find the best solution of a model",
                                  "gpucli optimize solve plan.lp --time-limit 5 --out plan.sol --plot plan.svg");
}

}  // namespace gpucli
