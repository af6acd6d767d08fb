/* libgpu from plain C99: each engine on a small input whose answer is known. */
#include <stdio.h>
#include <stdlib.h>

#include "gpu/gpu.h"

static void check(gpu_status status) {
  if (status != GPU_OK) {
    fprintf(stderr, "libgpu: %s\n", gpu_last_error());
    exit(EXIT_FAILURE);
  }
}

/* A ring of odd length can have every edge cut but one. */
static int cut_a_ring(gpu_context* context) {
  enum { vertices = 51 };
  int64_t from[vertices];
  int64_t to[vertices];
  int8_t sides[vertices];
  double cut = 0;
  gpu_ising_problem* problem = NULL;
  gpu_ising_result* result = NULL;
  gpu_ising_options options;

  for (int i = 0; i < vertices; ++i) {
    from[i] = i;
    to[i] = (i + 1) % vertices;
  }
  check(gpu_ising_problem_create_sparse(GPU_ISING_KIND_MAXCUT, GPU_ISING_SENSE_AUTO, vertices, vertices, from, to, NULL,
                                        NULL, 0, &problem));
  check(gpu_ising_options_init(&options, sizeof options));
  options.seed = 1;
  check(gpu_ising_solve(context, problem, &options, &result));
  check(gpu_ising_result_get_solution(result, 0, sides, vertices, &cut));
  printf("ising: cut %g of the %d edges of a ring\n", cut, vertices);

  gpu_ising_result_destroy(result);
  gpu_ising_problem_destroy(problem);
  return cut == vertices - 1;
}

/* A quarter turn, twice, is a half turn. */
static int multiply_rotations(gpu_context* context) {
  const float quarter[2][2] = {{0, -1}, {1, 0}};
  float half[2][2];
  check(gpu_sgemm(context, GPU_LAYOUT_ROW_MAJOR, GPU_TRANSPOSE_NO, GPU_TRANSPOSE_NO, 2, 2, 2, 1, quarter[0], 2,
                  quarter[0], 2, 0, half[0], 2, NULL));
  printf("gemm: [[%g, %g], [%g, %g]]\n", half[0][0], half[0][1], half[1][0], half[1][1]);
  return half[0][0] == -1 && half[0][1] == 0 && half[1][0] == 0 && half[1][1] == -1;
}

/* The slope of x squared is 2 x. */
static int differentiate_a_square(gpu_context* context) {
  gpu_tensor* x = NULL;
  gpu_tensor* square = NULL;
  gpu_tensor* gradient = NULL;
  double slope = 0;

  check(gpu_tensor_full(context, GPU_TENSOR_TYPE_FLOAT32, 0, NULL, 3, &x));
  check(gpu_tensor_set_requires_grad(x, 1));
  check(gpu_tensor_mul(x, x, &square));
  check(gpu_tensor_backward(square, NULL, 0));
  check(gpu_tensor_get_grad(x, &gradient));
  check(gpu_tensor_get_item(gradient, &slope));
  printf("tensor: the slope of x * x at 3 is %g\n", slope);

  gpu_tensor_destroy(gradient);
  gpu_tensor_destroy(square);
  gpu_tensor_destroy(x);
  return slope == 6;
}

/* Exclusive or, which no network without a hidden layer can learn. */
static int learn_exclusive_or(gpu_context* context) {
  const float bits[4][2] = {{0, 0}, {0, 1}, {1, 0}, {1, 1}};
  const int64_t differ[4] = {0, 1, 1, 0};
  gpu_mlp_data* data = NULL;
  gpu_mlp_model* model = NULL;
  gpu_mlp_predictions* predictions = NULL;
  gpu_mlp_options options;
  gpu_mlp_predictions_info info;

  check(gpu_mlp_data_create(4, 2, bits[0], differ, NULL, &data));
  check(gpu_mlp_options_init(&options, sizeof options));
  options.epochs = 20;
  options.holdout = 0;
  check(gpu_mlp_train(context, data, &options, &model));
  check(gpu_mlp_predict(context, model, data, &predictions));
  check(gpu_mlp_predictions_get_info(predictions, &info, sizeof info));
  printf("mlp: exclusive or is %g%% right\n", 100 * info.accuracy);

  gpu_mlp_predictions_destroy(predictions);
  gpu_mlp_model_destroy(model);
  gpu_mlp_data_destroy(data);
  return info.accuracy == 1;
}

/* The solver is not told that each letter was just moved on by one. */
static int break_a_cipher(gpu_context* context) {
  const char* hidden =
      "uif pomz xbz up sfbe b tfdsfu mfuufs xfmm jt up dpvou ipx pgufo fbdi pg jut tjhot xjmm dpnf bgufs bopuifs";
  gpu_cipher_text* text = NULL;
  gpu_cipher_model* model = NULL;
  gpu_cipher_solutions* solutions = NULL;
  gpu_cipher_solution best;
  int correct = 1;

  check(gpu_cipher_text_create(hidden, GPU_CIPHER_SYMBOLS_AUTO, GPU_CIPHER_SPACES_AUTO, &text));
  check(gpu_cipher_model_create_english(&model));
  check(gpu_cipher_solve(context, text, model, NULL, &solutions));
  check(gpu_cipher_solutions_get_solution(solutions, 0, &best, sizeof best));
  printf("cipher: %s\n", best.plaintext);
  for (int i = 0; hidden[i] != 0; ++i) correct &= hidden[i] == ' ' || best.plaintext[i] + 1 == hidden[i];

  gpu_cipher_solutions_destroy(solutions);
  gpu_cipher_model_destroy(model);
  gpu_cipher_text_destroy(text);
  return correct;
}

int main(void) {
  gpu_context* context = NULL;
  gpu_context_info info;
  int correct = 1;

  check(gpu_context_create(NULL, &context));
  check(gpu_context_get_info(context, &info, sizeof info));
  printf("libgpu %s on %s (%s)\n", gpu_version(), info.device, info.device_name);
  correct &= cut_a_ring(context);
  correct &= multiply_rotations(context);
  correct &= differentiate_a_square(context);
  correct &= learn_exclusive_or(context);
  correct &= break_a_cipher(context);
  gpu_context_destroy(context);
  return correct ? EXIT_SUCCESS : EXIT_FAILURE;
}
