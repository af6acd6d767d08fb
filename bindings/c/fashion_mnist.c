/* Trains a conv net on Fashion-MNIST, and fails unless it passes 90% on the test images.
 * Usage: fashion_mnist [FOLDER], by default that of Debian's dataset-fashion-mnist. */
#include <stdio.h>
#include <stdlib.h>

#include "conv_net.h"

enum { epochs = 4, batch = 128, pixels = 28 * 28, exit_no_data = 77 };
static const double top_rate = 0.004;

typedef struct dataset {
  gpu_tensor* images; /* [count, pixels], standardised. */
  gpu_tensor* labels;
  int64_t count;
} dataset;

static gpu_tensor* load(gpu_context* context, const char* folder, const char* part, const char* kind,
                        gpu_tensor_type type) {
  char path[4096];
  gpu_tensor* tensor = NULL;

  snprintf(path, sizeof path, "%s/%s-%s-ubyte.gz", folder, part, kind);
  const gpu_status status = gpu_tensor_read(context, path, type, &tensor);
  if (status == GPU_ERROR_IO) {
    fprintf(stderr, "%s\nInstall dataset-fashion-mnist, or name the folder of its files.\n", gpu_last_error());
    exit(exit_no_data);
  }
  check(status);
  return tensor;
}

static dataset load_dataset(gpu_context* context, const char* folder, const char* part) {
  const int64_t rows[] = {-1, pixels};
  gpu_tensor* bytes = load(context, folder, part, "images-idx3", GPU_TENSOR_TYPE_FLOAT32);
  gpu_tensor* centred = NULL;
  gpu_tensor* scaled = NULL;
  dataset data = {NULL, load(context, folder, part, "labels-idx1", GPU_TENSOR_TYPE_INT64), 0};
  gpu_tensor_info info;

  /* The mean and deviation of the training pixels. */
  check(gpu_tensor_sub_scalar(bytes, 73, &centred));
  check(gpu_tensor_div_scalar(centred, 90, &scaled));
  check(gpu_tensor_reshape(scaled, 2, rows, &data.images));
  check(gpu_tensor_get_info(data.labels, &info, sizeof info));
  data.count = info.size;
  gpu_tensor_destroy(bytes);
  gpu_tensor_destroy(centred);
  gpu_tensor_destroy(scaled);
  return data;
}

/* The images whose numbers `picks` holds, as the net takes them. */
static gpu_tensor* pick_images(const dataset* data, const gpu_tensor* picks) {
  const int64_t column[] = {-1, 1};
  const int64_t planes[] = {-1, 1, 28, 28};
  gpu_tensor* indices = NULL;
  gpu_tensor* rows = NULL;
  gpu_tensor* images = NULL;

  check(gpu_tensor_reshape(picks, 2, column, &indices));
  check(gpu_tensor_select(data->images, 0, indices, &rows));
  check(gpu_tensor_reshape(rows, 4, planes, &images));
  gpu_tensor_destroy(indices);
  gpu_tensor_destroy(rows);
  return images;
}

/* Makes the first step, and records it. Each replay trains on what `picks` then holds. */
static gpu_recording* record_step(gpu_context* context, const conv_net* net, const dataset* data,
                                  const gpu_tensor* picks, gpu_tensor** loss) {
  gpu_recording* step = NULL;
  gpu_tensor* labels = NULL;

  check(gpu_recording_begin(context));
  gpu_tensor* images = pick_images(data, picks);
  check(gpu_tensor_select(data->labels, 0, picks, &labels));
  *loss = conv_net_train(net, images, labels);
  check(gpu_recording_end(context, &step));
  gpu_tensor_destroy(images);
  gpu_tensor_destroy(labels);
  return step;
}

static void shuffle(int64_t* order, int64_t count, uint64_t* state) {
  for (int64_t i = 0; i < count; ++i) {
    *state = (*state * 6364136223846793005U) + 1442695040888963407U;
    const int64_t other = (int64_t)(*state >> 33) % (i + 1);
    order[i] = other == i ? i : order[other];
    order[other] = i;
  }
}

