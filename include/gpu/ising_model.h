/** @file
 * Bounded integer variables with a quadratic objective and linear constraints, solved as a QUBO whose penalties the
 * library sets. core.h states the conventions. */
#ifndef GPU_ISING_MODEL_H
#define GPU_ISING_MODEL_H

#include "gpu/ising.h"

#ifdef __cplusplus
extern "C" {
#endif

/** A model belongs to no context. Variables and constraints are numbered from 0 in the order that they were added,
 * and a call that fails adds nothing. */
typedef struct gpu_ising_model gpu_ising_model;

typedef struct gpu_ising_model_info {
  int64_t struct_size;
  gpu_ising_sense sense;
  int32_t reserved;
  int64_t variables;
  int64_t constraints;
} gpu_ising_model_info;

/** GPU_ISING_SENSE_AUTO minimises. */
GPU_API gpu_status gpu_ising_model_create(gpu_ising_sense sense, gpu_ising_model** model);
GPU_API void gpu_ising_model_destroy(gpu_ising_model* model);
GPU_API gpu_status gpu_ising_model_get_info(const gpu_ising_model* model, gpu_ising_model_info* info,
                                            int64_t struct_size);

/** Adds `count` integer variables from `lower` to `upper`, which lie within 2^31 of 0. *first receives the number of
 * the first, and `first` may be NULL. */
GPU_API gpu_status gpu_ising_model_add_variables(gpu_ising_model* model, int64_t count, int64_t lower, int64_t upper,
                                                 GPU_OUT int64_t* first);
/** Adds a polynomial to the objective. Term t is weights[t] times the variables factors[t * degree] to
 * factors[t * degree + degree - 1], among which -1 stands for no factor. A term has two factors at most, and one with
 * none is a constant. Terms may come in any order, and like terms are added up. */
GPU_API gpu_status gpu_ising_model_add_objective(gpu_ising_model* model, int64_t terms, int64_t degree,
                                                 const int64_t* factors, const double* weights);
/** Adds `count` linear constraints, lower[i] <= expression i <= upper[i]. Term t, which is given as for the objective,
 * belongs to expression rows[t]. `rows` may be NULL for a single constraint. Equal bounds make an equality, and an
 * infinite one is no bound. *first receives the number of the first constraint, and `first` may be NULL.
 *
 * Whole numbers count as exact, and any other as rounded by as much as its digits show. A constraint holds if it is
 * missed by no more than the rounding in its bound, its constants and the terms that are not zero in the answer. */
GPU_API gpu_status gpu_ising_model_add_constraints(gpu_ising_model* model, int64_t count, const double* lower,
                                                   const double* upper, int64_t terms, const int64_t* rows,
                                                   int64_t degree, const int64_t* factors, const double* weights,
                                                   GPU_OUT int64_t* first);

/** Adds offset + sum weights[t] v[variables[t]] to the objective. */
GPU_API GPU_C_ONLY gpu_status gpu_ising_model_add_linear(gpu_ising_model* model, int64_t terms,
                                                         const int64_t* variables, const double* weights,
                                                         double offset);
/** Adds sum weights[t] v[rows[t]] v[columns[t]] to the objective. A term (i, i) is a square. */
GPU_API GPU_C_ONLY gpu_status gpu_ising_model_add_quadratic(gpu_ising_model* model, int64_t terms, const int64_t* rows,
                                                            const int64_t* columns, const double* weights);
/** Adds the one constraint lower <= sum weights[t] v[variables[t]] <= upper. *index receives its number, and `index`
 * may be NULL. */
GPU_API GPU_C_ONLY gpu_status gpu_ising_model_add_constraint(gpu_ising_model* model, int64_t terms,
                                                             const int64_t* variables, const double* weights,
                                                             double lower, double upper, GPU_OUT int64_t* index);

/** The objective of `values`, one for each variable, and by how much each constraint misses its bounds: 0 where it
 * holds. The counts are the arrays' lengths. */
GPU_API gpu_status gpu_ising_model_evaluate(const gpu_ising_model* model, const int64_t* values, int64_t value_count,
                                            GPU_OUT double* objective, double* violations, int64_t violation_count);

/** Converts the model to one QUBO, for other solvers. Its penalties are so large that no gain in the objective makes
 * up for violating a constraint with integer weights. */
GPU_API gpu_status gpu_ising_model_to_problem(const gpu_ising_model* model, gpu_ising_problem** problem);
/** Converts a solution of that QUBO to a value for each of the model's variables. */
GPU_API gpu_status gpu_ising_model_decode(const gpu_ising_model* model, const int8_t* bits, int64_t bit_count,
                                          int64_t* values, int64_t value_count);

typedef struct gpu_ising_answers gpu_ising_answers;

typedef struct gpu_ising_answers_info {
  int64_t struct_size;
  int64_t count; /**< At least 1. */
  int64_t variables;
  int64_t constraints;
  int64_t bits; /**< The size of the QUBO. */
  double seconds;
  const char* warnings; /**< One warning on each line. */
  gpu_ising_ending ending;
  int32_t target_reached;
} gpu_ising_answers_info;

/** Its arrays live as long as the answers. */
typedef struct gpu_ising_answer {
  int64_t struct_size;
  double objective;         /**< The model's objective, without penalties. */
  const int64_t* values;    /**< One for each variable. */
  const double* violations; /**< One for each constraint; 0 where it holds. */
  int32_t feasible;         /**< Not 0 if every constraint holds. */
  int32_t reserved;
} gpu_ising_answer;

/** Solves a series of QUBOs, moving each penalty towards the least that keeps its constraint. The options mean what
 * they do to gpu_ising_solve, and only a feasible answer reaches the target; `start` and `checkpoint_path` must be
 * NULL. A model with no feasible answer is no error. With GPU_ERROR_CANCELLED, *answers is set too and holds the best
 * so far.
 */
GPU_API gpu_status gpu_ising_model_solve(gpu_context* context, const gpu_ising_model* model,
                                         const gpu_ising_options* options, gpu_ising_answers** answers);
GPU_API void gpu_ising_answers_destroy(gpu_ising_answers* answers);
GPU_API gpu_status gpu_ising_answers_get_info(const gpu_ising_answers* answers, gpu_ising_answers_info* info,
                                              int64_t struct_size);
/** The best is at index 0. Feasible answers come first, and the others follow in order of their violation. */
GPU_API gpu_status gpu_ising_answers_get_answer(const gpu_ising_answers* answers, int64_t index,
                                                gpu_ising_answer* answer, int64_t struct_size);

#ifdef __cplusplus
}
#endif
#endif
