// What the cipher commands share.
#pragma once

#include "gpu/cipher.hpp"
#include "options.g.hpp"
#include "session.hpp"

namespace gpucli {

/// The flags that name a ciphertext's file and say how to read it.
struct TextFlags {
  std::string path;
  gpu::cipher::TextOptions reading;

  std::vector<Option> options();
  gpu::cipher::Text read(Session& session) const;
};

/// Empty if the path is.
std::optional<gpu::cipher::Model> read_model(const std::string& path);

Json json_of(const gpu::cipher::Key& key);
/// The key on one line, such as "a=X b=Y".
std::string text_of(const gpu::cipher::Key& key);

}  // namespace gpucli
