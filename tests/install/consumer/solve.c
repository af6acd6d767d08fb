/* solve FILE TARGET: prints the best objective. */
#include <gpu/gpu.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char** argv) {
  gpu_context* context = NULL;
  gpu_ising_problem* problem = NULL;
  gpu_ising_result* result = NULL;
  gpu_ising_options options;
  gpu_ising_result_info info;

  if (argc != 3 || gpu_ising_options_init(&options, sizeof options)) return 2;
  options.target = strtod(argv[2], NULL);
  if (gpu_context_create(NULL, &context) || gpu_ising_problem_read(argv[1], NULL, &problem) ||
      gpu_ising_solve(context, problem, &options, &result) || gpu_ising_result_get_info(result, &info, sizeof info)) {
    fprintf(stderr, "%s\n", gpu_last_error());
    return 1;
  }
  printf("%.0f\n", info.objective);
  gpu_ising_result_destroy(result);
  gpu_ising_problem_destroy(problem);
  gpu_context_destroy(context);
  return 0;
}
