/// @file
/// Breaking classical ciphers, for C++20. core.hpp states the conventions, and cipher.h documents each call.
#pragma once

#include "gpu/cipher_key.hpp"
#include "gpu/cipher_options.g.hpp"

namespace gpu::cipher {

struct Translation {
  std::string plaintext{};
  Index unknown = 0;  ///< How many different symbols the key lacks.
};

class Text : public detail::Owner<gpu_cipher_text> {
 public:
  using Owner::Owner;
  explicit Text(const std::string& content, Symbols symbols = Symbols::automatic, Spaces spaces = Spaces::automatic)
      : Text(content, {.symbols = symbols, .spaces = spaces}) {}
  static Text read(const Path& path, Symbols symbols = Symbols::automatic, Spaces spaces = Spaces::automatic) {
    return read(path, {.symbols = symbols, .spaces = spaces});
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
    const gpu_cipher_text_options given = detail::plain_options(options);
    return detail::create<gpu_cipher_text>(function, source, &given);
  }
};

class Model : public detail::Owner<gpu_cipher_model> {
 public:
  using Owner::Owner;

  static Model built_in(Language language) {
    return Model(
        detail::create<gpu_cipher_model>(gpu_cipher_model_create_built_in, static_cast<gpu_cipher_language>(language)));
  }
  static Model english() { return built_in(Language::en); }
  static Model read(const Path& path) {
    return Model(detail::create<gpu_cipher_model>(gpu_cipher_model_read, detail::text(path)));
  }
  static Model from_texts(const Strings& texts, const ModelOptions& options) {
    return learn(gpu_cipher_model_create_with_options, detail::texts(texts), options);
  }
  static Model from_files(const std::vector<Path>& paths, const ModelOptions& options) {
    return learn(gpu_cipher_model_create_from_files_with_options, detail::texts(paths), options);
  }
  static Model from_texts(const Strings& texts, Index order, const std::string& credit = {}) {
    return from_texts(texts, {.order = order, .credit = credit});
  }
  static Model from_files(const std::vector<Path>& paths, Index order, const std::string& credit = {}) {
    return from_files(paths, {.order = order, .credit = credit});
  }

  [[nodiscard]] gpu_cipher_model_info info() const {
    return detail::filled<gpu_cipher_model_info>(gpu_cipher_model_get_info, get());
  }
  void write(const Path& path) const { check(gpu_cipher_model_write(get(), detail::text(path))); }

 private:
  template <class Function>
  static Model learn(Function function, const std::vector<const char*>& from, const ModelOptions& options) {
    const gpu_cipher_model_options given = detail::plain_options(options);
    return Model(detail::create<gpu_cipher_model>(function, std::ssize(from), from.data(), &given));
  }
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
  [[nodiscard]] Family family() const { return static_cast<Family>(info().family); }
  [[nodiscard]] Language language() const { return static_cast<Language>(info().language); }
  /// The best is at index 0.
  [[nodiscard]] Solution solution(Index index = 0) const {
    const auto found = entry(index);
    return {.plaintext = found.plaintext, .key = detail::convert(found.key), .score = found.score};
  }
  /// A solution's plaintext, with breaks between its words where it has none.
  [[nodiscard]] std::string words(Index index = 0) const { return entry(index).words; }
  /// A solution's key on one line, such as "keyword LEMON". It leaves out a substitution's alphabet.
  [[nodiscard]] std::string description(Index index = 0) const { return entry(index).description; }

 private:
  [[nodiscard]] gpu_cipher_solution entry(Index index) const {
    return detail::filled<gpu_cipher_solution>(gpu_cipher_solutions_get_solution, get(), index);
  }
};

class Analysis : public detail::Owner<gpu_cipher_analysis> {
 public:
  using Owner::Owner;

  [[nodiscard]] gpu_cipher_analysis_info info() const {
    return detail::filled<gpu_cipher_analysis_info>(gpu_cipher_analysis_get_info, get());
  }
  /// The likeliest first.
  [[nodiscard]] std::vector<Family> families() const {
    const auto own = info();
    std::vector<Family> all;
    all.reserve(own.family_count);
    for (Index i = 0; i < own.family_count; ++i) all.push_back(static_cast<Family>(own.families[i]));
    return all;
  }
};

/// Without a model, the plaintext may be in any built-in language.
inline Analysis analyze(const Text& text, const Model* model = nullptr) {
  return Analysis(
      detail::create<gpu_cipher_analysis>(gpu_cipher_analyze, text.get(), model == nullptr ? nullptr : model->get()));
}

/// Without a model, the built-in languages are tried.
inline Solutions solve(const Context& context, const Text& text, const Model* model, const SolveOptions& options) {
  std::vector<const char*> cribs;
  std::vector<Index> positions;
  for (const Crib& crib : options.cribs) {
    cribs.push_back(detail::text(crib.text));
    positions.push_back(crib.position.value_or(-1));
  }
  const auto fixed = options.fixed.empty() ? nullptr : detail::convert(options.fixed);
  detail::Relay relay(options.monitor);
  gpu_cipher_solve_options given = detail::plain_options(options);
  given.progress = detail::Relay::on_progress;
  given.user_data = &relay;
  given.crib_count = std::ssize(cribs);
  given.cribs = cribs.data();
  given.crib_positions = positions.data();
  given.fixed = fixed.get();
  return Solutions(relay.create<gpu_cipher_solutions>(gpu_cipher_solve, context.get(), text.get(),
                                                      model == nullptr ? nullptr : model->get(), &given));
}
inline Solutions solve(const Context& context, const Text& text, const SolveOptions& options = {}) {
  return solve(context, text, nullptr, options);
}
inline Solutions solve(const Context& context, const Text& text, const Model& model, const SolveOptions& options = {}) {
  return solve(context, text, &model, options);
}

}  // namespace gpu::cipher
