#include "conv_net.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { features = 64 * 7 * 7, classes = 10 };

void check(gpu_status status) {
  if (status != GPU_OK) {
    fprintf(stderr, "libgpu: %s\n", gpu_last_error());
    exit(EXIT_FAILURE);
  }
}

conv_net conv_net_create(gpu_context* context, double learning_rate) {
  static const struct {
    int64_t rank;
    int64_t shape[4];
    float inputs;
  } layers[] = {{4, {32, 1, 3, 3}, 9}, {4, {64, 32, 3, 3}, 32 * 9}, {2, {classes, features}, features}};
  conv_net net;
  gpu_optimizer_options options;

  for (int i = 0; i < conv_net_parameters; ++i) {
    const float bound = 1 / sqrtf(layers[i / 2].inputs);
    const int64_t rank = i % 2 == 0 ? layers[i / 2].rank : 1;
    check(gpu_tensor_random_uniform(context, rank, layers[i / 2].shape, -bound, bound, i, &net.parameters[i]));
    check(gpu_tensor_set_requires_grad(net.parameters[i], 1));
  }
  check(gpu_optimizer_options_init(&options, sizeof options));
  options.algorithm = GPU_OPTIMIZER_ALGORITHM_ADAM;
  options.learning_rate = learning_rate;
  check(gpu_optimizer_create(conv_net_parameters, net.parameters, &options, &net.optimizer));
  return net;
}

void conv_net_destroy(conv_net* net) {
  gpu_optimizer_destroy(net->optimizer);
  for (int i = 0; i < conv_net_parameters; ++i) gpu_tensor_destroy(net->parameters[i]);
}

gpu_tensor* conv_net_logits(const conv_net* net, const gpu_tensor* images) {
  enum { steps = 9 };
  const int64_t flat[] = {-1, features};
  gpu_tensor* const* p = net->parameters;
  gpu_tensor* x[steps];
  gpu_tensor* logits = NULL;

  check(gpu_tensor_conv2d(images, p[0], p[1], 1, 1, 1, 1, &x[0]));
  check(gpu_tensor_relu(x[0], &x[1]));
  check(gpu_tensor_max_pool2d(x[1], 2, 2, 2, 2, 0, 0, &x[2]));
  check(gpu_tensor_conv2d(x[2], p[2], p[3], 1, 1, 1, 1, &x[3]));
  check(gpu_tensor_relu(x[3], &x[4]));
  check(gpu_tensor_max_pool2d(x[4], 2, 2, 2, 2, 0, 0, &x[5]));
  check(gpu_tensor_reshape(x[5], 2, flat, &x[6]));
  check(gpu_tensor_transpose(p[4], 0, 1, &x[7]));
  check(gpu_tensor_matmul(x[6], x[7], &x[8]));
  check(gpu_tensor_add(x[8], p[5], &logits));

  /* The graph keeps what its gradients need. */
  for (int i = 0; i < steps; ++i) gpu_tensor_destroy(x[i]);
  return logits;
}

gpu_tensor* conv_net_train(const conv_net* net, const gpu_tensor* images, const gpu_tensor* labels) {
  gpu_tensor* logits = conv_net_logits(net, images);
  gpu_tensor* loss = NULL;

  check(gpu_tensor_cross_entropy(logits, labels, &loss));
  check(gpu_optimizer_zero_grad(net->optimizer));
  check(gpu_tensor_backward(loss, NULL, 0));
  check(gpu_optimizer_step(net->optimizer));
  gpu_tensor_destroy(logits);
  return loss;
}
