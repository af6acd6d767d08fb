// gpucli cipher solve, model and translate
#include "cipher.hpp"
#include "outputs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <span>

#include "gpu/core.hpp"

namespace gpucli {
namespace {

struct TextFlags {
  std::string path;
  Choice symbols{symbol_words};
  Choice spaces{{"auto", "words", "none", "enciphered"}};
  std::int64_t title_lines = -1;
  std::string transcriber;

  Handle<gpu_cipher_text> read(Session& session) const {
    auto settings = filled<gpu_cipher_text_options>(gpu_cipher_text_options_init);
    symbols.apply_to(settings.symbols);
    spaces.apply_to(settings.spaces);
    settings.title_lines = title_lines;
    settings.transcriber = gpu::detail::text_or_null(transcriber);
    auto text = create<gpu_cipher_text>(gpu_cipher_text_read_with_options, path.c_str(), &settings);
    session.warn(filled<gpu_cipher_text_info>(gpu_cipher_text_get_info, text.get()).warnings);
    return text;
  }

  std::vector<Option> options() {
    return {{"FILE", &path, "The ciphertext: letters, signs, numbers or IVTFF"},
            {"--symbols", &symbols.chosen, "Letters of either case, every character, or tokens between spaces",
             symbols.words},
            {"--title-lines", &title_lines, "Lines at the top that are no cipher (default: found from the text)",
             Range::not_negative},
            transcriber_option(transcriber)};
  }
};

struct SolveCipher {
  TextFlags input;
  std::string model_path;
  Choice kind{{"auto", "simple", "homophonic"}};
  std::vector<std::string> cribs;
  std::vector<std::string> fixed;
  EffortFlags effort;

  std::vector<Option> options() {
    std::vector<Option> all = input.options();
    all.insert(
        all.end(),
        {{"--spaces", &input.spaces.chosen, "Whether spaces show words, mean nothing, or are among the symbols",
          input.spaces.words},
         {"--model", &model_path, "As `cipher model` writes it (default: English)"},
         {"--kind", &kind.chosen, "Default: simple unless there are more symbols than letters", kind.words},
         {"--crib", &cribs, "TEXT[@POSITION]: known plaintext, at a symbol counted from 0 or anywhere; repeatable"},
         {"--fix", &fixed, "SYMBOL=LETTER: a known letter; repeatable"}});
    effort.add_options(all, "Seconds at most (default: 30)", "Rounds of chains (default: until they agree)");
    return all;
  }

  /// Cuts the positions off the cribs.
  std::vector<std::int64_t> take_positions() {
    std::vector<std::int64_t> positions;
    for (std::string& crib : cribs) {
      std::int64_t& position = positions.emplace_back(-1);
      const std::size_t at = crib.rfind('@');
      if (at == std::string::npos) continue;
      const char* end = crib.data() + crib.size();
      if (std::from_chars(crib.data() + at + 1, end, position).ptr != end || position < 0)
        throw UsageError("--crib '" + crib + "' has no position from 0 after its @");
      crib.resize(at);
    }
    return positions;
  }

  [[nodiscard]] Handle<gpu_cipher_key> fixed_key() const {
    if (fixed.empty()) return nullptr;
    std::vector<std::string> symbols;
    std::vector<std::string> letters;
    for (const std::string& pair : fixed) {
      const std::size_t at = pair.rfind('=');
      if (at == std::string::npos || at == 0) throw UsageError("--fix '" + pair + "' is not SYMBOL=LETTER");
      symbols.push_back(pair.substr(0, at));
      letters.push_back(pair.substr(at + 1));
    }
    return create<gpu_cipher_key>(gpu_cipher_key_create, std::ssize(fixed), gpu::detail::texts(symbols).data(),
                                  gpu::detail::texts(letters).data());
  }

  void operator()(Session& session) {
    const std::vector<std::int64_t> positions = take_positions();
    const std::vector<const char*> crib_texts = gpu::detail::texts(cribs);
    const auto known = fixed_key();
    check_outputs({{effort.key_out, {".json"}}}, {input.path, model_path});
    const auto text = input.read(session);
    const auto model = model_path.empty() ? create<gpu_cipher_model>(gpu_cipher_model_create_english)
                                          : create<gpu_cipher_model>(gpu_cipher_model_read, model_path.c_str());
    auto settings = filled<gpu_cipher_solve_options>(gpu_cipher_solve_options_init);
    kind.apply_to(settings.kind);
    settings.crib_count = std::ssize(cribs);
    settings.cribs = crib_texts.data();
    settings.crib_positions = positions.data();
    settings.fixed = known.get();
    const auto solutions = effort.run<gpu_cipher_solutions>(
        session, "score", settings, [&](gpu_context* context, gpu_cipher_solutions** result) {
          return gpu_cipher_solve(context, text.get(), model.get(), &settings, result);
        });
    report(session, filled<gpu_cipher_text_info>(gpu_cipher_text_get_info, text.get()), solutions.get());
  }

