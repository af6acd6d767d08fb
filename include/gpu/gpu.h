/** @file
 * All of libgpu's C interface. core.h states the conventions. */
#ifndef GPU_GPU_H
#define GPU_GPU_H

#include "gpu/cipher.h"
#include "gpu/core.h"
#include "gpu/gemm.h"
#include "gpu/ising.h"
#include "gpu/ising_model.h"
#include "gpu/mlp.h"
#include "gpu/ranks.h"
#include "gpu/tensor.h"

#endif
