// Tells a cipher's own lines from what people write around them.
#pragma once

#include "libgpu/cipher/text/ciphertext.hpp"

namespace libgpu::cipher {

/// Takes titles, clues, closing remarks, comments and line numbers out of `lines`, with a warning for each kind. A line
/// that is written like the rest stays. A first line that could be either is refused, unless the options settle it.
void drop_remarks(const std::string& name, std::vector<std::string_view>& lines, const TextOptions& options,
                  std::vector<std::string>& warnings);

}  // namespace libgpu::cipher
