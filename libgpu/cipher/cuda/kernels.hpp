// The launchers of the cipher kernels. The GPU must be current.
#pragma once

#include <cuda_runtime_api.h>

#include "libgpu/cipher/kernels/letter_chains.hpp"
#include "libgpu/cipher/kernels/word_jobs.hpp"

namespace libgpu::cipher {

void launch(const LetterChains& job, cudaStream_t stream);
void launch(const WordChains& job, cudaStream_t stream);
void launch(const ScoreKeys& job, cudaStream_t stream);
void launch(const Translate& job, cudaStream_t stream);

}  // namespace libgpu::cipher
