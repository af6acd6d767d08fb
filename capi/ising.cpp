#include "gpu/ising.h"

#include "capi/ising_handles.hpp"
#include "libgpu/charts/charts.hpp"
#include "libgpu/ising/dense_input.hpp"
#include "libgpu/ising/formats/problem_file.hpp"
#include "libgpu/ising/formats/solution_file.hpp"
#include "libgpu/ising/generate.hpp"
#include "libgpu/ising/replicas.hpp"
#include "libgpu/ising/sampler.hpp"

using namespace libgpu;
using namespace libgpu::capi;
using namespace libgpu::ising;

struct gpu_ising_result {
  Result result;
  std::string warnings = join_lines(result.warnings);
};

struct gpu_ising_replicas {
  std::shared_ptr<Context> context;
  std::shared_ptr<const Problem> problem;
  Replicas replicas;
  std::string kernel{replicas.ensemble().kernel()};
  std::string warnings = join_lines(replicas.tuning().warnings());
};

namespace {

static_assert(static_cast<int>(Kind::ising) == GPU_ISING_KIND_ISING &&
              static_cast<int>(Sense::maximize) == GPU_ISING_SENSE_MAXIMIZE &&
              static_cast<int>(Algorithm::annealing) == GPU_ISING_ALGORITHM_ANNEALING &&
              static_cast<int>(Spacing::linear) == GPU_ISING_SPACING_LINEAR &&
              static_cast<int>(Ending::cancelled) == GPU_ISING_ENDING_CANCELLED &&
              static_cast<int>(Ending::infeasible) == GPU_ISING_ENDING_INFEASIBLE &&
              static_cast<int>(Ending::unbounded) == GPU_ISING_ENDING_UNBOUNDED);

Kind kind_of(gpu_ising_kind kind) { return enum_of(kind, Kind::maxcut, Kind::ising, "kind"); }

std::vector<double> linear_of(const double* linear, int64_t variables) {
  check_variable_count(variables);
  return linear == nullptr ? std::vector<double>() : std::vector(linear, linear + variables);
}

const Problem& problem_of(const gpu_ising_problem* problem) { return *deref(problem, "problem").problem; }

Replicas& replicas_of(gpu_ising_replicas* replicas) { return deref(replicas, "replicas").replicas; }

template <class T>
gpu_status create_dense(gpu_ising_kind kind, gpu_ising_sense sense, int64_t variables, const T* matrix,
                        const double* linear, double offset, gpu_ising_problem** problem) {
  return guard([&] {
    gpu_ising_problem*& created = fresh(problem, "problem");
    std::vector<double> terms = linear_of(linear, variables);
    created = new gpu_ising_problem(
        problem_from_matrix(kind_of(kind), sense_of(sense).value_or(usual_sense(kind_of(kind))), variables,
                            span_of(matrix, variables * variables, "matrix"), std::move(terms), offset));
  });
}

}  // namespace

namespace libgpu::capi {

std::optional<Sense> sense_of(gpu_ising_sense sense) {
  if (sense == GPU_ISING_SENSE_AUTO) return std::nullopt;
  return enum_of(sense, Sense::minimize, Sense::maximize, "sense");
}

}  // namespace libgpu::capi

gpu_status gpu_ising_problem_create_dense(gpu_ising_kind kind, gpu_ising_sense sense, int64_t variables,
                                          const double* matrix, const double* linear, double offset,
                                          gpu_ising_problem** problem) {
  return create_dense(kind, sense, variables, matrix, linear, offset, problem);
}

gpu_status gpu_ising_problem_create_dense_int8(gpu_ising_kind kind, gpu_ising_sense sense, int64_t variables,
                                               const int8_t* matrix, const double* linear, double offset,
                                               gpu_ising_problem** problem) {
  return create_dense(kind, sense, variables, matrix, linear, offset, problem);
}

gpu_status gpu_ising_problem_create_sparse(gpu_ising_kind kind, gpu_ising_sense sense, int64_t variables, int64_t terms,
                                           const int64_t* rows, const int64_t* columns, const double* weights,
                                           const double* linear, double offset, gpu_ising_problem** problem) {
  return guard([&] {
    gpu_ising_problem*& created = fresh(problem, "problem");
    std::vector<double> linear_terms = linear_of(linear, variables);
    std::vector<Term> pairs =
        terms_from_arrays(variables, span_of(rows, terms, "rows"), span_of(columns, terms, "columns"),
                          span_of(weights, weights == nullptr ? 0 : terms, "weights"));
    created =
        new gpu_ising_problem(problem_from_terms(kind_of(kind), sense_of(sense).value_or(usual_sense(kind_of(kind))),
                                                 variables, std::move(pairs), std::move(linear_terms), offset));
  });
}

gpu_status gpu_ising_read_options_init(gpu_ising_read_options* options, int64_t struct_size) {
  return init_options(options, struct_size);
}

