// The reading of ciphertexts, and gpucli cipher analyze, model and translate.
#include "cipher.hpp"
#include "outputs.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <span>

namespace gpucli {
namespace {

struct AnalyzeCipher {
  TextFlags input;
  std::string model_path;

  std::vector<Option> options() {
    return joined(
        {input.options(),
         {{"--model", &model_path, "A language model, as `cipher model` writes it (default: the built-in ones)"}}});
  }

  void operator()(Session& session) const {
    const gpu::cipher::Text text = input.read(session);
    const auto model = read_model(model_path);
    std::optional<gpu::cipher::Analysis> analysis;
    session.timed([&] { analysis = analyze(text, model ? &*model : nullptr); });
    const auto info = analysis->info();
    const auto read = text.info();
    Json& json = session.json() = {
        {"families", Json::array()},
        {"probabilities", std::vector(info.probabilities, info.probabilities + info.family_count)},
        {"index_of_coincidence", info.index_of_coincidence},
        {"periods", std::vector(info.periods, info.periods + info.period_count)},
        {"period_coincidences", std::vector(info.period_coincidences, info.period_coincidences + info.period_count)},
        {"entropy", info.entropy},
        {"length", read.length},
        {"symbols", read.symbol_count}};
    Words likely;
    for (std::int64_t i = 0; i < info.family_count; ++i) {
      const std::string family = word_for<gpu::cipher::Family>(info.families[i]);
      json["families"].push_back(family);
      if (info.probabilities[i] >= 0.005)
        likely.push_back(fmt::format("{} {:.0f}%", family, 100 * info.probabilities[i]));
    }
    Words periods;
    for (std::int64_t i = 0; i < info.period_count; ++i)
      periods.push_back(fmt::format("{} (index {:.4f})", info.periods[i], info.period_coincidences[i]));
    session.line("families", fmt::format("{}", fmt::join(likely, ", ")));
    session.detail("periods", periods.empty() ? "none" : fmt::format("{}", fmt::join(periods, ", ")));
    session.detail("index", fmt::format("{:.4f} of coincidence; English has 0.066, and random letters 0.038",
                                        info.index_of_coincidence));
    session.detail("entropy", fmt::format("{:.2f} bits a symbol", info.entropy));
    session.detail("cipher", fmt::format("{} {} of {} kinds", read.length,
                                         word_for<gpu::cipher::Symbols>(read.symbol_kind), read.symbol_count));
  }
};

struct BuildModel {
  std::vector<std::string> paths;
  gpu::cipher::ModelOptions settings;
  std::string out;

  std::vector<Option> options() {
    return joined(
        {{{"CORPUS", &paths, "Text in the language"}}, flags_of(settings), {{"--out", &out, "The model's file"}}});
  }

  void operator()(Session& session) const {
    if (out.empty()) throw UsageError("--out is required");
    check_outputs({{out, {".ngrams"}}}, paths);
    std::optional<gpu::cipher::Model> model;
    session.timed([&] { model = gpu::cipher::Model::from_files({paths.begin(), paths.end()}, settings); });
    model->write(out);
    const auto info = model->info();
    const std::string alphabet = fmt::format("{}", fmt::join(std::span(info.letters, info.letter_count), ""));
    if (constexpr std::int64_t little = 100'000; info.corpus_letters < little) {
      session.warn(
          fmt::format("the corpus has only {} letters; short and homophonic ciphers need a model of a million or more",
                      info.corpus_letters));
    }
    session.json() = {{"order", info.order}, {"alphabet", alphabet}, {"letters", info.corpus_letters}};
    session.line("model", fmt::format("{}-grams of {} letters", info.order, info.corpus_letters));
    session.detail("alphabet", alphabet);
    session.detail("written", out);
  }
};

struct TranslateCipher {
  TextFlags input;
  std::string key_path;

  std::vector<Option> options() {
    std::vector<Option> all = without(input.options(), {"--spaces"});
    all.push_back({"--key", &key_path, "JSON as `solve` and `match` give it, or lines of a symbol and its letter"});
    return all;
  }

  void operator()(Session& session) const {
    if (key_path.empty()) throw UsageError("--key is required");
    const gpu::cipher::Key key = gpu::cipher::read_key(key_path);
    const gpu::cipher::Text text = input.read(session);
    gpu::cipher::Translation translation;
    session.timed([&] { translation = text.translate(key); });
    const auto& [plaintext, unknown] = translation;
    if (unknown > 0)
      session.warn(fmt::format("the key has no letter for {} of the text's symbols, which are shown as _", unknown));
    session.json() = {{"text", plaintext}, {"unknown", unknown}};
    session.line("", plaintext);
  }
};

}  // namespace

std::vector<Option> TextFlags::options() {
  return joined({{{"FILE", &path, "The ciphertext: letters, signs, numbers or IVTFF"}}, flags_of(reading)});
}

gpu::cipher::Text TextFlags::read(Session& session) const {
  auto text = gpu::cipher::Text::read(path, reading);
  session.warn(text.info().warnings);
  return text;
}

std::optional<gpu::cipher::Model> read_model(const std::string& path) {
  return path.empty() ? std::nullopt : std::optional(gpu::cipher::Model::read(path));
}

Json json_of(const gpu::cipher::Key& key) {
  Json pairs = Json::object();
  for (const auto& [symbol, letter] : key) pairs[symbol] = letter;
  return pairs;
}

std::string text_of(const gpu::cipher::Key& key) {
  std::string text;
  for (const auto& [symbol, letter] : key) text += fmt::format("{}{}={}", text.empty() ? "" : " ", symbol, letter);
  return text;
}

Command cipher_analyze_command() {
  return make_command<AnalyzeCipher>("cipher", "analyze", "Give a cipher's statistics and its likely families",
                                     "gpucli cipher analyze cipher.txt");
}

Command cipher_model_command() {
  return make_command<BuildModel>("cipher", "model", "Build a language's n-gram model from text",
                                  "gpucli cipher model latin/*.txt --out latin.ngrams");
}

Command cipher_translate_command() {
  return make_command<TranslateCipher>("cipher", "translate", "Apply a key to a text",
                                       "gpucli cipher translate cipher.txt --key key.json");
}

}  // namespace gpucli
