// gpucli ising solve, eval and generate
#include <algorithm>
#include <array>
#include <filesystem>

#include "monitor.hpp"
#include "outputs.hpp"
#include "session.hpp"

namespace gpucli {
namespace {

using Words = std::vector<std::string>;
using Values = std::vector<std::int8_t>;

// Each in the order of its C constants.
Words kinds() { return {"auto", "maxcut", "qubo", "ising"}; }
Words algorithms() { return {"auto", "discrete", "ballistic", "heated", "generalized", "annealing"}; }
constexpr std::array endings{"finished", "optimal", "target", "time_limit", "interrupted"};

std::int32_t index_in(const Words& words, const std::string& word) {
  return static_cast<std::int32_t>(std::ranges::find(words, word) - words.begin());
}

struct ProblemFlags {
  std::string path;
  std::string kind = "auto";
  std::string format = "auto";
  std::int64_t instance = 0;
  std::string columns;
  Choice header{{"auto", "yes", "no"}};
  bool minimize = false;
  bool maximize = false;

  std::vector<Option> options() {
    return {{"FILE", &path, "The problem; may be gzipped, or - for stdin"},
            {"--problem", &kind, "Its kind (default: found from the file)", kinds()},
            {"--format", &format,
             "gset, biqmac, mqlib, qs, orlib, qbsolv, coo, mtx, dimacs, edges, table or npy (default: found)"},
            {"--header", &header.chosen, "Whether the first row holds headings (default: found)", header.words},
            {"--columns", &columns, "The two ends and any weight of an edge list, by heading or from 0: from,to,km"},
            {"--instance", &instance, "Which instance of an OR-Library file, from 1", Range::positive},
            {"--minimize", &minimize, "Minimise (the default for QUBO and Ising)"},
            {"--maximize", &maximize, "Maximise (the default for Max-Cut and OR-Library files)"}};
  }
};

struct LoadedProblem {
  explicit LoadedProblem(Handle<gpu_ising_problem> problem)
      : handle(std::move(problem)), info(filled<gpu_ising_problem_info>(gpu_ising_problem_get_info, handle.get())) {}

  [[nodiscard]] Values read_solution(const std::string& path) const {
    Values values(info.variables);
    check(gpu_ising_solution_read(handle.get(), path.c_str(), nullptr, values.data(), info.variables));
    return values;
  }

  void describe(Session& session) const {
    const std::string kind = kinds()[info.kind];
    const char* sense = info.sense == GPU_ISING_SENSE_MINIMIZE ? "minimize" : "maximize";
    session.line("problem", fmt::format("{}: {} {}", kind, sense, info.formula));
    session.detail("size", fmt::format("{} variables, {} couplings{}{}", info.variables, info.couplings,
                                       *info.format == '\0' ? "" : ", read as ", info.format));
    session.json().update({{"problem", kind},
                           {"sense", sense},
                           {"formula", info.formula},
                           {"format", info.format},
                           {"variables", info.variables},
                           {"couplings", info.couplings}});
  }

