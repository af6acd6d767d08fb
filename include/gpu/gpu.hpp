/// @file
/// All of libgpu for C++20, in headers alone. core.hpp states the conventions, and eigen.hpp adds Eigen overloads.
#pragma once

#include "gpu/cipher.hpp"
#include "gpu/cipher_match.hpp"
#include "gpu/core.hpp"
#include "gpu/gemm.hpp"
#include "gpu/ising.hpp"
#include "gpu/ising_model.hpp"
#include "gpu/mlp.hpp"
#include "gpu/ranks.hpp"
#include "gpu/tensor.hpp"
#include "gpu/training.hpp"
