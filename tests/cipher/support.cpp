#include "tests/cipher/support.hpp"

#include <algorithm>
#include <random>

namespace testing {

const std::string passage =
    "The keeper of the lighthouse had not spoken to anyone for eleven days when the small boat appeared below the\n"
    "rocks. He watched it from the gallery, and wondered who would be foolish enough to cross the water in such\n"
    "weather. By the time he had climbed down the stairs, a woman was already standing at his door with a wooden box\n"
    "under her arm. She said that her father had once lived in the tower, and that he had left something behind the\n"
    "third stone of the kitchen wall. They didn't find it that night, but in the morning, when the wind had fallen "
    "and\n"
    "the sun came through the window, they noticed a mark which neither of them had seen before. It was the first\n"
    "letter of her own name, and beneath it lay a bundle of papers tied with black string.";

std::string letters_in(const std::string& text) {
  std::string letters;
  for (const char c : text) letters.append(std::isalpha(c) != 0 ? 1 : 0, static_cast<char>(std::toupper(c)));
  return letters;
}

std::string substituted(std::string text, unsigned seed) {
  std::string key = "abcdefghijklmnopqrstuvwxyz";
  std::ranges::shuffle(key, std::mt19937(seed));
  for (char& c : text) {
    if (std::isalpha(c) != 0) c = static_cast<char>(key[std::tolower(c) - 'a'] + (c - std::tolower(c)));
  }
  return text;
}

std::shared_ptr<gpu_cipher_text> text_of(const std::string& content, gpu_cipher_symbols symbols,
                                         gpu_cipher_spaces spaces) {
  return owned(gpu_cipher_text_destroy, gpu_cipher_text_create, content.c_str(), symbols, spaces);
}

std::shared_ptr<gpu_cipher_words> words_of(const std::string& content, const gpu_cipher_words_options* options) {
  return owned(gpu_cipher_words_destroy, gpu_cipher_words_create, content.c_str(), options);
}

std::string translated(const std::string& text, const gpu_cipher_key* key) {
  const auto own = text_of(text);
  int64_t size = 0;
  must(gpu_cipher_text_translate(own.get(), key, nullptr, 0, &size, nullptr));
  std::string plaintext(size, 0);
  must(gpu_cipher_text_translate(own.get(), key, plaintext.data(), size, &size, nullptr));
  return plaintext.substr(0, size - 1);
}

std::shared_ptr<gpu_context> cpu_context(int threads) {
  auto options = asked<gpu_context_options>(gpu_context_options_init);
  options.device = "cpu";
  options.threads = threads;
  return owned(gpu_context_destroy, gpu_context_create, &options);
}

Pairs pairs_of(const gpu_cipher_key* key) {
  const auto info = asked<gpu_cipher_key_info>(gpu_cipher_key_get_info, key);
  Pairs pairs;
  for (int64_t i = 0; i < info.count; ++i) pairs[info.symbols[i]] = info.letters[i];
  return pairs;
}

}  // namespace testing
