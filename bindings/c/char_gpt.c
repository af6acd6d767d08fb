/* Trains a small GPT on the bytes of a text, and then continues a prompt.
 *
 *   char_gpt FILE [STEPS [PROMPT [TEMPERATURE]]]
 *
 * The first step is recorded, and all others replay it with a new batch and fresh dropout. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gpu/tensor.h"

enum { symbols = 256, window = 32, width = 64, heads = 4, layers = 2, batch = 16, sampled = 200, most_handles = 256 };

typedef struct layer {
  gpu_tensor* weights;
  gpu_tensor* bias;
} layer;

typedef struct block {
  layer first_norm, triple, mix, second_norm, up, down;
} block;

typedef struct gpt {
  gpu_context* context;
  gpu_tensor* symbol_vectors;
  gpu_tensor* place_vectors;
  block blocks[layers];
  layer last_norm, head;
  gpu_tensor* parameters[most_handles];
  int64_t parameter_count;
} gpt;

static void quit(const char* message) {
  fprintf(stderr, "char_gpt: %s\n", message);
  exit(EXIT_FAILURE);
}

static void check(gpu_status status) {
  if (status != GPU_OK) quit(gpu_last_error());
}

/* The results of one pass are destroyed together. NEW(operation, arguments...) calls gpu_tensor_operation for one. */
static gpu_tensor* results[most_handles];
static int result_count;
static gpu_tensor* latest;
#define NEW(operation, ...) keep(gpu_tensor_##operation(__VA_ARGS__, &latest))

static gpu_tensor* keep(gpu_status status) {
  check(status);
  if (result_count == most_handles) quit("the network has too many operations");
  return results[result_count++] = latest;
}

static void destroy_results(void) {
  while (result_count > 0) gpu_tensor_destroy(results[--result_count]);
}

static gpu_tensor* parameter(gpt* net, int64_t rows, int64_t columns, float mean, float deviation) {
  const int64_t shape[] = {rows, columns};
  gpu_tensor** added = &net->parameters[net->parameter_count++];
  check(
      gpu_tensor_random_normal(net->context, columns > 0 ? 2 : 1, shape, mean, deviation, net->parameter_count, added));
  check(gpu_tensor_set_requires_grad(*added, 1));
  return *added;
}

/* With no inputs it is a norm. */
static layer new_layer(gpt* net, int64_t outputs, int64_t inputs) {
  layer made;
  made.weights = inputs > 0 ? parameter(net, outputs, inputs, 0, 0.02F) : parameter(net, outputs, 0, 1, 0);
  made.bias = parameter(net, outputs, 0, 0, 0);
  return made;
}

static void create(gpt* net) {
  const int64_t narrow = width;
  net->symbol_vectors = parameter(net, symbols, width, 0, 0.02F);
  net->place_vectors = parameter(net, window, width, 0, 0.02F);
  for (block* each = net->blocks; each < net->blocks + layers; ++each) {
    each->first_norm = new_layer(net, narrow, 0);
    each->triple = new_layer(net, 3 * narrow, narrow);
    each->mix = new_layer(net, narrow, narrow);
    each->second_norm = new_layer(net, narrow, 0);
    each->up = new_layer(net, 4 * narrow, narrow);
    each->down = new_layer(net, narrow, 4 * narrow);
  }
  net->last_norm = new_layer(net, narrow, 0);
  net->head = new_layer(net, symbols, narrow);
}

static gpu_tensor* linear(layer by, const gpu_tensor* x) { return NEW(linear, x, by.weights, by.bias); }
static gpu_tensor* norm(layer by, const gpu_tensor* x) { return NEW(layer_norm, x, by.weights, by.bias, 1e-5F); }

static gpu_tensor* attend(const block* own, const gpu_tensor* x, int64_t length) {
  const int64_t by_head[] = {-1, length, 3, heads, width / heads};
  const int64_t parts_first[] = {2, 0, 3, 1, 4};
  const int64_t joined[] = {-1, length, width};
  const gpu_tensor* parts = NEW(permute, NEW(reshape, linear(own->triple, x), 5, by_head), 5, parts_first);
  const gpu_tensor* seen =
      NEW(attention, NEW(slice_at, parts, 0, 0), NEW(slice_at, parts, 0, 1), NEW(slice_at, parts, 0, 2), NULL, 1, 0);
  return linear(own->mix, NEW(reshape, NEW(transpose, seen, 1, 2), 3, joined));
}

/* The logits [texts * length, symbols] of what follows each of the tokens [texts, length]. */
static gpu_tensor* predict(const gpt* net, const gpu_tensor* tokens, int64_t length, float dropout) {
  const int64_t rows[] = {-1, symbols};
  gpu_tensor* x =
      NEW(add, NEW(embedding, net->symbol_vectors, tokens), NEW(slice, net->place_vectors, 0, 0, length, 1));
  for (int i = 0; i < layers; ++i) {
    const block* own = &net->blocks[i];
    x = NEW(add, x, attend(own, norm(own->first_norm, x), length));
    const gpu_tensor* hidden = NEW(gelu, linear(own->up, norm(own->second_norm, x)), GPU_TENSOR_APPROXIMATION_NONE);
    x = NEW(add, x, NEW(dropout, linear(own->down, hidden), dropout, 1000 + i));
  }
  return NEW(reshape, linear(net->head, norm(net->last_norm, x)), 2, rows);
}

