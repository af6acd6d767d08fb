/* A small conv net for images of 28 by 28 pixels and ten classes. A failure ends the program with its message. */
#ifndef CONV_NET_H
#define CONV_NET_H

#include "gpu/tensor.h"

enum { conv_net_parameters = 6 };

typedef struct conv_net {
  gpu_tensor* parameters[conv_net_parameters]; /* The weights and bias of two convolutions and a linear layer. */
  gpu_optimizer* optimizer;
} conv_net;

void check(gpu_status status);

conv_net conv_net_create(gpu_context* context, double learning_rate);
void conv_net_destroy(conv_net* net);
/* Of images [count, 1, 28, 28]. */
gpu_tensor* conv_net_logits(const conv_net* net, const gpu_tensor* images);
/* One step of Adam. Returns the loss before it. */
gpu_tensor* conv_net_train(const conv_net* net, const gpu_tensor* images, const gpu_tensor* labels);

#endif