static double accuracy_on(gpu_context* context, const conv_net* net, const dataset* data) {
  const int64_t class_axis = 1;
  int64_t right = 0;

  check(gpu_context_set_grad_enabled(context, 0, NULL));
  for (int64_t first = 0; first < data->count; first += batch) {
    const int64_t count = data->count - first < batch ? data->count - first : batch;
    int64_t numbers[batch];
    int64_t guessed[batch];
    int64_t known[batch];
    gpu_tensor* t[5];

    for (int64_t i = 0; i < count; ++i) numbers[i] = first + i;
    check(gpu_tensor_create(context, GPU_TENSOR_TYPE_INT64, 1, &count, numbers, &t[0]));
    t[1] = pick_images(data, t[0]);
    t[2] = conv_net_logits(net, t[1]);
    check(gpu_tensor_argmax(t[2], 1, &class_axis, 0, &t[3]));
    check(gpu_tensor_select(data->labels, 0, t[0], &t[4]));
    check(gpu_tensor_get_values(t[3], GPU_TENSOR_TYPE_INT64, guessed, count));
    check(gpu_tensor_get_values(t[4], GPU_TENSOR_TYPE_INT64, known, count));
    for (int64_t i = 0; i < count; ++i) right += guessed[i] == known[i];
    for (int i = 0; i < 5; ++i) gpu_tensor_destroy(t[i]);
  }
  check(gpu_context_set_grad_enabled(context, 1, NULL));
  return (double)right / (double)data->count;
}

int main(int argc, char** argv) {
  const char* folder = argc > 1 ? argv[1] : "/usr/share/datasets/fashion-mnist";
  const int64_t batch_shape = batch;
  gpu_context* context = NULL;
  gpu_recording* step = NULL;
  gpu_tensor* picks = NULL;
  gpu_tensor* loss = NULL;
  uint64_t random_state = 1;
  double accuracy = 0;

  check(gpu_context_create(NULL, &context));
  const dataset train = load_dataset(context, folder, "train");
  const dataset test = load_dataset(context, folder, "t10k");
  const int64_t steps = train.count / batch;
  conv_net net = conv_net_create(context, top_rate);
  int64_t* order = calloc(train.count + 1, sizeof *order);
  if (order == NULL) return EXIT_FAILURE;
  check(gpu_tensor_create(context, GPU_TENSOR_TYPE_INT64, 1, &batch_shape, NULL, &picks));

  for (int epoch = 0; epoch < epochs; ++epoch) {
    double last_loss = 0;

    shuffle(order, train.count, &random_state);
    for (int64_t i = 0; i < steps; ++i) {
      check(gpu_optimizer_set_learning_rate(net.optimizer,
                                            top_rate * (1 - ((epoch + ((double)i / (double)steps)) / epochs))));
      check(gpu_tensor_set_values(picks, GPU_TENSOR_TYPE_INT64, order + (i * batch), batch));
      if (step == NULL) {
        step = record_step(context, &net, &train, picks, &loss);
      } else {
        check(gpu_recording_replay(step));
      }
    }
    check(gpu_tensor_get_item(loss, &last_loss));
    accuracy = accuracy_on(context, &net, &test);
    printf("epoch %d: last loss %.3f, test accuracy %.2f%%\n", epoch + 1, last_loss, 100 * accuracy);
    fflush(stdout);
  }

  gpu_tensor* const all[] = {picks, loss, train.images, train.labels, test.images, test.labels};
  for (size_t i = 0; i < sizeof all / sizeof(gpu_tensor*); ++i) gpu_tensor_destroy(all[i]);
  free(order);
  gpu_recording_destroy(step);
  conv_net_destroy(&net);
  gpu_context_destroy(context);
  return accuracy > 0.9 ? EXIT_SUCCESS : EXIT_FAILURE;
}