/* Each row of `passages` is one symbol longer than the window. Returns the loss before the step. */
static gpu_tensor* step(const gpt* net, gpu_optimizer* optimizer, const gpu_tensor* passages) {
  const int64_t flat[] = {-1};
  const gpu_tensor* logits = predict(net, NEW(slice, passages, 1, 0, window, 1), window, 0.1F);
  gpu_tensor* loss = NULL;
  check(gpu_tensor_cross_entropy(logits, NEW(reshape, NEW(slice, passages, 1, 1, window + 1, 1), 1, flat), &loss));
  check(gpu_optimizer_zero_grad(optimizer));
  check(gpu_tensor_backward(loss, NULL, 0));
  NEW(clip_grad_norm, net->parameter_count, (const gpu_tensor* const*)net->parameters, 1);
  check(gpu_optimizer_step(optimizer));
  destroy_results();
  return loss;
}

static void train(const gpt* net, const unsigned char* text, size_t size, long steps) {
  const int64_t shape[] = {batch, window + 1};
  int64_t tokens[batch][window + 1];
  uint64_t position = 0;
  gpu_tensor* passages = NULL;
  gpu_tensor* loss = NULL;
  gpu_recording* recording = NULL;
  gpu_optimizer* optimizer = NULL;
  gpu_optimizer_options options;

  check(gpu_optimizer_options_init(&options, sizeof options));
  options.algorithm = GPU_OPTIMIZER_ALGORITHM_ADAM;
  check(gpu_optimizer_create(net->parameter_count, net->parameters, &options, &optimizer));
  check(gpu_tensor_create(net->context, GPU_TENSOR_TYPE_INT64, 2, shape, NULL, &passages));
  for (long done = 0; done < steps; ++done) {
    for (int row = 0; row < batch; ++row) {
      position += 2654435761U; /* Steps of a large prime visit every start. */
      for (int i = 0; i <= window; ++i) tokens[row][i] = text[(position % (size - window)) + i];
    }
    check(gpu_tensor_set_values(passages, GPU_TENSOR_TYPE_INT64, tokens, shape[0] * shape[1]));
    check(gpu_optimizer_set_learning_rate(optimizer,
                                          0.006 * fmin(((double)done + 1) / 20, 1 - ((double)done / (double)steps))));
    if (recording == NULL) {
      check(gpu_recording_begin(net->context));
      loss = step(net, optimizer, passages);
      check(gpu_recording_end(net->context, &recording));
    } else {
      check(gpu_recording_replay(recording));
    }
    if (done % 100 == 0 || done == steps - 1) {
      double value = 0;
      check(gpu_tensor_get_item(loss, &value));
      fprintf(stderr, "step %ld: loss %.3f\n", done, value);
    }
  }
  gpu_recording_destroy(recording);
  gpu_optimizer_destroy(optimizer);
  gpu_tensor_destroy(loss);
  gpu_tensor_destroy(passages);
}

/* The largest of the logits plus Gumbel noise is a draw from their softmax. */
static int64_t draw(const gpt* net, const int64_t* tokens, int64_t length, float temperature, uint64_t seed) {
  const int64_t shape[] = {1, length};
  const int64_t choices[] = {symbols};
  const gpu_tensor* seen = NEW(create, net->context, GPU_TENSOR_TYPE_INT64, 2, shape, tokens);
  const gpu_tensor* logits = NEW(slice_at, predict(net, seen, length, 0), 0, -1);
  const gpu_tensor* noise = NEW(log, NEW(neg, NEW(log, NEW(random_uniform, net->context, 1, choices, 1e-9F, 1, seed))));
  double symbol = 0;
  check(gpu_tensor_get_item(NEW(argmax, NEW(sub, logits, NEW(mul_scalar, noise, temperature)), 0, NULL, 0), &symbol));
  destroy_results();
  return (int64_t)symbol;
}

static void sample(const gpt* net, const char* prompt, float temperature) {
  int64_t tokens[window + sampled];
  const size_t given = strlen(prompt);
  int64_t count = 0;
  for (size_t i = given > window ? given - window : 0; i < given; ++i) tokens[count++] = (unsigned char)prompt[i];
  check(gpu_context_set_grad_enabled(net->context, 0, NULL));
  fputs(prompt, stdout);
  for (int i = 0; i < sampled; ++i, ++count) {
    const int64_t length = count < window ? count : window;
    tokens[count] = draw(net, tokens + count - length, length, temperature, i);
    putchar((int)tokens[count]);
  }
  putchar('\n');
}

int main(int count, char** arguments) {
  static unsigned char text[1 << 24];
  static gpt net;
  if (count < 2 || (count > 3 && arguments[3][0] == '\0')) quit("usage: char_gpt FILE [STEPS [PROMPT [TEMPERATURE]]]");
  FILE* file = fopen(arguments[1], "rb");
  if (file == NULL) quit("the file cannot be opened");
  const size_t size = fread(text, 1, sizeof text, file);
  fclose(file);
  if (size <= window || size == sizeof text) quit("the text must be over 32 bytes, and under 16 MiB");

  check(gpu_context_create(NULL, &net.context));
  create(&net);
  train(&net, text, size, count > 2 ? strtol(arguments[2], NULL, 10) : 2000);
  sample(&net, count > 3 ? arguments[3] : "\n", count > 4 ? strtof(arguments[4], NULL) : 0.8F);
  for (int64_t i = 0; i < net.parameter_count; ++i) gpu_tensor_destroy(net.parameters[i]);
  gpu_context_destroy(net.context);
  return EXIT_SUCCESS;
}
