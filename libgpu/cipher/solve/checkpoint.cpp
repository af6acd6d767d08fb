#include "libgpu/cipher/solve/checkpoint.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "libgpu/cipher/families/family_keys.hpp"
#include "libgpu/io/checkpoint.hpp"
#include "libgpu/search/checkpoint.hpp"

namespace libgpu::cipher {
namespace {

constexpr search::CheckpointFormat solve_checkpoint{.name = "libgpu cipher solve", .subject = "a cipher's solve"};
/// Each key that is taken up again needs its language's tables, so only the best are kept.
constexpr std::size_t most_kept_keys = 8;

class TextPrint : public search::Fingerprint {
 public:
  TextPrint() : Fingerprint(0) {}

  void add_text(std::string_view text) {
    for (const unsigned char byte : text) add(0, byte);
    add(1, 0);
  }
};

/// What must be the same for two runs to be one search.
nlohmann::json identity_of(const Job& job) {
  const SolveRequest& request = job.request;
  TextPrint text;
  for (const std::string& symbol : job.text.symbols) text.add_text(symbol);
  for (const int symbol : job.text.sequence) text.add(static_cast<int>(job.text.spacing), symbol);
  TextPrint known;
  for (const Crib& crib : request.cribs) known.add_text(fmt::format("{}@{}", crib.text, crib.position.value_or(-1)));
  for (std::size_t i = 0; request.fixed != nullptr && i < request.fixed->symbols.size(); ++i)
    known.add_text(request.fixed->symbols[i] + "=" + request.fixed->letters[i]);
  // A built-in model goes by its name, so that a checkpoint outlives a change to it.
  std::string language = job.languages.count() > 1 ? "any" : "";
  if (job.languages.count() == 1) {
    const Language own = job.languages.language(0);
    language = own != Language::automatic ? name_of(own)
                                          : fmt::format("a model of {} letters", job.languages.model(0).letters_seen());
  }
  return {{"text", text.text()},
          {"cribs", known.text()},
          {"language", language},
          {"family", word_for(request.family)},
          {"kind", static_cast<int>(request.kind)},
          {"seed", request.effort.seed}};
}

/// False if a value is out of range. An arm that this version does not have is passed over.
bool restore(const nlohmann::json& json, const Job& job, Portfolio& portfolio) {
  const nlohmann::json identity = identity_of(job);
  for (const auto& [what, value] : identity.get_ref<const nlohmann::json::object_t&>()) {
    if (json.at("search").at(what) != value) {
      fail(Status::bad_file, "{}: this checkpoint is of another search, which differs in '{}'; name a new file",
           *job.request.checkpoint, what);
    }
  }
  portfolio.plan().complete();
  const Arms& arms = portfolio.plan().arms();
  for (const nlohmann::json& stored : json.at("arms")) {
    const auto found = std::ranges::find_if(arms, [&](const auto& arm) {
      return stored.at("name") == arm->group && stored.at("language") == arm->language;
    });
    if (found == arms.end()) continue;
    Arm& arm = **found;
    arm.rounds = stored.at("rounds");
    arm.work = stored.at("work");
    if (arm.rounds < 0 || arm.rounds >= Index{1} << 30 || !(arm.work >= 0)) return false;
    if (!stored.contains("key")) continue;
    KeyBuilder key;
    for (const auto& [symbol, letter] : stored["key"].get_ref<const nlohmann::json::object_t&>())
      key.add(symbol, letter, *job.request.checkpoint);
    try {
      portfolio.adopt(arm, key.key());
    } catch (const Error& error) {
      if (error.status() != Status::bad_argument) throw;
      return false;
    }
  }
  return portfolio.leader() != nullptr || std::ranges::all_of(arms, [](const auto& arm) { return arm->rounds == 0; });
}

}  // namespace

void resume(const Job& job, Portfolio& portfolio) {
  io::check_checkpoint_path(*job.request.checkpoint);
  search::read_checkpoint(*job.request.checkpoint, solve_checkpoint,
                          [&](const nlohmann::json& json) { return restore(json, job, portfolio); });
}

void write_checkpoint(const Job& job, const Plan& plan, std::vector<std::string>& warnings) {
  std::vector<const Arm*> arms;
  for (const auto& arm : plan.arms()) {
    if (arm->rounds > 0 || arm->best) arms.push_back(arm.get());
  }
  std::ranges::stable_sort(arms, std::greater(),
                           [](const Arm* arm) { return arm->best ? arm->best->evidence.saving() : -HUGE_VAL; });
  nlohmann::json json{{"search", identity_of(job)}, {"arms", nlohmann::json::array()}};
  for (const Arm* arm : arms) {
    nlohmann::json stored{
        {"name", arm->group}, {"language", arm->language}, {"rounds", arm->rounds}, {"work", arm->work}};
    for (std::size_t i = 0; arm->best && json["arms"].size() < most_kept_keys && i < arm->best->key.symbols.size(); ++i)
      stored["key"][arm->best->key.symbols[i]] = arm->best->key.letters[i];
    json["arms"].push_back(std::move(stored));
  }
  io::try_checkpoint(warnings,
                     [&] { search::write_checkpoint(*job.request.checkpoint, solve_checkpoint, std::move(json)); });
}

}  // namespace libgpu::cipher
