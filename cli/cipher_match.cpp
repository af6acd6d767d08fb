// gpucli cipher match
#include "gpu/cipher_match.hpp"

#include <algorithm>
#include <array>

#include "cipher.hpp"
#include "monitor.hpp"
#include "outputs.hpp"

namespace gpucli {
namespace {

struct Ranked {
  std::string path;
  gpu::cipher::Matches matches;
};

struct MatchWords {
  std::string words_path;
  Words lexicon_paths;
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
                   {{"--lexicon", &lexicon_paths,
                     "The language's words: a list, perhaps with counts, or a text; repeat it to rank several"},
                    {"--lexicon-alphabet", &for_lexicon.alphabet, "Like --alphabet, for the lexicon"},
                    {"--lexicon-column", &for_lexicon.column, "Like --column, for the lexicon"},
                    {"--merge-finals", &for_lexicon.merge_finals, "Spell the lexicon's Hebrew with 22 letters, not 27"},
                    {"--exact", &exact, "The same as --mode exact"},
                    {"--key-out", &key_out, "Write the best key as JSON"}},
                   flags_of(settings)});
  }

  static gpu::cipher::Words read(Session& session, const std::string& path, const gpu::cipher::WordsOptions& options) {
    auto words = gpu::cipher::Words::read(path, options);
    session.warn(words.info().warnings);
    return words;
  }

  void operator()(Session& session) {
    if (lexicon_paths.empty()) throw UsageError("--lexicon is required");
    if (lexicon_paths.size() > 1 && !(settings.checkpoint.empty() && settings.keys_file.empty()))
      throw UsageError("--checkpoint and --keys are for one --lexicon");
    if (exact && settings.mode != gpu::cipher::Mode::automatic && settings.mode != gpu::cipher::Mode::exact)
      throw UsageError("--exact contradicts --mode");
    Words inputs = lexicon_paths;
    inputs.insert(inputs.end(), {words_path, settings.keys_file});
    check_outputs({{key_out, {".json"}}, {settings.checkpoint}}, inputs);
    const auto words = read(session, words_path, for_words);
    std::vector<gpu::cipher::Words> lexicons;
    for (const std::string& path : lexicon_paths) lexicons.push_back(read(session, path, for_lexicon));
    const gpu::Context& context = session.context();
    Monitor monitor(session, "hits");
    if (exact) settings.mode = gpu::cipher::Mode::exact;
    settings.seed = session.flags().seed;
    settings.monitor = monitor.hooks();
    std::vector<Ranked> ranking;
    for (const gpu::cipher::Words& lexicon : lexicons) {
      ranking.push_back({lexicon_paths[ranking.size()], gpu::cipher::match(context, words, lexicon, settings)});
      if (ranking.back().matches.ending() == gpu::cipher::Ending::cancelled) break;
    }
    monitor.erase();
    std::ranges::stable_sort(ranking, std::greater(), [](const Ranked& each) { return each.matches.info().lead; });
    report(session, words.info(), ranking[0].matches);
    if (lexicons.size() > 1) report_ranking(session, ranking);
  }

  static void report_ranking(Session& session, const std::vector<Ranked>& ranking) {
    for (const auto& [path, matches] : ranking) {
      const auto info = matches.info();
      const std::int64_t hits = matches.match().hits;
      if (&matches != &ranking[0].matches) session.add_seconds(info.seconds);
      session.json()["ranking"].push_back(
          {{"lexicon", path},
           {"hits", hits},
           {"lead", info.lead},
           {"control_hits", std::vector(info.control_hits, info.control_hits + info.controls)},
           {"significant", info.significant != 0},
           {"converged", info.converged != 0}});
      session.line("lexicon", fmt::format("{}: {} hits, {:+.1f} deviations from its controls{}", path, hits, info.lead,
                                          info.significant != 0 ? ", and well clear of them" : ""));
    }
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
                 {"mode", word_for<gpu::cipher::Mode>(info.mode)},
                 {"lead", info.lead},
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
                                     std::array{"sets of letters", "exact spelling", "anagrams"}.at(info.mode)));
    session.line("verdict", info.verdict);
    session.detail("key", text_of(best.key) + (best.index < 0 ? "" : fmt::format(" (number {}, from 0)", best.index)));
    session.detail("such as", sample);
    session.detail("search", fmt::format("{} keys for each lexicon in {:.3f} s on {}: {}", info.keys, info.seconds,
                                         session.device(), ending));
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
                                  "gpucli cipher match words.txt --lexicon hebrew.txt --time-limit 10");
}

}  // namespace gpucli
