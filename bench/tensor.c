/* libgpu's side of bench/tensor.py: prints "name value" lines, in seconds for one call or in bytes.
 * Usage: tensor_bench DEVICE THREADS large SIDE | small | conv STEPS */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "conv_net.h"

static gpu_context* context;
static gpu_tensor* a;
static gpu_tensor* b;
static gpu_tensor* row;
static gpu_tensor* column;
static gpu_tensor* turned;
static gpu_tensor* labels;
static gpu_recording* recording;
static conv_net net;
static const int64_t axes[] = {0, 1};

static double now(void) {
  struct timespec time;
  check(gpu_context_synchronize(context));
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + ((double)time.tv_nsec * 1e-9);
}

static int rising(const void* x, const void* y) {
  return (*(const double*)x > *(const double*)y) - (*(const double*)x < *(const double*)y);
}

/* The median of five bursts, after one to warm up. Each call makes a new result, as the peers' do. */
static void measure(const char* name, gpu_status (*call)(gpu_tensor**), int burst) {
  double times[6];
  for (int round = 0; round < 6; ++round) {
    const double start = now();
    for (int i = 0; i < burst; ++i) {
      gpu_tensor* result = NULL;
      check(call(&result));
      gpu_tensor_destroy(result);
    }
    times[round] = (now() - start) / burst;
  }
  qsort(times + 1, 5, sizeof *times, rising);
  printf("%s %.6g\n", name, times[3]);
}

static gpu_status add(gpu_tensor** result) { return gpu_tensor_add(a, b, result); }
static gpu_status exponential(gpu_tensor** result) { return gpu_tensor_exp(a, result); }
static gpu_status relu(gpu_tensor** result) { return gpu_tensor_relu(a, result); }
static gpu_status add_row(gpu_tensor** result) { return gpu_tensor_add(a, row, result); }
static gpu_status mul_column(gpu_tensor** result) { return gpu_tensor_mul(a, column, result); }
static gpu_status transpose(gpu_tensor** result) { return gpu_tensor_contiguous(turned, result); }
static gpu_status sum_0(gpu_tensor** result) { return gpu_tensor_sum(a, 1, &axes[0], 0, result); }
static gpu_status sum_1(gpu_tensor** result) { return gpu_tensor_sum(a, 1, &axes[1], 0, result); }
static gpu_status max_0(gpu_tensor** result) { return gpu_tensor_max(a, 1, &axes[0], 0, result); }
static gpu_status max_1(gpu_tensor** result) { return gpu_tensor_max(a, 1, &axes[1], 0, result); }
static gpu_status softmax(gpu_tensor** result) { return gpu_tensor_softmax(a, 1, result); }
static gpu_status row_sums(gpu_tensor** result) { return gpu_tensor_sum(b, 1, &axes[1], 0, result); }

static gpu_status train(gpu_tensor** result) {
  *result = conv_net_train(&net, a, labels);
  return GPU_OK;
}

static gpu_status replay(gpu_tensor** result) {
  *result = NULL;
  return gpu_recording_replay(recording);
}

static void make_squares(int64_t side) {
  const int64_t shape[] = {side, side};
  check(gpu_tensor_random_uniform(context, 2, shape, 0, 1, 1, &a));
  check(gpu_tensor_random_uniform(context, 2, shape, 0, 1, 2, &b));
}

static void large(int64_t side, int burst) {
  const int64_t upright[] = {side, 1};
  make_squares(side);
  check(gpu_tensor_random_uniform(context, 1, upright, 0, 1, 3, &row));
  check(gpu_tensor_random_uniform(context, 2, upright, 0, 1, 4, &column));
  check(gpu_tensor_transpose(a, 0, 1, &turned));
  measure("add", add, burst);
  measure("exp", exponential, burst);
  measure("relu", relu, burst);
  measure("add_row", add_row, burst);
  measure("mul_column", mul_column, burst);
  measure("transpose", transpose, burst);
  measure("sum_0", sum_0, burst);
  measure("sum_1", sum_1, burst);
  measure("max_0", max_0, burst);
  measure("max_1", max_1, burst);
  measure("softmax", softmax, burst);
}

static void print_memory(const char* name) {
  gpu_context_info info;
  check(gpu_context_get_info(context, &info, sizeof info));
  printf("%s %.0f\n", name, (double)(info.memory_in_use + info.memory_cached));
}

static void conv(int steps) {
  enum { batch = 128 };
  const int64_t shape[] = {batch, 1, 28, 28};
  const int burst = steps < 120 ? 2 : 20;
  int64_t classes[batch];

  for (int i = 0; i < batch; ++i) classes[i] = i % 10;
  check(gpu_tensor_random_normal(context, 4, shape, 0, 1, 1, &a));
  check(gpu_tensor_create(context, GPU_TENSOR_TYPE_INT64, 1, shape, classes, &labels));
  net = conv_net_create(context, 0.001);
  measure("eager", train, burst);
  print_memory("memory_before");
  for (int i = 0; i < steps; ++i) gpu_tensor_destroy(conv_net_train(&net, a, labels));
  print_memory("memory_after");

  check(gpu_recording_begin(context));
  gpu_tensor_destroy(conv_net_train(&net, a, labels));
  check(gpu_recording_end(context, &recording));
  measure("replayed", replay, burst);
}

int main(int argc, char** argv) {
  gpu_context_options options;
  const int size = argc > 4 ? (int)strtol(argv[4], NULL, 10) : 0;

  if (argc < 4) {
    fputs("usage: tensor_bench DEVICE THREADS large SIDE | small | conv STEPS\n", stderr);
    return 2;
  }
  check(gpu_context_options_init(&options, sizeof options));
  options.device = argv[1];
  options.threads = (int32_t)strtol(argv[2], NULL, 10);
  check(gpu_context_create(&options, &context));
  if (strcmp(argv[3], "large") == 0) {
    large(size, strcmp(argv[1], "cpu") == 0 ? 2 : 20);
  } else if (strcmp(argv[3], "small") == 0) {
    make_squares(32);
    measure("add", add, 2000);
    measure("sum", row_sums, 2000);
  } else {
    conv(size);
  }
  return 0;
}
