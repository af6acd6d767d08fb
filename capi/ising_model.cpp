#include "gpu/ising_model.h"

#include "capi/ising_handles.hpp"
#include "libgpu/optimize/encoding.hpp"
#include "libgpu/optimize/penalty_search.hpp"

using namespace libgpu;
using namespace libgpu::capi;
using namespace libgpu::optimize;
using search::Ending;

struct gpu_ising_model {
  Model model;
};

struct gpu_ising_answers {
  Answers answers;
  std::string warnings = join_lines(answers.warnings);
};

namespace {

Monomials monomials_of(int64_t terms, int64_t degree, const int64_t* factors, const double* weights) {
  constexpr int64_t highest_degree = 1 << 20;
  require(degree >= 0 && degree <= highest_degree, "degree is {}; it must be from 0 to {}", degree, highest_degree);
  const std::span given = span_of(weights, terms, "weights");
  require(terms <= INT64_MAX / highest_degree, "terms is {}, which no array holds", terms);
  return {.degree = degree, .factors = span_of(factors, terms * degree, "factors"), .weights = given};
}

}  // namespace

gpu_status gpu_ising_model_create(gpu_ising_sense sense, gpu_ising_model** model) {
  return guard([&] {
    gpu_ising_model*& created = fresh(model, "model");
    created = new gpu_ising_model{Model(sense_of(sense).value_or(Sense::minimize))};
  });
}

void gpu_ising_model_destroy(gpu_ising_model* model) { delete model; }

gpu_status gpu_ising_model_get_info(const gpu_ising_model* model, gpu_ising_model_info* info, int64_t struct_size) {
  return guard([&] {
    const Model& self = deref(model, "model").model;
    write_struct(info, struct_size,
                 {0, static_cast<gpu_ising_sense>(self.sense()), 0, self.variables(), std::ssize(self.constraints())},
                 "info");
  });
}

gpu_status gpu_ising_model_add_variables(gpu_ising_model* model, int64_t count, int64_t lower, int64_t upper,
                                         int64_t* first) {
  return guard([&] {
    const Index added = deref(model, "model").model.add_variables(count, {lower, upper});
    if (first != nullptr) *first = added;
  });
}

gpu_status gpu_ising_model_add_objective(gpu_ising_model* model, int64_t terms, int64_t degree, const int64_t* factors,
                                         const double* weights) {
  return guard([&] { deref(model, "model").model.add_objective(monomials_of(terms, degree, factors, weights)); });
}

gpu_status gpu_ising_model_add_constraints(gpu_ising_model* model, int64_t count, const double* lower,
                                           const double* upper, int64_t terms, const int64_t* rows, int64_t degree,
                                           const int64_t* factors, const double* weights, int64_t* first) {
  return guard([&] {
    const Index added = deref(model, "model")
                            .model.add_constraints(span_of(lower, count, "lower"), span_of(upper, count, "upper"),
                                                   span_of(rows, rows == nullptr && count == 1 ? 0 : terms, "rows"),
                                                   monomials_of(terms, degree, factors, weights));
    if (first != nullptr) *first = added;
  });
}

gpu_status gpu_ising_model_add_linear(gpu_ising_model* model, int64_t terms, const int64_t* variables,
                                      const double* weights, double offset) {
  return guard([&] {
    deref(model, "model")
        .model.add_linear(span_of(variables, terms, "variables"), span_of(weights, terms, "weights"), offset);
  });
}

gpu_status gpu_ising_model_add_quadratic(gpu_ising_model* model, int64_t terms, const int64_t* rows,
                                         const int64_t* columns, const double* weights) {
  return guard([&] {
    deref(model, "model")
        .model.add_quadratic(span_of(rows, terms, "rows"), span_of(columns, terms, "columns"),
                             span_of(weights, terms, "weights"));
  });
}

gpu_status gpu_ising_model_add_constraint(gpu_ising_model* model, int64_t terms, const int64_t* variables,
                                          const double* weights, double lower, double upper, int64_t* index) {
  return guard([&] {
    const Index added = deref(model, "model")
                            .model.add_constraint(span_of(variables, terms, "variables"),
                                                  span_of(weights, terms, "weights"), lower, upper);
    if (index != nullptr) *index = added;
  });
}

gpu_status gpu_ising_model_evaluate(const gpu_ising_model* model, const int64_t* values, int64_t value_count,
                                    double* objective, double* violations, int64_t violation_count) {
  return guard([&] {
    const auto given = span_of(values, value_count, "values");
    const Answer answer = deref(model, "model").model.evaluate({given.begin(), given.end()});
    copy_out(answer.violations, violations, violation_count, "violations");
    deref(objective, "objective") = answer.objective;
  });
}

gpu_status gpu_ising_model_to_problem(const gpu_ising_model* model, gpu_ising_problem** problem) {
  return guard([&] {
    gpu_ising_problem*& created = fresh(problem, "problem");
    const Encoding encoding(deref(model, "model").model);
    created = new gpu_ising_problem(encoding.to_problem(encoding.safe_penalties()));
  });
}

gpu_status gpu_ising_model_decode(const gpu_ising_model* model, const int8_t* bits, int64_t bit_count, int64_t* values,
                                  int64_t value_count) {
  return guard([&] {
    copy_out(Encoding(deref(model, "model").model).decode(span_of(bits, bit_count, "bits")), values, value_count,
             "values");
  });
}

gpu_status gpu_ising_model_solve(gpu_context* context, const gpu_ising_model* model, const gpu_ising_options* options,
                                 gpu_ising_answers** answers) {
  return guard([&] {
    gpu_ising_answers*& created = fresh(answers, "answers");
    const gpu_ising_options given = read_options(options);
    require(given.start == nullptr && given.checkpoint_path == nullptr, "a model takes no start and no checkpoint");
    require(given.order == nullptr, "a model takes no order");
    ising::Settings settings;
    ising::Goal goal;
    load(given, settings, goal);
    created = new gpu_ising_answers{solve(*deref(context, "context").context, deref(model, "model").model, settings,
                                          goal, progress_of(given.progress, given.user_data))};
    if (created->answers.ending == Ending::cancelled)
      fail(Status::cancelled, "cancelled; the answers hold the best so far");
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
                  .target_reached = self.target_reached ? 1 : 0},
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
                 {0, self.objective, self.values.data(), self.violations.data(), self.feasible() ? 1 : 0, 0}, "answer");
  });
}