gpu_status gpu_ising_problem_read(const char* path, const gpu_ising_read_options* options,
                                  gpu_ising_problem** problem) {
  return guard([&] {
    gpu_ising_problem*& created = fresh(problem, "problem");
    ReadOptions reading;
    load(read_options(options), reading);
    created = new gpu_ising_problem(read_problem(io::read_input(text_of(path, "path")), reading));
  });
}

gpu_status gpu_ising_problem_write(const gpu_ising_problem* problem, const char* path) {
  return guard([&] { write_problem(text_of(path, "path"), problem_of(problem)); });
}

gpu_status gpu_ising_problem_generate(const char* family, int64_t variables, double degree, uint64_t seed,
                                      gpu_ising_problem** problem) {
  return guard([&] {
    gpu_ising_problem*& created = fresh(problem, "problem");
    created = new gpu_ising_problem(generate_problem(text_of(family, "family"), variables, degree, seed));
  });
}

void gpu_ising_problem_destroy(gpu_ising_problem* problem) { delete problem; }

gpu_status gpu_ising_problem_get_info(const gpu_ising_problem* problem, gpu_ising_problem_info* info,
                                      int64_t struct_size) {
  return guard([&] {
    const Problem& self = problem_of(problem);
    write_struct(info, struct_size,
                 {.struct_size = 0,
                  .kind = static_cast<gpu_ising_kind>(self.kind),
                  .sense = static_cast<gpu_ising_sense>(self.sense),
                  .variables = self.variables(),
                  .couplings = self.couplings.pairs(),
                  .formula = self.formula(),
                  .format = self.format.c_str(),
                  .warnings = problem->warnings.c_str(),
                  .names = problem->names.empty() ? nullptr : problem->names.data()},
                 "info");
  });
}

gpu_status gpu_ising_solution_evaluate(const gpu_ising_problem* problem, const int8_t* values, int64_t count,
                                       double* objective) {
  return guard([&] {
    const auto solution = span_of(values, count, "values");
    problem_of(problem).check_assignment(solution, "the solution");
    deref(objective, "objective") = problem_of(problem).objective(solution, detect_simd());
  });
}

gpu_status gpu_ising_solution_read(const gpu_ising_problem* problem, const char* path, const char* const* names,
                                   int8_t* values, int64_t count) {
  return guard([&] {
    const Problem& self = problem_of(problem);
    copy_out(read_solution(io::read_input(text_of(path, "path")), self, optional_names(names, count, "names")), values,
             count, "values");
  });
}

gpu_status gpu_ising_solution_write(const gpu_ising_problem* problem, const char* path, const int8_t* values,
                                    int64_t count) {
  return guard([&] { write_solution(text_of(path, "path"), problem_of(problem), span_of(values, count, "values")); });
}

gpu_status gpu_ising_options_init(gpu_ising_options* options, int64_t struct_size) {
  return init_options(options, struct_size);
}

gpu_status gpu_ising_solve(gpu_context* context, const gpu_ising_problem* problem, const gpu_ising_options* options,
                           gpu_ising_result** result) {
  return guard([&] {
    gpu_ising_result*& created = fresh(result, "result");
    const gpu_ising_options given = read_options(options);
    Settings settings;
    Goal goal;
    load(given, settings, goal);
    if (given.order != nullptr) {
      const auto order = span_of(given.order, given.order_count, "order");
      goal.order.emplace(order.begin(), order.end());
    }
    if (given.start != nullptr) {
      const auto start = span_of(given.start, given.start_count, "start");
      problem_of(problem).check_assignment(start, "the start");
      goal.start.emplace(start.begin(), start.end());
    }
    Context& chosen = placement_of(context).for_job(is_small(problem_of(problem), settings, goal));
    created = new gpu_ising_result{
        solve(chosen, problem_of(problem), settings, goal, progress_of(given.progress, given.user_data))};
    if (created->result.ending == Ending::cancelled)
      fail(Status::cancelled, "cancelled; the result holds the best so far");
  });
}

void gpu_ising_result_destroy(gpu_ising_result* result) { delete result; }

gpu_status gpu_ising_result_get_info(const gpu_ising_result* result, gpu_ising_result_info* info, int64_t struct_size) {
  return guard([&] {
    const Result& self = deref(result, "result").result;
    write_struct(info, struct_size,
                 {.struct_size = 0,
                  .objective = self.solutions.front().objective,
                  .solutions = std::ssize(self.solutions),
                  .variables = std::ssize(self.solutions.front().values),
                  .seconds = self.seconds,
                  .seconds_to_best = self.history.back().seconds,
                  .replicas = self.replicas,
                  .steps = self.steps,
                  .kernel = self.kernel.c_str(),
                  .method = self.method.c_str(),
                  .warnings = result->warnings.c_str(),
                  .ending = static_cast<gpu_ising_ending>(self.ending),
                  .target_reached = self.target_reached ? 1 : 0},
                 "info");
  });
}

