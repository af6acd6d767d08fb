#include "libgpu/cipher/solve/solve.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "libgpu/cipher/families/family_keys.hpp"
#include "libgpu/cipher/solve/checkpoint.hpp"
#include "libgpu/core/host_memory.hpp"

namespace libgpu::cipher {
namespace {

/// In seconds.
constexpr double usual_time_limit = 30;
constexpr double between_checkpoints = 2;
/// The statistics of a text with fewer letters say little of its family.
constexpr Index shortest_diagnosed = 100;

/// For a reading that is not like its language.
std::string what_to_try(const Job& job, const Solved& solved, const std::optional<Diagnosis>& diagnosis) {
  const SolveRequest& request = job.request;
  std::vector<std::string> advice;
  if (!request.cribs.empty() || request.fixed != nullptr) advice.emplace_back("check the cribs and fixed letters");
  if (request.family != Family::automatic || request.kind != Kind::automatic)
    advice.emplace_back("leave the family and kind to the search");
  const bool is_settled =
      solved.ending == Ending::agreed || (solved.ending == Ending::finished && request.effort.rounds == 0);
  if (!is_settled && diagnosis && request.family == Family::automatic && job.text.length() >= shortest_diagnosed) {
    advice.push_back(fmt::format("name the family '{}', which its statistics suggest, and give it more time",
                                 word_for(diagnosis->families[0])));
  } else if (!is_settled) {
    advice.emplace_back("give it more time or rounds");
  }
  if (request.cribs.empty()) advice.emplace_back("give a word that it surely holds as a crib");
  advice.emplace_back(job.languages.count() == 1 ? "try other languages"
                                                 : "give a model if it is in another language or an old spelling");
  return fmt::format("{}", fmt::join(advice, "; or "));
}

/// Why the reading is not confident, and what to try.
std::string advice_for(Doubt doubt, const Job& job, const Solved& solved, const std::optional<Diagnosis>& diagnosis) {
  if (doubt == Doubt::too_short) {
    return fmt::format(
        "the text is too short to prove it, with {} letters for {} symbols; more of the text would help{}",
        job.text.length(), job.text.symbols.size(),
        solved.ending == Ending::time_limit ? ", and so might more time" : "");
  }
  if (doubt == Doubt::ambiguous) return "another key reads nearly as well; a crib with its position would settle it";
  if (doubt == Doubt::improvable) {
    return !job.request.cribs.empty() || job.request.fixed != nullptr
               ? "the key that reads best does not fit what is known; check the cribs and fixed letters"
               : "the search ended while the key was still improving; give it more time or rounds";
  }
  return fmt::format("it does not read like {}{}. To go on, {}",
                     solved.language == Language::automatic ? "the model's language" : name_of(solved.language),
                     solved.saving > beyond_chance ? ", though it is far from random and may be partly right"
                                                   : ", and the cipher may be of a family that is not supported",
                     what_to_try(job, solved, diagnosis));
}

}  // namespace

Solved solve(Context& context, const Ciphertext& text, const LanguageModel* model, SolveRequest request) {
  Effort& effort = request.effort;
  const Index symbols = std::ssize(text.symbols);
  require(symbols <= most_symbols, "{}: it has too many symbols, {}; the limit is {}", text.name, symbols,
          most_symbols);
  Effort deep = effort;
  deep.choose_chains(context, 16384, 32);
  effort.choose_chains(context, 2048, 32);
  if (effort.time_limit == 0 && effort.rounds == 0) effort.time_limit = usual_time_limit;
  require_host_memory(static_cast<double>(effort.top) * static_cast<double>((2 * text.layout.size()) + (64 * symbols)),
                      "the best keys");

  const Languages languages(model, request.language);
  Job job{context, text, languages, request};
  job.deep_chains = deep.chains;
  Portfolio portfolio(job);
  // The clock starts once the first substitution has its tables, so that a short limit is spent on searching.
  const Arms& arms = portfolio.plan().arms();
  if (const auto first = std::ranges::find(arms, Family::substitution, &Arm::family); first != arms.end())
    (*first)->prepare();
  job.budget = AnnealingBudget(effort);
  Solved solved;
  if (request.checkpoint) resume(job, portfolio);
  double saved_at = 0;
  // There is always a first round, so that there is a reading.
  while ((portfolio.leader() == nullptr || job.budget.check()) && portfolio.step()) {
    const Arm& leader = *portfolio.leader();
    job.budget.note(leader.rounds, -leader.best->evidence.cost);
    if (!request.checkpoint || job.budget.seconds() < saved_at + between_checkpoints) continue;
    write_checkpoint(job, portfolio.plan(), solved.warnings);
    saved_at = job.budget.seconds();
  }
  if (request.checkpoint) write_checkpoint(job, portfolio.plan(), solved.warnings);

  Arm& leader = *portfolio.leader();
  const Doubt doubt = portfolio.doubt_about(leader);
  leader.report(solved);
  solved.family = leader.family;
  solved.language = languages.language(leader.language);
  solved.ending = job.budget.ending().value_or(
      effort.rounds == 0 && solved.agreeing >= Arm::agreement_needed ? Ending::agreed : Ending::finished);
  solved.saving = leader.best->evidence.saving();
  solved.confident = doubt == Doubt::none;
  if (!solved.confident) {
    solved.warnings.insert(solved.warnings.begin(), "this reading is not confident: " +
                                                        advice_for(doubt, job, solved, portfolio.plan().diagnosis()));
  }
  solved.seconds = job.budget.seconds();
  if (model == nullptr) keep_large_tables_of(solved.language);
  return solved;
}

}  // namespace libgpu::cipher
