/// @file
/// Breaking substitution ciphers, for C++20. core.hpp states the conventions, and cipher.h documents each call.
#pragma once

#include "gpu/core.hpp"

namespace gpu::cipher {

enum class Symbols : std::uint8_t {
  automatic = GPU_CIPHER_SYMBOLS_AUTO,
  letters = GPU_CIPHER_SYMBOLS_LETTERS,
  characters = GPU_CIPHER_SYMBOLS_CHARACTERS,
  tokens = GPU_CIPHER_SYMBOLS_TOKENS
};
enum class Spaces : std::uint8_t {
  automatic = GPU_CIPHER_SPACES_AUTO,
  words = GPU_CIPHER_SPACES_WORDS,
  none = GPU_CIPHER_SPACES_NONE,
  enciphered = GPU_CIPHER_SPACES_ENCIPHERED
};
enum class Kind : std::uint8_t {
  automatic = GPU_CIPHER_KIND_AUTO,
  simple = GPU_CIPHER_KIND_SIMPLE,
  homophonic = GPU_CIPHER_KIND_HOMOPHONIC
};
enum class Ending : std::uint8_t {
  finished = GPU_CIPHER_ENDING_FINISHED,
  agreed = GPU_CIPHER_ENDING_AGREED,
  time_limit = GPU_CIPHER_ENDING_TIME_LIMIT,
  cancelled = GPU_CIPHER_ENDING_CANCELLED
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

struct Translation {
  std::string plaintext{};
  Index unknown = 0;  ///< How many different symbols the key lacks.
};

struct TextOptions {
  Symbols symbols = Symbols::automatic;
  Spaces spaces = Spaces::automatic;
  std::optional<Index> title_lines{};
  std::string transcriber{};
};

class Text : public detail::Owner<gpu_cipher_text> {
 public:
  using Owner::Owner;
  explicit Text(const std::string& content, Symbols symbols = Symbols::automatic, Spaces spaces = Spaces::automatic)
      : Owner(detail::create<gpu_cipher_text>(gpu_cipher_text_create, detail::text(content), detail::code(symbols),
                                              detail::code(spaces))) {}
  static Text read(const Path& path, Symbols symbols = Symbols::automatic, Spaces spaces = Spaces::automatic) {
    return Text(detail::create<gpu_cipher_text>(gpu_cipher_text_read, detail::text(path), detail::code(symbols),
                                                detail::code(spaces)));
  }
  Text(const std::string& content, const TextOptions& options)
      : Owner(open(gpu_cipher_text_create_with_options, detail::text(content), options)) {}
  static Text read(const Path& path, const TextOptions& options) {
    return Text(open(gpu_cipher_text_read_with_options, detail::text(path), options));
  }

  [[nodiscard]] gpu_cipher_text_info info() const {
    return detail::filled<gpu_cipher_text_info>(gpu_cipher_text_get_info, get());
  }
  [[nodiscard]] Translation translate(const Key& key) const {
    const auto handle = detail::convert(key);
    Translation result;
    Index size = 0;
    check(gpu_cipher_text_translate(get(), handle.get(), nullptr, 0, &size, nullptr));
    result.plaintext.resize(size);
    check(gpu_cipher_text_translate(get(), handle.get(), result.plaintext.data(), size, &size, &result.unknown));
    result.plaintext.pop_back();
    return result;
  }

 private:
  template <class Function>
  static detail::Handle<gpu_cipher_text> open(Function function, const char* source, const TextOptions& options) {
    auto given = detail::filled<gpu_cipher_text_options>(gpu_cipher_text_options_init);
    given.symbols = detail::code(options.symbols);
    given.spaces = detail::code(options.spaces);
    detail::set_if_given(given.title_lines, options.title_lines);
    given.transcriber = detail::text_or_null(options.transcriber);
    return detail::create<gpu_cipher_text>(function, source, &given);
  }
};

class Model : public detail::Owner<gpu_cipher_model> {
 public:
  using Owner::Owner;