  Handle<gpu_ising_problem> handle;
  gpu_ising_problem_info info;
};

LoadedProblem load(Session& session, const ProblemFlags& flags) {
  if (flags.minimize && flags.maximize) throw UsageError("--minimize and --maximize exclude each other");
  auto options = filled<gpu_ising_read_options>(gpu_ising_read_options_init);
  options.kind = index_in(kinds(), flags.kind);
  if (flags.minimize) options.sense = GPU_ISING_SENSE_MINIMIZE;
  if (flags.maximize) options.sense = GPU_ISING_SENSE_MAXIMIZE;
  options.format = flags.format.c_str();
  options.instance = flags.instance;
  options.columns = flags.columns.c_str();
  flags.header.apply_to(options.header);
  gpu_ising_problem* read = nullptr;
  const gpu_status status = gpu_ising_problem_read(flags.path.c_str(), &options, &read);
  if (status == GPU_ERROR_BAD_ARGUMENT) throw UsageError(gpu_last_error());
  check(status);
  LoadedProblem problem{Handle<gpu_ising_problem>(read)};
  session.warn(problem.info.warnings);
  return problem;
}

/// Short solutions are shown whole. Of a long one, people want the file.
std::string summarize(const Values& values, const char* const* names, const char* flags) {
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
  gpu_ising_options settings = filled<gpu_ising_options>(gpu_ising_options_init);
  std::string algorithm = "auto";
  std::optional<double> target;
  std::int64_t top = 0;
  std::int64_t exact_up_to = settings.exact_up_to;
  std::string start;
  std::string out;
  std::string plot;
  std::string checkpoint;

  std::vector<Option> options() {
    std::vector<Option> all = problem.options();
    all.insert(
        all.end(),
        {{"--algorithm", &algorithm, "The update rule (default: auto, which tunes itself)", algorithms()},
         {"--replicas", &settings.replicas, "Searches run side by side (default: by size and device)", Range::positive},
         {"--steps", &settings.steps, "Steps of a run (default: runs that double in length)", Range::positive},
         {"--dt", &settings.dt, "Time step (default: just stable)", Range::positive},
         {"--xi", &settings.xi, "Coupling strength (default or 0: from the spectrum)", Range::not_negative},
         {"--delta", &settings.delta, "Detuning (default: 1)", Range::positive},
         {"--heat", &settings.heat, "Heating rate of the heated rule (default: 0.06)", Range::positive},
         {"--control", &settings.control, "A of the generalized rule, up to 1 (default: tuned)", Range::positive},
         {"--time-limit", &settings.time_limit, "Search for this many seconds", Range::positive},
         {"--target", &target, "Stop at an objective this good"},
         {"--top", &top, "Report this many of the best distinct solutions", Range::positive},
         {"--exact-up-to", &exact_up_to, "Enumerate problems up to this size (default: 20, at most 24)",
          Range::not_negative},
         {"--start", &start, "A solution to search from"},
         {"--checkpoint", &checkpoint, "Keep the search's standing in this file, and go on from it if it exists"},
         {"--out", &out, "Write the best solution: .npy, .json or text"},
         {"--plot", &plot, "Write the best value over time as SVG"}});
    return all;
  }

  void operator()(Session& session) {
    check_outputs({{out, {".npy", ".json", ".csv", ".tsv", ".txt"}}, {plot, {".svg"}}, {checkpoint}}, {problem.path});
    check_outputs({{plot}}, {start});  // A better solution may take the start's place.
    const LoadedProblem loaded = load(session, problem);
    const Values first = start.empty() ? Values() : loaded.read_solution(start);
    settings.algorithm = index_in(algorithms(), algorithm);
    settings.exact_up_to = static_cast<std::int32_t>(std::min<std::int64_t>(exact_up_to, INT32_MAX));
    settings.seed = session.flags().seed;
    settings.target = target.value_or(settings.target);
    settings.top = std::max<std::int64_t>(top, 1);
    settings.start = first.data();
    settings.start_count = std::ssize(first);
    settings.checkpoint_path = checkpoint.empty() ? nullptr : checkpoint.c_str();

    const Handle<gpu_ising_result> result = search(session, loaded);
    const Values best = report(session, loaded, result.get());
    // A search never ends below its start, so it may replace that.
    save(
        session, out,
        [&](const char* to) {
          return gpu_ising_solution_write(loaded.handle.get(), to, best.data(), std::ssize(best));
        },
        out == start ? IfInterrupted::replace : IfInterrupted::keep_existing);
    const std::string title = std::filesystem::path(problem.path).filename();
    save(session, plot, [&](const char* to) { return gpu_ising_result_write_plot(result.get(), to, title.c_str()); });
  }

  Handle<gpu_ising_result> search(Session& session, const LoadedProblem& loaded) {
    Monitor monitor("best", session.flags().quiet);
    settings.progress = Monitor::callback;
    settings.user_data = &monitor;
    gpu_ising_result* result = nullptr;
    const gpu_status status = gpu_ising_solve(session.context().get(), loaded.handle.get(), &settings, &result);
    if (status == GPU_ERROR_BAD_ARGUMENT) throw UsageError(gpu_last_error());
    if (status == GPU_ERROR_BAD_FILE || status == GPU_ERROR_IO) check(status);
    if (result == nullptr) throw std::runtime_error(problem.path + ": " + gpu_last_error());
    return Handle<gpu_ising_result>(result);
  }

  /// Returns the best solution.
  Values report(Session& session, const LoadedProblem& loaded, const gpu_ising_result* result) const {
    const auto info = filled<gpu_ising_result_info>(gpu_ising_result_get_info, result);
    session.warn(info.warnings);
    if (target && info.target_reached == 0 && info.ending == GPU_ISING_ENDING_FINISHED) {
      session.warn("the target was not reached; --time-limit searches for longer");
    }
    session.add_seconds(info.seconds);
    loaded.describe(session);
    Json& json = session.json();
    Values best;
    for (std::int64_t rank = 0; rank < info.solutions; ++rank) {
      Values values(info.variables);
      double objective = 0;
      check(gpu_ising_result_get_solution(result, rank, values.data(), info.variables, &objective));
      const std::string shown = summarize(values, loaded.info.names, rank == 0 ? "--out or --json" : "--json");
      const Json entry =
          session.flags().json ? Json{{"objective", json_number(objective)}, {"solution", values}} : Json::object();
      if (rank == 0) {
        session.line("objective", format_number(objective));
        session.detail("solution", shown);
        json.update(entry);
        best = std::move(values);
      } else {
        session.line(fmt::format("rank {}", rank + 1), fmt::format("{}  ({})", format_number(objective), shown));
      }
      if (top > 0) json["solutions"].push_back(entry);
    }
    if (loaded.info.names != nullptr) json["names"] = Words(loaded.info.names, loaded.info.names + info.variables);
    if (target) json["target_reached"] = info.target_reached != 0;
    json.update({{"ending", endings.at(info.ending)},
                 {"kernel", info.kernel},
                 {"method", info.method},
                 {"replicas", info.replicas},
                 {"steps", info.steps},
                 {"seconds_to_best", info.seconds_to_best}});
    const std::string work = info.steps == 0 ? "" : fmt::format(", {} replicas, {} steps", info.replicas, info.steps);
    session.detail("search", fmt::format("{}{} on {}: {}", info.kernel, work, session.context_info().device,
                                         endings.at(info.ending)));
    session.detail("found by", info.method);
    session.detail("seconds", fmt::format("{:.3f} (best after {:.3f})", info.seconds, info.seconds_to_best));
    return best;
  }
};

struct Eval {
  ProblemFlags problem;
  std::string solution;

