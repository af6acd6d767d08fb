// Which letter each symbol stands for.
#pragma once

#include <unordered_map>

#include "libgpu/cipher/text/ciphertext.hpp"
#include "libgpu/core/error.hpp"

namespace libgpu::cipher {

struct Key {
  std::vector<std::string> symbols;
  std::vector<std::string> letters;
};

class KeyBuilder {
 public:
  /// Refuses a symbol that is empty or already has another letter. `place` starts the message.
  void add(const std::string& symbol, const std::string& letter, const std::string& place,
           Status refusal = Status::bad_file);
  [[nodiscard]] const Key& key() const { return key_; }

 private:
  Key key_;
  std::unordered_map<std::string, std::size_t> places_;
};

/// JSON, or lines of a symbol and its letter.
Key read_key(const std::string& path);
Key parse_key(const io::Text& text);
/// As JSON.
void write_key(const std::string& path, const Key& key);

/// A symbol that the key lacks becomes _, and is counted in `unknown`. A text whose kind of symbol was guessed is read
/// as the key's kind, if the key then fits it better.
std::string apply_key(const Ciphertext& text, const Key& key, std::int64_t& unknown);

}  // namespace libgpu::cipher