  void report(Session& session, const gpu_cipher_text_info& text, const gpu_cipher_solutions* solutions) const {
    const auto info = filled<gpu_cipher_solutions_info>(gpu_cipher_solutions_get_info, solutions);
    const auto best = filled<gpu_cipher_solution>(gpu_cipher_solutions_get_solution, solutions, 0);
    const auto entry_of = [](const gpu_cipher_solution& each) {
      return Json{{"plaintext", each.plaintext}, {"key", json_of(each.key)}, {"score", each.score}};
    };
    session.warn(info.warnings);
    session.add_seconds(info.seconds);
    Json& json = session.json() = entry_of(best);
    json.update({{"confident", info.confident != 0},
                 {"kind", kind.words[info.kind]},
                 {"length", text.length},
                 {"symbols", text.symbol_count},
                 {"spaces", input.spaces.words[text.spaces]},
                 {"chains", info.chains},
                 {"agreeing", info.agreeing},
                 {"ending", ending_words[info.ending]}});
    session.line("", best.plaintext);
    session.detail("", "");
    session.detail("cipher",
                   fmt::format("{}, {} {} of {} kinds, spaces: {}", kind.words[info.kind], text.length,
                               symbol_words[text.symbol_kind], text.symbol_count, input.spaces.words[text.spaces]));
    session.detail("key", text_of(best.key));
    session.detail("score", fmt::format("{:.4f}", best.score));
    session.detail("confident", info.confident != 0 ? "yes" : "no");
    session.detail("search", fmt::format("{} chains in {:.3f} s on {}: {}", info.chains, info.seconds,
                                         session.context_info().device, ending_words[info.ending]));
    for (std::int64_t index = 0; index < info.count && effort.top > 1; ++index) {
      const auto each = filled<gpu_cipher_solution>(gpu_cipher_solutions_get_solution, solutions, index);
      json["solutions"].push_back(entry_of(each));
      if (index > 0) session.line("", fmt::format("\n{}. score {:.4f}\n{}", index + 1, each.score, each.plaintext));
    }
    save(session, effort.key_out, [&](const char* to) { return gpu_cipher_key_write(best.key, to); });
  }
};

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
    Handle<gpu_cipher_model> model;
    session.timed([&] {
      model = create<gpu_cipher_model>(gpu_cipher_model_create_from_files, std::ssize(paths),
                                       gpu::detail::texts(paths).data(), order, credit.c_str());
    });
    check(gpu_cipher_model_write(model.get(), out.c_str()));
    const auto info = filled<gpu_cipher_model_info>(gpu_cipher_model_get_info, model.get());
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
    std::vector<Option> all = input.options();
    all.push_back({"--key", &key_path, "JSON as `solve` and `match` give it, or lines of a symbol and its letter"});
    return all;
  }

  void operator()(Session& session) const {
    if (key_path.empty()) throw UsageError("--key is required");
    const auto key = create<gpu_cipher_key>(gpu_cipher_key_read, key_path.c_str());
    const auto text = input.read(session);
    std::int64_t size = 0;
    std::int64_t unknown = 0;
    check(gpu_cipher_text_translate(text.get(), key.get(), nullptr, 0, &size, &unknown));
    std::string plaintext(size - 1, ' ');
    session.timed(
        [&] { check(gpu_cipher_text_translate(text.get(), key.get(), plaintext.data(), size, &size, nullptr)); });
    if (unknown > 0)
      session.warn(fmt::format("the key has no letter for {} of the text's symbols, which are shown as _", unknown));
    session.json() = {{"text", plaintext}, {"unknown", unknown}};
    session.line("", plaintext);
  }
};

}  // namespace

void EffortFlags::add_options(std::vector<Option>& options, const char* time_help, const char* rounds_help) {
  options.insert(options.end(), {{"--top", &top, "Report this many of the best keys", Range::positive},
                                 {"--time-limit", &time_limit, time_help, Range::positive},
                                 {"--chains", &chains, "Chains in a round (default: by the device)", Range::positive},
                                 {"--rounds", &rounds, rounds_help, Range::positive},
                                 {"--key-out", &key_out, "Write the best key as JSON"}});
}

Json json_of(const gpu_cipher_key* key) {
  const auto info = filled<gpu_cipher_key_info>(gpu_cipher_key_get_info, key);
  Json pairs = Json::object();
  for (std::int64_t i = 0; i < info.count; ++i) pairs[info.symbols[i]] = info.letters[i];
  return pairs;
}

std::string text_of(const gpu_cipher_key* key) {
  const auto info = filled<gpu_cipher_key_info>(gpu_cipher_key_get_info, key);
  std::string text;
  for (std::int64_t i = 0; i < info.count; ++i)
    text += fmt::format("{}{}={}", i == 0 ? "" : " ", info.symbols[i], info.letters[i]);
  return text;
}

std::vector<Command> cipher_commands() {
  return {make_command<SolveCipher>("cipher", "solve", "Break a simple or homophonic substitution cipher",
                                    "gpucli cipher solve cipher.txt --crib treasure"),
          make_command<BuildModel>("cipher", "model", "Build a language's n-gram model from text",
                                   "gpucli cipher model latin/*.txt --out latin.ngrams"),
          make_command<TranslateCipher>("cipher", "translate", "Apply a key to a text",
                                        "gpucli cipher translate cipher.txt --key key.json"),
          cipher_match_command()};
}

}  // namespace gpucli
