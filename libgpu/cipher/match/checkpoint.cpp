// A search's state as JSON; docs/formats.md describes it.
#include <algorithm>
#include <array>
#include <bit>
#include <nlohmann/json.hpp>

#include "libgpu/cipher/match/match.hpp"
#include "libgpu/io/checkpoint.hpp"
#include "libgpu/search/checkpoint.hpp"

namespace libgpu::cipher {
namespace {

constexpr std::array mode_words{"sets", "exact", "anagram"};

/// Version 1 has two modes, and keys that are one to one.
void name_the_mode(nlohmann::json& content) {
  nlohmann::json& identity = content.at("search");
  identity["mode"] = mode_words.at(identity.at("exact").get<bool>() ? 1 : 0);
  identity["many_to_one"] = false;
}

constexpr search::Migration match_migrations[] = {name_the_mode};
constexpr search::CheckpointFormat checkpoint_format{
    .name = "libgpu cipher match", .subject = "a match", .migrations = match_migrations};

/// FNV-1a of the letters and the words.
std::string fingerprint_of(const WordList& list) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const auto* strings : {&list.alphabet, &list.words}) {
    for (const std::string& each : *strings) {
      for (const char byte : each + '\xff') hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
    }
  }
  return fmt::format("{:016x}", hash);
}

/// What must be the same for two runs to be one search.
nlohmann::json identity_of(const Matching& matching) {
  return {{"words", fingerprint_of(matching.words)},
          {"lexicon", fingerprint_of(matching.lexicon)},
          {"mode", mode_words.at(static_cast<int>(matching.request.mode))},
          {"many_to_one", matching.request.many_to_one},
          {"controls", matching.request.controls},
          {"seed", matching.request.effort.seed}};
}

/// Empty if a value is out of range.
std::optional<MatchState> state_in(const nlohmann::json& json, const Matching& matching) {
  const std::string& path = *matching.request.checkpoint;
  const nlohmann::json identity = identity_of(matching);
  for (const auto& [what, value] : identity.get_ref<const nlohmann::json::object_t&>()) {
    if (json.at("search").at(what) != value)
      fail(Status::bad_file, "{}: this checkpoint is of another search, which differs in '{}'; name a new file", path,
           what);
  }
  MatchState state{
      .best = {}, .control_hits = json.at("control_hits"), .rounds = json.at("rounds"), .keys = json.at("keys")};
  for (const nlohmann::json& each : json.at("best"))
    state.best.push_back({.hits = each.at("hits"), .rows = each.at("rows")});

  const auto is_sound = [&](const Match& match) {
    const auto is_a_letter = [&](LetterSet row) {
      return std::popcount(row) <= 1 && std::cmp_less_equal(std::bit_width(row), matching.lexicon.alphabet.size());
    };
    return match.rows.size() == matching.words.alphabet.size() && std::ranges::all_of(match.rows, is_a_letter);
  };
  const auto is_count = [](Index count) { return count >= 0 && count < Index{1} << 40; };
  if (state.best.empty() || !std::ranges::all_of(state.best, is_sound) ||
      std::ssize(state.control_hits) != matching.request.controls || !is_count(state.rounds) ||
      !is_count(state.keys >> 20) || !std::ranges::all_of(state.control_hits, is_count)) {
    return std::nullopt;
  }
  return state;
}

}  // namespace

std::optional<Mode> mode_of_checkpoint(const std::string& path) {
  std::optional<Mode> mode;
  search::read_checkpoint(path, checkpoint_format, [&](const nlohmann::json& json) {
    const auto place =
        std::ranges::find(mode_words, json.at("search").at("mode").get<std::string>()) - mode_words.begin();
    mode = static_cast<Mode>(place);
    return place < std::ssize(mode_words);
  });
  return mode;
}

std::optional<MatchState> read_checkpoint(const Matching& matching) {
  std::optional<MatchState> state;
  search::read_checkpoint(*matching.request.checkpoint, checkpoint_format,
                          [&](const nlohmann::json& json) { return (state = state_in(json, matching)).has_value(); });
  return state;
}

void write_checkpoint(const Matching& matching, const MatchState& state) {
  nlohmann::json json{{"search", identity_of(matching)},
                      {"rounds", state.rounds},
                      {"keys", state.keys},
                      {"control_hits", state.control_hits}};
  for (const Match& match : state.best) json["best"].push_back({{"hits", match.hits}, {"rows", match.rows}});
  io::try_checkpoint(matching.warnings, [&] {
    search::write_checkpoint(*matching.request.checkpoint, checkpoint_format, std::move(json));
  });
}

}  // namespace libgpu::cipher
