// The keys, texts, models and word lists of gpu/cipher.h.
#include "capi/cipher_handles.hpp"
#include "capi/cipher_options.g.hpp"
#include "libgpu/cipher/families/family_keys.hpp"

using namespace libgpu;
using namespace libgpu::capi;
using namespace libgpu::cipher;

gpu_cipher_words::gpu_cipher_words(WordList given) : list(std::move(given)) {
  for (const Spelling& word : list.words) {
    written.push_back(list.written(word));
    sets.push_back(set_of(word));
  }
  words = pointers_to(written);
}

namespace {

static_assert(static_cast<int>(SymbolKind::tokens) == GPU_CIPHER_SYMBOLS_TOKENS &&
              static_cast<int>(Spacing::enciphered) == GPU_CIPHER_SPACES_ENCIPHERED &&
              static_cast<int>(Language::latin) == GPU_CIPHER_LANGUAGE_LA);

// The two sources of text.
io::Text from_string(const char* content) { return io::decode_text({"the text", utf8_text(content, "the text")}); }
io::Text from_file(const char* path) { return io::decode_text(io::read_input(text_of(path, "path"))); }
using Source = io::Text (*)(const char*);

gpu_status make_text(Source source, const char* given, const gpu_cipher_text_options* options, gpu_cipher_text** text) {
  return guard([&] {
    gpu_cipher_text*& created = fresh(text, "text");
    TextOptions reading;
    load(read_options(options), reading);
    created = new gpu_cipher_text{parse_ciphertext(source(given), reading)};
  });
}

gpu_status make_text(Source source, const char* given, gpu_cipher_symbols symbols, gpu_cipher_spaces spaces,
                     gpu_cipher_text** text) {
  auto options = default_options<gpu_cipher_text_options>();
  options.symbols = symbols;
  options.spaces = spaces;
  return make_text(source, given, &options, text);
}

gpu_status make_model(Source source, int64_t count, const char* const* given, const gpu_cipher_model_options* options,
                      gpu_cipher_model** model) {
  return guard([&] {
    gpu_cipher_model*& created = fresh(model, "model");
    ModelOptions counting;
    load(read_options(options), counting);
    std::vector<io::Text> texts;
    for (const char* each : span_of(given, count, "the corpus")) texts.push_back(source(each));
    created = new gpu_cipher_model{count_grams(texts, counting)};
  });
}

gpu_status make_model(Source source, int64_t count, const char* const* given, int64_t order, const char* credit,
                      gpu_cipher_model** model) {
  auto options = default_options<gpu_cipher_model_options>();
  options.order = order;
  options.credit = credit;
  return make_model(source, count, given, &options, model);
}

gpu_status make_words(Source source, const char* given, const gpu_cipher_words_options* options,
                      gpu_cipher_words** words) {
  return guard([&] {
    gpu_cipher_words*& created = fresh(words, "words");
    WordOptions reading;
    load(read_options(options), reading);
    created = new gpu_cipher_words(parse_words(source(given), reading));
  });
}

}  // namespace

gpu_status gpu_cipher_key_create(int64_t count, const char* const* symbols, const char* const* letters,
                                 gpu_cipher_key** key) {
  return guard([&] {
    gpu_cipher_key*& created = fresh(key, "key");
    require(count > 0, "count is {}; a key has at least one symbol", count);
    KeyBuilder pairs;
    for (Index i = 0; i < count; ++i) {
      pairs.add(utf8_text(span_of(symbols, count, "symbols")[i], "a symbol"),
                utf8_text(span_of(letters, count, "letters")[i], "a letter"), "the key", Status::bad_argument);
    }
    created = new gpu_cipher_key{pairs.key()};
  });
}

gpu_status gpu_cipher_key_read(const char* path, gpu_cipher_key** key) {
  return guard([&] {
    gpu_cipher_key*& created = fresh(key, "key");
    created = new gpu_cipher_key{read_key(text_of(path, "path"))};
  });
}

gpu_status gpu_cipher_key_write(const gpu_cipher_key* key, const char* path) {
  return guard([&] { write_key(text_of(path, "path"), deref(key, "key").key); });
}

void gpu_cipher_key_destroy(gpu_cipher_key* key) { delete key; }

gpu_status gpu_cipher_key_get_info(const gpu_cipher_key* key, gpu_cipher_key_info* info, int64_t struct_size) {
  return guard([&] {
    const gpu_cipher_key& self = deref(key, "key");
    write_struct(info, struct_size, {0, std::ssize(self.symbols), self.symbols.data(), self.letters.data()}, "info");
  });
}

gpu_status gpu_cipher_text_options_init(gpu_cipher_text_options* options, int64_t struct_size) {
  return init_options(options, struct_size);
}

gpu_status gpu_cipher_text_create_with_options(const char* content, const gpu_cipher_text_options* options,
                                               gpu_cipher_text** text) {
  return make_text(from_string, content, options, text);
}

gpu_status gpu_cipher_text_read_with_options(const char* path, const gpu_cipher_text_options* options,
                                             gpu_cipher_text** text) {
  return make_text(from_file, path, options, text);
}

gpu_status gpu_cipher_text_create(const char* content, gpu_cipher_symbols symbols, gpu_cipher_spaces spaces,
                                  gpu_cipher_text** text) {
  return make_text(from_string, content, symbols, spaces, text);
}

