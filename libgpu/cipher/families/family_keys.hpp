// The keys of all families as users see them. A key that is more than one alphabet is a Key whose entries have names,
// such as "family" and "keyword"; docs/formats.md lists them.
#pragma once

#include "libgpu/cipher/families/latin_text.hpp"
#include "libgpu/cipher/text/key.hpp"

namespace libgpu::cipher {

/// As in options and keys, such as "rail_fence".
std::string word_for(Family family);
/// The family that the key names, or else substitution.
Family family_of(const Key& key);

/// A whole key of a family over a to z.
struct Setting {
  Scheme scheme;
  FamilyKey key;
};

/// Of Caesar and affine ciphers, it is the letter of each of the text's symbols.
Key key_of(const Setting& setting, const Ciphertext& text);
/// Refuses a key that is incomplete, or does not fit a text of `length` letters.
Setting setting_of(const Key& key, int length);
/// On one line, such as "keyword LEMON".
std::string description_of(const Setting& setting);

/// The entries of a substitution's key that say which route lies under it.
Key key_of(const Route& route);
Route route_of(const Key& key, int length);
std::string description_of(const Route& route);

/// The first `count` letters of the plaintext.
Letters decode(const Setting& setting, const LatinText& latin, int count);
/// The plaintext, as a text whose symbols are its letters.
Ciphertext decipher(const Setting& setting, const Ciphertext& text, const LatinText& latin);
/// Applies a key of any family, as apply_key does one of a substitution.
std::string decipher(const Ciphertext& text, const Key& key, std::int64_t& unknown);

}  // namespace libgpu::cipher
