// The handles that both files of cipher functions use.
#pragma once

#include "capi/guard.hpp"
#include "gpu/cipher.h"
#include "libgpu/cipher/model/built_in.hpp"
#include "libgpu/cipher/text/key.hpp"
#include "libgpu/cipher/text/word_list.hpp"

// The pointers are to the strings of vectors, which stay where they are when a handle is moved.

struct gpu_cipher_key {
  libgpu::cipher::Key key;
  std::vector<const char*> symbols = libgpu::capi::pointers_to(key.symbols);
  std::vector<const char*> letters = libgpu::capi::pointers_to(key.letters);
};

struct gpu_cipher_text {
  libgpu::cipher::Ciphertext text;
  std::vector<const char*> symbols = libgpu::capi::pointers_to(text.symbols);
  std::string warnings = libgpu::capi::join_lines(text.warnings);
};

struct gpu_cipher_model {
  std::unique_ptr<libgpu::cipher::LanguageModel> model;
  std::vector<const char*> letters = libgpu::capi::pointers_to(model->alphabet);
};

struct gpu_cipher_words {
  explicit gpu_cipher_words(libgpu::cipher::WordList given);

  libgpu::cipher::WordList list;
  std::vector<std::string> written;
  std::vector<const char*> words;
  std::vector<std::uint64_t> sets;
  std::vector<const char*> letters = libgpu::capi::pointers_to(list.alphabet);
  std::string warnings = libgpu::capi::join_lines(list.warnings);
};