  static Model english() { return Model(detail::create<gpu_cipher_model>(gpu_cipher_model_create_english)); }
  static Model read(const Path& path) {
    return Model(detail::create<gpu_cipher_model>(gpu_cipher_model_read, detail::text(path)));
  }
  static Model from_texts(const Strings& texts, Index order, const std::string& credit = {}) {
    return learn(gpu_cipher_model_create, detail::texts(texts), order, credit);
  }
  static Model from_files(const std::vector<Path>& paths, Index order, const std::string& credit = {}) {
    return learn(gpu_cipher_model_create_from_files, detail::texts(paths), order, credit);
  }

  [[nodiscard]] gpu_cipher_model_info info() const {
    return detail::filled<gpu_cipher_model_info>(gpu_cipher_model_get_info, get());
  }
  void write(const Path& path) const { check(gpu_cipher_model_write(get(), detail::text(path))); }

 private:
  template <class Function>
  static Model learn(Function function, const std::vector<const char*>& from, Index order, const std::string& credit) {
    return Model(
        detail::create<gpu_cipher_model>(function, std::ssize(from), from.data(), order, detail::text(credit)));
  }
};

struct Crib {
  std::string text{};
  std::optional<Index> position{};  ///< Among the symbols, from 0; empty for anywhere.
};

struct SolveOptions {
  Kind kind = Kind::automatic;
  Index top = 1;
  double time_limit = 0;
  Index chains = 0;
  Index rounds = 0;
  std::uint64_t seed = 0;
  std::vector<Crib> cribs{};
  Key fixed{};
  Monitor monitor{};
};

struct Solution {
  std::string plaintext;
  Key key;
  double score = 0;
};

class Solutions : public detail::Owner<gpu_cipher_solutions> {
 public:
  using Owner::Owner;

  [[nodiscard]] gpu_cipher_solutions_info info() const {
    return detail::filled<gpu_cipher_solutions_info>(gpu_cipher_solutions_get_info, get());
  }
  [[nodiscard]] Ending ending() const { return static_cast<Ending>(info().ending); }
  [[nodiscard]] bool confident() const { return info().confident != 0; }
  /// Rank 0 is the best.
  [[nodiscard]] Solution solution(Index index = 0) const {
    const auto found = detail::filled<gpu_cipher_solution>(gpu_cipher_solutions_get_solution, get(), index);
    return {.plaintext = found.plaintext, .key = detail::convert(found.key), .score = found.score};
  }
};

}  // namespace gpu::cipher

namespace gpu::detail {

/// What the options of a solve and of a match have in common.
template <class Struct, class Options>
void set_effort(Struct& given, const Options& options, Relay& relay) {
  given.top = options.top;
  given.time_limit = options.time_limit;
  given.chains = options.chains;
  given.rounds = options.rounds;
  given.seed = options.seed;
  given.progress = Relay::on_progress;
  given.user_data = &relay;
}

}  // namespace gpu::detail

namespace gpu::cipher {

inline Solutions solve(const Context& context, const Text& text, const Model& model, const SolveOptions& options = {}) {
  std::vector<const char*> cribs;
  std::vector<Index> positions;
  for (const Crib& crib : options.cribs) {
    cribs.push_back(detail::text(crib.text));
    positions.push_back(crib.position.value_or(-1));
  }
  const auto fixed = options.fixed.empty() ? nullptr : detail::convert(options.fixed);
  detail::Relay relay(options.monitor);
  auto given = detail::filled<gpu_cipher_solve_options>(gpu_cipher_solve_options_init);
  detail::set_effort(given, options, relay);
  given.kind = detail::code(options.kind);
  given.crib_count = std::ssize(cribs);
  given.cribs = cribs.data();
  given.crib_positions = positions.data();
  given.fixed = fixed.get();
  return Solutions(
      relay.create<gpu_cipher_solutions>(gpu_cipher_solve, context.get(), text.get(), model.get(), &given));
}

}  // namespace gpu::cipher
