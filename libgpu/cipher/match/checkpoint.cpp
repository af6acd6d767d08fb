// A search's standing as JSON; docs/formats.md describes it.
#include <algorithm>
#include <bit>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "libgpu/cipher/match/match.hpp"
#include "libgpu/io/output.hpp"

namespace libgpu::cipher {
namespace {

constexpr const char* checkpoint_format = "libgpu cipher match";
constexpr int checkpoint_version = 1;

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
          {"exact", matching.request.exact},
          {"controls", matching.request.controls},
          {"seed", matching.request.effort.seed}};
}

Standing standing_in(const nlohmann::json& json, const Matching& matching) {
  const std::string& path = *matching.request.checkpoint;
  if (json.at("format") != checkpoint_format || json.at("version") != checkpoint_version) {
    fail(Status::bad_file, "{}: this is no checkpoint of a match in version {} of the format", path,
         checkpoint_version);
  }
  const nlohmann::json identity = identity_of(matching);
  for (const auto& [what, value] : identity.get_ref<const nlohmann::json::object_t&>()) {
    if (json.at("search").at(what) != value)
      fail(Status::bad_file, "{}: this checkpoint is of another search, which differs in '{}'; name a new file", path,
           what);
  }
  Standing standing{
      .best = {}, .control_hits = json.at("control_hits"), .rounds = json.at("rounds"), .keys = json.at("keys")};
  for (const nlohmann::json& each : json.at("best"))
    standing.best.push_back({.hits = each.at("hits"), .rows = each.at("rows")});

  const auto is_sound = [&](const Match& match) {
    const auto is_a_letter = [&](LetterSet row) {
      return std::popcount(row) <= 1 && std::cmp_less_equal(std::bit_width(row), matching.lexicon.alphabet.size());
    };
    return match.rows.size() == matching.words.alphabet.size() && std::ranges::all_of(match.rows, is_a_letter);
  };
  const auto is_count = [](Index count) { return count >= 0 && count < Index{1} << 40; };
  if (standing.best.empty() || !std::ranges::all_of(standing.best, is_sound) ||
      std::ssize(standing.control_hits) != matching.request.controls || !is_count(standing.rounds) ||
      !is_count(standing.keys >> 20) || !std::ranges::all_of(standing.control_hits, is_count)) {
    fail(Status::bad_file, "{}: the checkpoint is damaged: a value is out of range", path);
  }
  return standing;
}

}  // namespace

std::optional<Standing> read_checkpoint(const Matching& matching) {
  const std::string& path = *matching.request.checkpoint;
  if (std::error_code unknown; !std::filesystem::exists(path, unknown)) return std::nullopt;
  const std::string bytes = io::read_input(path).bytes;
  if (bytes.empty()) return std::nullopt;
  try {
    return standing_in(nlohmann::json::parse(bytes), matching);
  } catch (const nlohmann::json::exception&) {
    fail(Status::bad_file, "{}: this is no checkpoint of a match, or it is damaged; it was left as it is", path);
  }
}

void write_checkpoint(const Matching& matching, const Standing& standing) {
  nlohmann::json json{{"format", checkpoint_format},     {"version", checkpoint_version},
                      {"search", identity_of(matching)}, {"rounds", standing.rounds},
                      {"keys", standing.keys},           {"control_hits", standing.control_hits}};
  for (const Match& match : standing.best) json["best"].push_back({{"hits", match.hits}, {"rows", match.rows}});
  io::Output output(*matching.request.checkpoint);
  output.write(json.dump() + "\n");
  output.commit();
}

}  // namespace libgpu::cipher
