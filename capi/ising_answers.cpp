// The solutions of models, and the search for them.
#include "capi/ising_model_handle.hpp"
#include "gpu/ising_model.h"
#include "libgpu/charts/charts.hpp"
#include "libgpu/optimize/encoding.hpp"
#include "libgpu/optimize/formats/solution_file.hpp"
#include "libgpu/optimize/solver.hpp"

using namespace libgpu;
using namespace libgpu::capi;
using namespace libgpu::optimize;

struct gpu_ising_answers {
  gpu_ising_answers(Answers found, const Model& model) : answers(std::move(found)) {
    for (const Variable& variable : model.parts().variables) integer.push_back(variable.integer ? 1 : 0);
    if (model.continuous_variables() > 0) return;
    for (const Answer& each : answers.ranked) integers.emplace_back(each.values.begin(), each.values.end());
  }

  Answers answers;
  std::string warnings = join_lines(answers.warnings);
  std::vector<int8_t> integer;
  std::vector<std::vector<int64_t>> integers;  ///< The values of each answer, unless a variable is continuous.
};

namespace {

void give(const Answer& answer, double* objective, double* violations, int64_t violation_count) {
  copy_out(answer.violations, violations, violation_count, "violations");
  deref(objective, "objective") = answer.objective;
}

void solve_into(gpu_ising_answers*& created, gpu_context* context, const Model& model, const gpu_ising_options& given,
                std::optional<std::span<const double>> start) {
  require(given.order == nullptr, "a model takes no order");
  if (start) model.check_values(*start, "the start", true);
  ising::Settings settings;
  ising::Goal goal;
  load(given, settings, goal);
  Context& chosen = placement_of(context).for_job(is_small(model, settings, goal));
  created = new gpu_ising_answers(solve(chosen, model, settings, goal, start.value_or(std::span<const double>()),
                                        progress_of(given.progress, given.user_data)),
                                  model);
  if (created->answers.ending == search::Ending::cancelled) {
    fail(Status::cancelled, "cancelled; the answers hold the best so far");
  }
}

}  // namespace

gpu_status gpu_ising_model_read_solution(const gpu_ising_model* model, const char* path, int32_t partial,
                                         double* values, int64_t count) {
  return guard([&] {
    copy_out(read_solution(io::read_input(text_of(path, "path")), model_of(model), partial != 0), values, count,
             "values");
  });
}

gpu_status gpu_ising_model_write_solution(const gpu_ising_model* model, const char* path, const double* values,
                                          int64_t count) {
  return guard([&] { write_solution(text_of(path, "path"), model_of(model), span_of(values, count, "values")); });
}

gpu_status gpu_ising_model_evaluate_real(const gpu_ising_model* model, const double* values, int64_t value_count,
                                         double* objective, double* violations, int64_t violation_count,
                                         int32_t* feasible) {
  return guard([&] {
    const auto given = span_of(values, value_count, "values");
    const Answer answer = model_of(model).evaluate({given.begin(), given.end()});
    give(answer, objective, violations, violation_count);
    deref(feasible, "feasible") = answer.feasible ? 1 : 0;
  });
}

gpu_status gpu_ising_model_evaluate(const gpu_ising_model* model, const int64_t* values, int64_t value_count,
                                    double* objective, double* violations, int64_t violation_count) {
  return guard([&] {
    std::vector<double> reals;
    for (const int64_t value : span_of(values, value_count, "values")) reals.push_back(real_of(value));
    give(model_of(model).evaluate(std::move(reals)), objective, violations, violation_count);
  });
}

gpu_status gpu_ising_model_to_problem(const gpu_ising_model* model, gpu_ising_problem** problem) {
  return guard([&] {
    gpu_ising_problem*& created = fresh(problem, "problem");
    created = new gpu_ising_problem(Encoding(model_of(model)).to_problem());
  });
}

gpu_status gpu_ising_model_decode(const gpu_ising_model* model, const int8_t* bits, int64_t bit_count, int64_t* values,
                                  int64_t value_count) {
  return guard([&] {
    const auto decoded = Encoding(model_of(model)).decode(span_of(bits, bit_count, "bits"));
    copy_out(std::vector<int64_t>(decoded.begin(), decoded.end()), values, value_count, "values");
  });
}

gpu_status gpu_ising_model_solve(gpu_context* context, const gpu_ising_model* model, const gpu_ising_options* options,
                                 gpu_ising_answers** answers) {
  return guard([&] {
    gpu_ising_answers*& created = fresh(answers, "answers");
    const gpu_ising_options given = read_options(options);
    if (given.start == nullptr) return solve_into(created, context, model_of(model), given, std::nullopt);
    const auto start = span_of(given.start, given.start_count, "start");
    solve_into(created, context, model_of(model), given, std::vector<double>(start.begin(), start.end()));
  });
}

gpu_status gpu_ising_model_solve_from(gpu_context* context, const gpu_ising_model* model,
                                      const gpu_ising_options* options, const double* start, int64_t start_count,
                                      gpu_ising_answers** answers) {
  return guard([&] {
    gpu_ising_answers*& created = fresh(answers, "answers");
    const gpu_ising_options given = read_options(options);
    require(given.start == nullptr, "there are two starts; the one in the options must be NULL");
    solve_into(created, context, model_of(model), given, span_of(start, start_count, "start"));
  });
}

void gpu_ising_answers_destroy(gpu_ising_answers* answers) { delete answers; }

gpu_status gpu_ising_answers_get_info(const gpu_ising_answers* answers, gpu_ising_answers_info* info,
                                      int64_t struct_size) {
  return guard([&] {
    const Answers& self = deref(answers, "answers").answers;
    write_struct(info, struct_size,
                 {.struct_size = 0,
                  .count = std::ssize(self.ranked),
                  .variables = std::ssize(self.ranked.front().values),
                  .constraints = std::ssize(self.ranked.front().violations),
                  .bits = self.bits,
                  .seconds = self.seconds,
                  .warnings = answers->warnings.c_str(),
                  .ending = static_cast<gpu_ising_ending>(self.ending),
                  .target_reached = self.target_reached ? 1 : 0,
                  .bound = self.bound,
                  .seconds_to_best = self.history.empty() ? NAN : self.history.back().seconds,
                  .method = self.method.c_str(),
                  .integer = answers->integer.data()},
                 "info");
  });
}

gpu_status gpu_ising_answers_get_answer(const gpu_ising_answers* answers, int64_t index, gpu_ising_answer* answer,
                                        int64_t struct_size) {
  return guard([&] {
    const std::vector<Answer>& ranked = deref(answers, "answers").answers.ranked;
    require(index >= 0 && index < std::ssize(ranked), "index is {}; it must be from 0 to {}", index, ranked.size() - 1);
    const Answer& self = ranked[index];
    write_struct(answer, struct_size,
                 {.struct_size = 0,
                  .objective = self.objective,
                  .values = answers->integers.empty() ? nullptr : answers->integers[index].data(),
                  .violations = self.violations.data(),
                  .feasible = self.feasible ? 1 : 0,
                  .reserved = 0,
                  .real_values = self.values.data()},
                 "answer");
  });
}

gpu_status gpu_ising_answers_write_plot(const gpu_ising_answers* answers, const char* path, const char* title) {
  return guard([&] {
    const Answers& self = deref(answers, "answers").answers;
    charts::plot_search(text_of(path, "path"), self.history, self.seconds, optional_text(title).value_or(""));
  });
}
