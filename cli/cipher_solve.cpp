// gpucli cipher solve
#include <charconv>

#include "cipher.hpp"
#include "monitor.hpp"
#include "outputs.hpp"

namespace gpucli {
namespace {

gpu::cipher::Crib parse_crib(const std::string& crib) {
  const std::size_t at = crib.rfind('@');
  if (at == std::string::npos) return {crib};
  std::int64_t position = -1;
  const char* end = crib.data() + crib.size();
  if (std::from_chars(crib.data() + at + 1, end, position).ptr != end || position < 0)
    throw UsageError("--crib '" + crib + "' has no position from 0 after its @");
  return {crib.substr(0, at), position};
}

gpu::cipher::Key::value_type parse_fixed_letter(const std::string& pair) {
  const std::size_t at = pair.rfind('=');
  if (at == std::string::npos || at == 0) throw UsageError("--fix '" + pair + "' is not SYMBOL=LETTER");
  return {pair.substr(0, at), pair.substr(at + 1)};
}

/// Without the entries of a route, which come first and are described apart.
gpu::cipher::Key alphabet_in(gpu::cipher::Key key, std::int64_t symbols) {
  key.erase(key.begin(), key.end() - symbols);
  return key;
}

struct SolveCipher {
  TextFlags input;
  gpu::cipher::SolveOptions settings;
  std::string model_path;
  Words cribs;
  Words fixed;
  std::string key_out;

  std::vector<Option> options() {
    return joined(
        {input.options(),
         flags_of(settings),
         {{"--model", &model_path, "A language model, as `cipher model` writes it (default: the built-in ones)"},
          {"--crib", &cribs, "TEXT[@POSITION]: known plaintext, at a symbol counted from 0 or anywhere; repeatable"},
          {"--fix", &fixed, "SYMBOL=LETTER: a known letter; repeatable"},
          {"--key-out", &key_out, "Write the best key as JSON"}}});
  }

  void operator()(Session& session) {
    for (const std::string& crib : cribs) settings.cribs.push_back(parse_crib(crib));
    for (const std::string& pair : fixed) settings.fixed.push_back(parse_fixed_letter(pair));
    check_outputs({{key_out, {".json"}}, {settings.checkpoint}}, {input.path, model_path});
    const gpu::cipher::Text text = input.read(session);
    const auto model = read_model(model_path);
    const gpu::Context& context = session.context();
    Monitor monitor(session, "score");
    settings.seed = session.flags().seed;
    settings.monitor = monitor.hooks();
    const auto solutions = gpu::cipher::solve(context, text, model ? &*model : nullptr, settings);
    monitor.erase();
    report(session, text.info(), solutions);
  }

  void report(Session& session, const gpu_cipher_text_info& text, const gpu::cipher::Solutions& solutions) const {
    const auto info = solutions.info();
    const auto best = solutions.solution();
    const std::string kind = word_for<gpu::cipher::Kind>(info.kind);
    const std::string spaces = word_for<gpu::cipher::Spaces>(info.spaces);
    const std::string family = word_for<gpu::cipher::Family>(info.family);
    const std::string language = model_path.empty() ? word_for<gpu::cipher::Language>(info.language) : "model";
    const std::string ending = word_for<gpu::cipher::Ending>(info.ending);
    const auto entry_of = [&](std::int64_t index) {
      const auto each = solutions.solution(index);
      return Json{{"plaintext", each.plaintext},
                  {"words", solutions.words(index)},
                  {"key", json_of(each.key)},
                  {"description", solutions.description(index)},
                  {"score", each.score}};
    };
    session.warn(info.warnings);
    session.add_seconds(info.seconds);
    Json& json = session.json() = entry_of(0);
    json.update({{"confident", info.confident != 0},
                 {"family", family},
                 {"language", language},
                 {"saving", info.saving},
                 {"kind", kind},
                 {"length", text.length},
                 {"symbols", text.symbol_count},
                 {"spaces", spaces},
                 {"chains", info.chains},
                 {"agreeing", info.agreeing},
                 {"ending", ending}});
    session.line("", best.plaintext);
    session.detail("", "");
    if (solutions.words() != best.plaintext) session.detail("words", solutions.words());
    session.detail("family", info.kind == GPU_CIPHER_KIND_AUTO ? family : fmt::format("{} ({})", family, kind));
    session.detail("language", language);
    session.detail("cipher", fmt::format("{} {} of {} kinds, spaces: {}", text.length,
                                         word_for<gpu::cipher::Symbols>(text.symbol_kind), text.symbol_count, spaces));
    if (!solutions.description().empty()) session.detail("setting", solutions.description());
    if (info.kind != GPU_CIPHER_KIND_AUTO) session.detail("key", text_of(alphabet_in(best.key, text.symbol_count)));
    session.detail("score", fmt::format("{:.4f}, saving {:.0f} nats", best.score, info.saving));
    session.detail("confident", info.confident != 0 ? "yes" : "no");
    session.detail("search",
                   fmt::format("{} chains in {:.3f} s on {}: {}", info.chains, info.seconds, session.device(), ending));
    for (std::int64_t index = 0; index < info.count && settings.top > 1; ++index) {
      const auto each = solutions.solution(index);
      json["solutions"].push_back(entry_of(index));
      if (index > 0) session.line("", fmt::format("\n{}. score {:.4f}\n{}", index + 1, each.score, each.plaintext));
    }
    save(session, key_out, [&](const gpu::Path& to) { gpu::cipher::write_key(to, best.key); });
  }
};

}  // namespace

Command cipher_solve_command() {
  return make_command<SolveCipher>("cipher", "solve", "Break a classical cipher of any family and language",
                                   "gpucli cipher solve cipher.txt --crib treasure");
}

}  // namespace gpucli
