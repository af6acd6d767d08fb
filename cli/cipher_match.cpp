// gpucli cipher match
#include "cipher.hpp"
#include "outputs.hpp"

namespace gpucli {
namespace {

struct MatchWords {
  std::string words_path;
  std::string lexicon_path;
  bool exact = false;
  std::string keys_path;
  std::int64_t controls = 0;
  std::int64_t limit = 0;
  Choice symbols{{"auto", "letters", "characters"}};
  std::string alphabet;
  std::string lexicon_alphabet;
  std::int64_t column = 0;
  std::int64_t lexicon_column = 0;
  std::string transcriber;
  bool merge_finals = false;
  std::string checkpoint;
  EffortFlags effort;

  std::vector<Option> options() {
    std::vector<Option> all{
        {"WORDS", &words_path, "The enciphered words: a list, a text or IVTFF"},
        {"--lexicon", &lexicon_path, "The language's words: a list, perhaps with counts, or a text"},
        {"--exact", &exact, "Match spellings, and not just sets of letters, which prove little"},
        {"--keys", &keys_path, "Score these keys in place of a search: .npy, or a line of letters for each"},
        {"--controls", &controls, "Decoy lexicons that get the same search, from 3 (default: 8)", Range::positive},
        {"--limit", &limit, "Use only this many of the commonest words", Range::positive},
        {"--symbols", &symbols.chosen, "The words' symbols: letters of either case, or every character", symbols.words},
        {"--alphabet", &alphabet, "The words' symbols in the order of --keys (default: those that occur, sorted)"},
        {"--lexicon-alphabet", &lexicon_alphabet, "The same for the lexicon"},
        {"--column", &column, "The words' column in a table, from 1 (default: found from the table)", Range::positive},
        {"--lexicon-column", &lexicon_column, "The same for the lexicon", Range::positive},
        transcriber_option(transcriber),
        {"--merge-finals", &merge_finals, "Spell the lexicon's Hebrew with 22 letters, not 27"},
        {"--checkpoint", &checkpoint, "Keep the search in this file, and go on from it if it exists"}};
    effort.add_options(all, "Search for this many seconds", "Rounds of chains in all (default: 3, or as time allows)");
    return all;
  }

  static Handle<gpu_cipher_words> read(Session& session, const std::string& path, gpu_cipher_words_options options,
                                       const std::string& letters) {
    options.alphabet = letters.empty() ? nullptr : letters.c_str();
    auto words = create<gpu_cipher_words>(gpu_cipher_words_read, path.c_str(), &options);
    session.warn(filled<gpu_cipher_words_info>(gpu_cipher_words_get_info, words.get()).warnings);
    return words;
  }

  void operator()(Session& session) const {
    if (lexicon_path.empty()) throw UsageError("--lexicon is required");
    if (controls != 0 && (controls < 3 || controls > 1000)) throw UsageError("--controls must be from 3 to 1000");
    check_outputs({{effort.key_out, {".json"}}, {checkpoint}}, {words_path, lexicon_path, keys_path});
    auto for_words = filled<gpu_cipher_words_options>(gpu_cipher_words_options_init);
    auto for_lexicon = for_words;
    for_words.limit = limit;
    for_words.column = column;
    for_words.transcriber = transcriber.empty() ? nullptr : transcriber.c_str();
    for_lexicon.column = lexicon_column;
    symbols.apply_to(for_words.symbols);
    for_lexicon.merge_finals = merge_finals ? 1 : 0;
    const auto words = read(session, words_path, for_words, alphabet);
    const auto lexicon = read(session, lexicon_path, for_lexicon, lexicon_alphabet);

    auto settings = filled<gpu_cipher_match_options>(gpu_cipher_match_options_init);
    settings.mode = exact ? GPU_CIPHER_MODE_EXACT : GPU_CIPHER_MODE_SETS;
    if (controls != 0) settings.controls = static_cast<std::int32_t>(controls);
    settings.keys_path = keys_path.empty() ? nullptr : keys_path.c_str();
    settings.checkpoint_path = checkpoint.empty() ? nullptr : checkpoint.c_str();
    const auto matches = effort.run<gpu_cipher_matches>(
        session, "hits", settings, [&](gpu_context* context, gpu_cipher_matches** result) {
          return gpu_cipher_match(context, words.get(), lexicon.get(), &settings, result);
        });
    report(session, filled<gpu_cipher_words_info>(gpu_cipher_words_get_info, words.get()), matches.get());
  }

  void report(Session& session, const gpu_cipher_words_info& words, const gpu_cipher_matches* matches) const {
    const auto info = filled<gpu_cipher_matches_info>(gpu_cipher_matches_get_info, matches);
    const auto best = filled<gpu_cipher_match_entry>(gpu_cipher_matches_get_entry, matches, 0);
    const auto entry_of = [](const gpu_cipher_match_entry& each) {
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
                 {"ending", ending_words[info.ending]},
                 {"translations", Json::array()}});
    std::string sample;
    for (std::int64_t word = 0; word < words.count; ++word) {
      if (best.translations[word][0] == '\0') continue;
      json["translations"].push_back({{"word", words.words[word]}, {"translation", best.translations[word]}});
      if (json["translations"].size() <= 8) sample += fmt::format("{}={} ", words.words[word], best.translations[word]);
    }
    session.line("hits", fmt::format("{} of {} words, by {}", best.hits, words.count,
                                     exact ? "exact spelling" : "sets of letters"));
    session.line("verdict", info.verdict);
    session.detail("key", text_of(best.key) + (best.index < 0 ? "" : fmt::format(" (number {}, from 0)", best.index)));
    session.detail("such as", sample);
    session.detail("search", fmt::format("{} keys for each lexicon in {:.3f} s on {}: {}", info.keys, info.seconds,
                                         session.context_info().device, ending_words[info.ending]));
    for (std::int64_t index = 0; index < info.count && effort.top > 1; ++index) {
      const auto each = filled<gpu_cipher_match_entry>(gpu_cipher_matches_get_entry, matches, index);
      json["matches"].push_back(entry_of(each));
      if (index > 0) session.line(fmt::format("{} hits", each.hits), text_of(each.key));
    }
    save(session, effort.key_out, [&](const char* to) { return gpu_cipher_key_write(best.key, to); });
  }
};

}  // namespace

Command cipher_match_command() {
  return make_command<MatchWords>("cipher", "match",
                                  "Find the key that puts the most words in a lexicon, and test it against decoys",
                                  "gpucli cipher match words.txt --lexicon hebrew.txt --exact --time-limit 10");
}

}  // namespace gpucli
