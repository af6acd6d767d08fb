// gpucli cipher match
#include "gpu/cipher_match.hpp"
#include "cipher.hpp"
#include "monitor.hpp"
#include "outputs.hpp"

namespace gpucli {
namespace {

struct MatchWords {
  std::string words_path;
  std::string lexicon_path;
  gpu::cipher::WordsOptions for_words;
  gpu::cipher::WordsOptions for_lexicon;
  gpu::cipher::MatchOptions settings;
  bool exact = false;
  std::string key_out;

  std::vector<Option> options() {
    Option symbols =
        flag("--symbols", for_words.symbols, "The words' symbols: letters of either case, or every character");
    symbols.allowed = Words{"auto", "letters", "characters"};
    return joined({{{"WORDS", &words_path, "The enciphered words: a list, a text or IVTFF"}, symbols},
                   flags_of(for_words),
                   {{"--lexicon", &lexicon_path, "The language's words: a list, perhaps with counts, or a text"},
                    {"--lexicon-alphabet", &for_lexicon.alphabet, "Like --alphabet, for the lexicon"},
                    {"--lexicon-column", &for_lexicon.column, "Like --column, for the lexicon", Range::positive},
                    {"--merge-finals", &for_lexicon.merge_finals, "Spell the lexicon's Hebrew with 22 letters, not 27"},
                    {"--exact", &exact, "Match spellings, and not just sets of letters, which prove little"},
                    {"--key-out", &key_out, "Write the best key as JSON"}},
                   flags_of(settings)});
  }

  static gpu::cipher::Words read(Session& session, const std::string& path, const gpu::cipher::WordsOptions& options) {
    auto words = gpu::cipher::Words::read(path, options);
    session.warn(words.info().warnings);
    return words;
  }

  void operator()(Session& session) {
    if (lexicon_path.empty()) throw UsageError("--lexicon is required");
    check_outputs({{key_out, {".json"}}, {settings.checkpoint}}, {words_path, lexicon_path, settings.keys_file});
    const auto words = read(session, words_path, for_words);
    const auto lexicon = read(session, lexicon_path, for_lexicon);
    const gpu::Context& context = session.context();
    Monitor monitor("hits", session.flags().quiet);
    if (exact) settings.mode = gpu::cipher::Mode::exact;
    settings.seed = session.flags().seed;
    settings.monitor = monitor.hooks();
    const auto matches = gpu::cipher::match(context, words, lexicon, settings);
    monitor.erase();
    report(session, words.info(), matches);
  }

  void report(Session& session, const gpu_cipher_words_info& words, const gpu::cipher::Matches& matches) const {
    const auto info = matches.info();
    const auto best = matches.match();
    const std::string ending = word_for<gpu::cipher::Ending>(info.ending);
    const auto entry_of = [](const gpu::cipher::Match& each) {
      Json entry{{"hits", each.hits}, {"key", json_of(each.key)}};
      if (each.index >= 0) entry["index"] = each.index;
      return entry;
    };
    session.warn(info.warnings);
    session.add_seconds(info.seconds);
    Json& json = session.json() = entry_of(best);
    json.update({{"words", words.count},
                 {"control_hits", std::vector(info.control_hits, info.control_hits + info.controls)},
                 {"significant", info.significant != 0},
                 {"converged", info.converged != 0},
                 {"verdict", info.verdict},
                 {"mode", exact ? "exact" : "sets"},
                 {"keys", info.keys},
                 {"rounds", info.rounds},
                 {"ending", ending},
                 {"translations", Json::array()}});
    std::string sample;
    for (std::int64_t word = 0; word < words.count; ++word) {
      if (best.translations[word].empty()) continue;
      json["translations"].push_back({{"word", words.words[word]}, {"translation", best.translations[word]}});
      if (json["translations"].size() <= 8) sample += fmt::format("{}={} ", words.words[word], best.translations[word]);
    }
    session.line("hits", fmt::format("{} of {} words, by {}", best.hits, words.count,
                                     exact ? "exact spelling" : "sets of letters"));
    session.line("verdict", info.verdict);
    session.detail("key", text_of(best.key) + (best.index < 0 ? "" : fmt::format(" (number {}, from 0)", best.index)));
    session.detail("such as", sample);
    session.detail("search", fmt::format("{} keys for each lexicon in {:.3f} s on {}: {}", info.keys, info.seconds,
                                         session.context_info().device, ending));
    for (std::int64_t index = 0; index < info.count && settings.top > 1; ++index) {
      const auto each = matches.match(index);
      json["matches"].push_back(entry_of(each));
      if (index > 0) session.line(fmt::format("{} hits", each.hits), text_of(each.key));
    }
    save(session, key_out, [&](const gpu::Path& to) { gpu::cipher::write_key(to, best.key); });
  }
};

}  // namespace

Command cipher_match_command() {
  return make_command<MatchWords>("cipher", "match",
                                  "Find the key that puts the most words in a lexicon, and test it against decoys",
                                  "gpucli cipher match words.txt --lexicon hebrew.txt --exact --time-limit 10");
}

}  // namespace gpucli
