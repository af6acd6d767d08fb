/// @file
/// Keys and cribs of substitution ciphers, for C++20. cipher.h documents each call.
#pragma once

#include "gpu/core.hpp"

namespace gpu::cipher {

/// Plaintext that is known to occur.
struct Crib {
  std::string text{};
  std::optional<Index> position{};  ///< Among the symbols, from 0; empty for anywhere.
};

/// Each symbol with its letter, which is "" for none.
using Key = std::vector<std::pair<std::string, std::string>>;

}  // namespace gpu::cipher

namespace gpu::detail {

inline Handle<gpu_cipher_key> convert(const cipher::Key& key) {
  std::vector<const char*> symbols;
  std::vector<const char*> letters;
  for (const auto& [symbol, letter] : key) {
    symbols.push_back(text(symbol));
    letters.push_back(text(letter));
  }
  return create<gpu_cipher_key>(gpu_cipher_key_create, std::ssize(key), symbols.data(), letters.data());
}

inline cipher::Key convert(const gpu_cipher_key* handle) {
  const auto info = filled<gpu_cipher_key_info>(gpu_cipher_key_get_info, handle);
  cipher::Key key;
  for (Index i = 0; i < info.count; ++i) key.emplace_back(info.symbols[i], info.letters[i]);
  return key;
}

}  // namespace gpu::detail

namespace gpu::cipher {

inline Key read_key(const Path& path) {
  return detail::convert(detail::create<gpu_cipher_key>(gpu_cipher_key_read, detail::text(path)).get());
}
inline void write_key(const Path& path, const Key& key) {
  check(gpu_cipher_key_write(detail::convert(key).get(), detail::text(path)));
}

}  // namespace gpu::cipher
