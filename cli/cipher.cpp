// The reading of ciphertexts, and gpucli cipher model and translate.
#include "cipher.hpp"
#include "outputs.hpp"

#include <fmt/format.h>

#include <span>

namespace gpucli {
namespace {

struct BuildModel {
  std::vector<std::string> paths;
  std::int64_t order = 5;
  std::string credit;
  std::string out;

  std::vector<Option> options() {
    return {{"CORPUS", &paths, "Text in the language"},
            {"--order", &order, "Letters in an n-gram, from 2 to 5 (default: 5)", Range::positive},
            {"--credit", &credit, "Where the text is from, to keep in the model"},
            {"--out", &out, "The model's file"}};
  }

  void operator()(Session& session) const {
    if (out.empty()) throw UsageError("--out is required");
    if (order < 2 || order > 5) throw UsageError("--order must be from 2 to 5");
    check_outputs({{out, {".ngrams"}}}, paths);
    std::optional<gpu::cipher::Model> model;
    session.timed([&] { model = gpu::cipher::Model::from_files({paths.begin(), paths.end()}, order, credit); });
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

Command cipher_model_command() {
  return make_command<BuildModel>("cipher", "model", "Build a language's n-gram model from text",
                                  "gpucli cipher model latin/*.txt --out latin.ngrams");
}

Command cipher_translate_command() {
  return make_command<TranslateCipher>("cipher", "translate", "Apply a key to a text",
                                       "gpucli cipher translate cipher.txt --key key.json");
}

}  // namespace gpucli