  std::vector<Option> options() {
    std::vector<Option> all = problem.options();
    all.push_back({"SOLUTION", &solution, "One value for each variable: text, .npy or JSON"});
    return all;
  }

  void operator()(Session& session) const {
    const LoadedProblem loaded = load(session, problem);
    const Values values = loaded.read_solution(solution);
    double objective = 0;
    session.timed([&] {
      check(gpu_ising_solution_evaluate(loaded.handle.get(), values.data(), std::ssize(values), &objective));
    });
    loaded.describe(session);
    session.line("objective", format_number(objective));
    session.json()["objective"] = json_number(objective);
  }
};

struct Generate {
  std::string family;
  std::int64_t size = 100;
  double degree = 0;
  std::string out;

  std::vector<Option> options() {
    return {
        {"KIND", &family,
         "maxcut: a sparse graph; complete: all pairs, weights 1 and -1; gaussian: all pairs, normal weights; torus: a "
         "square grid, weights 1 and -1; qubo: sparse, integer; ising: sparse, normal couplings and fields",
         Words{"maxcut", "complete", "gaussian", "torus", "qubo", "ising"}},
        {"--size", &size, "Variables (default: 100)", Range::positive},
        {"--degree", &degree, "Mean neighbours of a variable in the sparse kinds (default: 10)", Range::positive},
        {"--out", &out, "Where to write it: .npy, .qubo, .coo, .qs or other text (default: stdout)"}};
  }

  void operator()(Session& session) const {
    if (out.empty() && session.flags().json)
      throw UsageError("--json needs --out, since the problem would go to stdout");
    check_outputs({{out, {".npy", ".txt"}}});
    Handle<gpu_ising_problem> made;
    session.timed([&] {
      made = create<gpu_ising_problem>(gpu_ising_problem_generate, family.c_str(), size, degree, session.flags().seed);
    });
    const LoadedProblem problem(std::move(made));
    check(gpu_ising_problem_write(problem.handle.get(), out.empty() ? "/dev/stdout" : out.c_str()));
    if (out.empty()) return;
    problem.describe(session);
    session.detail("written", out);
  }
};

}  // namespace

std::vector<Command> ising_commands() {
  return {
      make_command<Solve>("ising", "solve", "Find the best solution of a problem",
                          "gpucli ising solve graph.txt --time-limit 5 --out cut.txt --plot cut.svg"),
      make_command<Eval>("ising", "eval", "Compute the objective of a solution", "gpucli ising eval graph.txt cut.txt"),
      make_command<Generate>("ising", "generate", "Write a random problem",
                             "gpucli ising generate maxcut --size 1000 --out graph.txt")};
}

}  // namespace gpucli
