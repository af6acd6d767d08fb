// Words, as sets of letters, times binary matrices.
#pragma once

#include <span>

#include "libgpu/cipher/kernels/word_jobs.hpp"
#include "libgpu/core/context.hpp"

namespace libgpu::cipher {

/// `mappings` has `letters` rows for each, and `results` a set for each mapping and word. On a GPU's context each of
/// the three may be in its memory or the host's.
void translate(Context& context, int letters, std::span<const LetterSet> words, std::span<const LetterSet> mappings,
               LetterSet* results);

/// Between rows of `letters` bytes, each 0 or 1, and sets.
void pack(int letters, std::span<const std::uint8_t> matrix, LetterSet* sets);
void unpack(int letters, std::span<const LetterSet> sets, std::uint8_t* matrix);

/// Refuses a size of alphabet that no set holds.
int checked_letters(Index letters);

}  // namespace libgpu::cipher