gpu_status gpu_cipher_text_read(const char* path, gpu_cipher_symbols symbols, gpu_cipher_spaces spaces,
                                gpu_cipher_text** text) {
  return make_text(from_file, path, symbols, spaces, text);
}

void gpu_cipher_text_destroy(gpu_cipher_text* text) { delete text; }

gpu_status gpu_cipher_text_get_info(const gpu_cipher_text* text, gpu_cipher_text_info* info, int64_t struct_size) {
  return guard([&] {
    const Ciphertext& self = deref(text, "text").text;
    write_struct(
        info, struct_size,
        {0, self.length(), std::ssize(self.symbols), text->symbols.data(), static_cast<gpu_cipher_symbols>(self.kind),
         static_cast<gpu_cipher_spaces>(self.spacing), text->warnings.c_str()},
        "info");
  });
}

gpu_status gpu_cipher_text_translate(const gpu_cipher_text* text, const gpu_cipher_key* key, char* plaintext,
                                     int64_t capacity, int64_t* size, int64_t* unknown) {
  return guard([&] {
    Index missing = 0;
    const std::string result = decipher(deref(text, "text").text, deref(key, "key").key, missing);
    deref(size, "size") = std::ssize(result) + 1;
    if (unknown != nullptr) *unknown = missing;
    require(capacity == 0 || capacity >= *size, "capacity is {}, but the plaintext needs {} bytes", capacity, *size);
    if (capacity > 0) std::copy_n(result.c_str(), *size, &deref(plaintext, "plaintext"));
  });
}

gpu_status gpu_cipher_model_options_init(gpu_cipher_model_options* options, int64_t struct_size) {
  return init_options(options, struct_size);
}

gpu_status gpu_cipher_model_create_with_options(int64_t count, const char* const* texts,
                                                const gpu_cipher_model_options* options, gpu_cipher_model** model) {
  return make_model(from_string, count, texts, options, model);
}

gpu_status gpu_cipher_model_create_from_files_with_options(int64_t count, const char* const* paths,
                                                           const gpu_cipher_model_options* options,
                                                           gpu_cipher_model** model) {
  return make_model(from_file, count, paths, options, model);
}

gpu_status gpu_cipher_model_create(int64_t count, const char* const* texts, int64_t order, const char* credit,
                                   gpu_cipher_model** model) {
  return make_model(from_string, count, texts, order, credit, model);
}

gpu_status gpu_cipher_model_create_from_files(int64_t count, const char* const* paths, int64_t order,
                                              const char* credit, gpu_cipher_model** model) {
  return make_model(from_file, count, paths, order, credit, model);
}

gpu_status gpu_cipher_model_create_built_in(gpu_cipher_language language, gpu_cipher_model** model) {
  return guard([&] {
    gpu_cipher_model*& created = fresh(model, "model");
    const auto own = enum_of(language, Language::english, Language::latin, "language");
    created = new gpu_cipher_model{unpack_model(own)};
  });
}

gpu_status gpu_cipher_model_create_english(gpu_cipher_model** model) {
  return gpu_cipher_model_create_built_in(GPU_CIPHER_LANGUAGE_EN, model);
}

gpu_status gpu_cipher_model_read(const char* path, gpu_cipher_model** model) {
  return guard([&] {
    gpu_cipher_model*& created = fresh(model, "model");
    const io::Input input = io::read_input(text_of(path, "path"));
    created = new gpu_cipher_model{parse_model(input.name, input.bytes)};
  });
}

gpu_status gpu_cipher_model_write(const gpu_cipher_model* model, const char* path) {
  return guard([&] { write_model(text_of(path, "path"), *deref(model, "model").model); });
}

void gpu_cipher_model_destroy(gpu_cipher_model* model) { delete model; }

gpu_status gpu_cipher_model_get_info(const gpu_cipher_model* model, gpu_cipher_model_info* info, int64_t struct_size) {
  return guard([&] {
    const LanguageModel& self = *deref(model, "model").model;
    write_struct(info, struct_size,
                 {0, self.order, self.gap(), model->letters.data(), self.letters_seen(), self.credit.c_str()}, "info");
  });
}

gpu_status gpu_cipher_words_options_init(gpu_cipher_words_options* options, int64_t struct_size) {
  return init_options(options, struct_size);
}

gpu_status gpu_cipher_words_create(const char* content, const gpu_cipher_words_options* options,
                                   gpu_cipher_words** words) {
  return make_words(from_string, content, options, words);
}

gpu_status gpu_cipher_words_read(const char* path, const gpu_cipher_words_options* options, gpu_cipher_words** words) {
  return make_words(from_file, path, options, words);
}

void gpu_cipher_words_destroy(gpu_cipher_words* words) { delete words; }

gpu_status gpu_cipher_words_get_info(const gpu_cipher_words* words, gpu_cipher_words_info* info, int64_t struct_size) {
  return guard([&] {
    const gpu_cipher_words& self = deref(words, "words");
    write_struct(info, struct_size,
                 {0, std::ssize(self.words), self.words.data(), self.sets.data(), std::ssize(self.letters),
                  self.letters.data(), self.warnings.c_str()},
                 "info");
  });
}