gpu_status gpu_ising_result_get_solution(const gpu_ising_result* result, int64_t index, int8_t* values, int64_t count,
                                         double* objective) {
  return guard([&] {
    const std::vector<Solution>& solutions = deref(result, "result").result.solutions;
    require(index >= 0 && index < std::ssize(solutions), "index is {}; it must be from 0 to {}", index,
            solutions.size() - 1);
    copy_out(solutions[index].values, values, count, "values");
    if (objective != nullptr) *objective = solutions[index].objective;
  });
}

gpu_status gpu_ising_result_write_plot(const gpu_ising_result* result, const char* path, const char* title) {
  return guard([&] {
    const Result& self = deref(result, "result").result;
    charts::plot_search(text_of(path, "path"), self.history, self.seconds, title == nullptr ? "" : title);
  });
}

gpu_status gpu_ising_sample_options_init(gpu_ising_sample_options* options, int64_t struct_size) {
  return init_options(options, struct_size);
}

gpu_status gpu_ising_sample(gpu_context* context, const gpu_ising_problem* problem,
                            const gpu_ising_sample_options* options, int8_t* values, int64_t count, double* objectives,
                            int64_t reads, int64_t* complete) {
  return guard([&] {
    if (complete != nullptr) *complete = 0;
    const gpu_ising_sample_options given = read_options(options);
    Sampling sampling;
    load(given, sampling);
    sampling.betas = span_of(given.betas, given.beta_count, "betas");
    sampling.starts = span_of(given.starts, given.start_count, "starts");
    const Index written =
        sample(placement_of(context).for_job(true), problem_of(problem), sampling, span_of(values, count, "values"),
               span_of(objectives, reads, "objectives"), progress_of(given.progress, given.user_data));
    if (complete != nullptr) *complete = written;
    if (written < reads) fail(Status::cancelled, "cancelled after {} of {} reads", written, reads);
  });
}

gpu_status gpu_ising_replicas_create(gpu_context* context, const gpu_ising_problem* problem,
                                     const gpu_ising_options* options, gpu_ising_replicas** replicas) {
  return guard([&] {
    gpu_ising_replicas*& created = fresh(replicas, "replicas");
    const std::shared_ptr<Context>& owner = placement_of(context).device();
    Settings settings;
    load_part(read_options(options), settings);
    created = new gpu_ising_replicas{.context = owner,
                                     .problem = deref(problem, "problem").problem,
                                     .replicas = Replicas(*owner, problem_of(problem), settings)};
  });
}

void gpu_ising_replicas_destroy(gpu_ising_replicas* replicas) { delete replicas; }

gpu_status gpu_ising_replicas_get_info(const gpu_ising_replicas* replicas, gpu_ising_replicas_info* info,
                                       int64_t struct_size) {
  return guard([&] {
    const gpu_ising_replicas& self = deref(replicas, "replicas");
    write_struct(info, struct_size,
                 {.struct_size = 0,
                  .replicas = self.replicas.count(),
                  .variables = self.problem->variables(),
                  .steps = self.replicas.steps(),
                  .kernel = self.kernel.c_str(),
                  .warnings = self.warnings.c_str()},
                 "info");
  });
}

gpu_status gpu_ising_replicas_run(gpu_ising_replicas* replicas, gpu_progress_callback progress, void* user_data) {
  return guard([&] { replicas_of(replicas).run(progress_of(progress, user_data)); });
}

gpu_status gpu_ising_replicas_get_positions(gpu_ising_replicas* replicas, float* values, int64_t count) {
  return guard([&] { replicas_of(replicas).read(Coordinate::position, span_of(values, count, "values")); });
}

gpu_status gpu_ising_replicas_set_positions(gpu_ising_replicas* replicas, const float* values, int64_t count) {
  return guard([&] { replicas_of(replicas).write(Coordinate::position, span_of(values, count, "values")); });
}

gpu_status gpu_ising_replicas_get_momenta(gpu_ising_replicas* replicas, float* values, int64_t count) {
  return guard([&] { replicas_of(replicas).read(Coordinate::momentum, span_of(values, count, "values")); });
}

gpu_status gpu_ising_replicas_set_momenta(gpu_ising_replicas* replicas, const float* values, int64_t count) {
  return guard([&] { replicas_of(replicas).write(Coordinate::momentum, span_of(values, count, "values")); });
}

gpu_status gpu_ising_replicas_get_objectives(gpu_ising_replicas* replicas, double* objectives, int64_t count) {
  return guard([&] { replicas_of(replicas).objectives(span_of(objectives, count, "objectives")); });
}

gpu_status gpu_ising_replicas_get_solution(gpu_ising_replicas* replicas, int64_t replica, int8_t* values,
                                           int64_t count) {
  return guard([&] { copy_out(replicas_of(replicas).assignment(replica), values, count, "values"); });
}
