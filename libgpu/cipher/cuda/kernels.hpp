// The launchers of the cipher kernels. The GPU must be current.
#pragma once

#include <cuda_runtime_api.h>

#include "libgpu/cipher/kernels/letter_chains.hpp"
#include "libgpu/cipher/kernels/word_jobs.hpp"

namespace libgpu::cipher {

/// The bytes that the GPU fetches at once. A table's rows are padded to a multiple of them.
constexpr int sector = 32;

struct PadRows {
  Index count;  ///< Of the padded bytes.
  int length;
  int padded;
  const std::uint8_t* from;
  std::uint8_t* to;

  GPU_HOST_DEVICE void operator()(Index item) const {
    const auto row = static_cast<unsigned>(item) / padded;
    const auto place = static_cast<int>(item - (row * padded));
    to[item] = place < length ? from[(row * length) + place] : 0;
  }
};

// letter_chains.cu
void launch(const LetterChains& job, cudaStream_t stream);
void launch(const CopyChains& job, cudaStream_t stream);

// kernels.cu
void launch(const PadRows& job, cudaStream_t stream);
void launch(const WordChains& job, cudaStream_t stream);
void launch(const ScoreKeys& job, cudaStream_t stream);
void launch(const Translate& job, cudaStream_t stream);

}  // namespace libgpu::cipher
