#include "libgpu/cipher/solve/portfolio.hpp"

#include <algorithm>

#include "libgpu/cipher/families/latin_text.hpp"

namespace libgpu::cipher {
namespace {

/// With such a likeness, a reading in the first language is not tried in the others.
constexpr double unmistakable = 1.1;
/// The factors on the weights of the best language of a group, and of the leader.
constexpr double favour = 3;
/// Once a text is read as well as its length allows, only arms that are this cheap for their weight get a turn.
constexpr double most_work_for_a_short_text = 10;
/// The search has stalled once it has worked for this share of its time limit without saving `least_progress` more
/// nats.
constexpr double patience = 1.0 / 6;
constexpr double least_progress = 5;

double saving_of(const Arm* arm) { return arm != nullptr && arm->best ? arm->best->evidence.saving() : -HUGE_VAL; }

/// Whether the arm has plainly read a short text in the first language, though its key may cost too much for proof.
/// Other languages and families would take several times as long again, and all but never do better.
bool is_plainly_read(const Arm& arm) {
  constexpr Index most_letters_of_a_short_text = 150;
  constexpr double least_saving = 5;
  constexpr double least_likeness_of_a_short_text = 0.9;
  const Evidence& evidence = arm.best->evidence;
  return arm.language == 0 && arm.family == Family::substitution && evidence.letters <= most_letters_of_a_short_text &&
         evidence.saving() > least_saving && evidence.likeness() > least_likeness_of_a_short_text;
}

template <class Test>
Arm* best_of(const Arms& arms, const Test& test) {
  Arm* found = nullptr;
  for (const auto& arm : arms) found = saving_of(arm.get()) > saving_of(found) && test(*arm) ? arm.get() : found;
  return found;
}

}  // namespace

Arm* Portfolio::leader() const {
  return best_of(plan_.arms(), [](const Arm&) { return true; });
}

Doubt Portfolio::doubt_about(const Arm& arm) const {
  const Arm* rival =
      best_of(plan_.arms(), [&](const Arm& other) { return are_different(other.best->letters, arm.best->letters); });
  return cipher::doubt_about(arm.best->evidence, std::max(arm.rival(), saving_of(rival)));
}

bool Portfolio::is_done(const Arm& arm) const {
  const Index rounds = job_.request.effort.rounds;
  const bool substitutes = arm.family == Family::substitution || arm.family == Family::transposed_substitution;
  return (rounds > 0 && arm.rounds >= rounds) || ((rounds == 0 || !substitutes) && arm.settled());
}

/// The leader finishes, and each arm that could have a better version of its reading gets one round. If a number of
/// rounds was asked for, a substitution gets them all.
Arm* Portfolio::choose_to_confirm(Arm& leading) const {
  if (!is_done(leading)) return &leading;
  const bool is_fixed = job_.request.effort.rounds > 0;
  bool wants_substitution = is_fixed || leading.best->evidence.likeness() <= unmistakable;
  for (const auto& arm : plan_.arms()) {
    if (arm->language != leading.language || leading.kin.empty() || arm->kin != leading.kin) continue;
    // The first of a language's substitutions has the usual form.
    const bool substitutes = arm->family == Family::substitution;
    if (substitutes && !std::exchange(wants_substitution, false)) continue;
    if (arm->rounds == 0 || (substitutes && is_fixed && !is_done(*arm))) return arm.get();
  }
  return nullptr;
}

double Portfolio::weight_of(const Arm& arm, const Arm* leading) const {
  if (&arm == leading && saving_of(leading) > promising) return favour * std::max(favour * arm.weight, 0.2);
  const auto is_sibling = [&](const Arm& other) { return other.group == arm.group; };
  const Arm* best = best_of(plan_.arms(), is_sibling);
  const double weight = arm.weight * std::pow(arm.odds_of_a_miss, static_cast<double>(std::min<Index>(arm.rounds, 20)));
  if (!arm.best) return weight;
  if (&arm != best)
    return saving_of(best) > std::max(saving_of(&arm), 0.0) + (3 * promising) ? weight / favour : weight;
  const bool has_won = std::ranges::any_of(
      plan_.arms(), [&](const auto& other) { return other.get() != &arm && other->best && is_sibling(*other); });
  return has_won ? weight * favour : weight;
}

/// A page with old spelling, nulls or slips of the pen never reads well enough to be confident, though its key is
/// found.
bool Portfolio::has_stalled() {
  if (const double saving = saving_of(leader()); saving > record_ + least_progress) {
    record_ = saving;
    work_at_record_ = work_;
  }
  const Effort& effort = job_.request.effort;
  if (leader() != nullptr && leader()->is_deep() && record_ <= promising) return false;
  return effort.rounds == 0 && work_ - work_at_record_ > patience * effort.time_limit;
}

Arm* Portfolio::choose() {
  Arm* leading = leader();
  const Doubt doubt = leading == nullptr ? Doubt::unlike_the_language : doubt_about(*leading);
  if (doubt == Doubt::none || (doubt == Doubt::too_short && is_plainly_read(*leading)))
    return choose_to_confirm(*leading);
  if (has_stalled()) return nullptr;
  if (!plan_.diagnosis()) {
    for (const auto& arm : plan_.arms()) {
      if (arm->rounds == 0) return arm.get();
    }
    plan_.complete();
  }
  const bool is_short = doubt != Doubt::unlike_the_language && is_done(*leading);
  Arm* next = nullptr;
  double least = is_short ? most_work_for_a_short_text : HUGE_VAL;
  for (const auto& arm : plan_.arms()) {
    if (is_done(*arm) || (is_short && arm->rounds > 0)) continue;
    const double stride = (arm->work + arm->next_work()) / std::max(weight_of(*arm, leading), 1e-12);
    if (stride < least) std::tie(next, least) = std::pair(arm.get(), stride);
  }
  return next;
}

/// The first language has large tables, and so has the one that does best among the others.
void Portfolio::assign_tables(Arm& arm) {
  if (!arm.wants_large_tables() || arm.language == 0) return;
  const Arm* best =
      best_of(plan_.arms(), [](const Arm& each) { return each.wants_large_tables() && each.language > 0; });
  arm.has_large_tables = best != nullptr && best->language == arm.language && (&arm == best || arm.best);
  if (!arm.has_large_tables || arm.language == other_language_) return;
  if (other_language_ > 0) job_.languages.model(other_language_).forget_large_tables();
  other_language_ = arm.language;
}

void Portfolio::adopt(Arm& arm, const Key& key) {
  assign_tables(arm);
  arm.adopt(key);
}

/// A search in the wrong language often comes close to the key all the same. If trigrams show its reading to be of
/// another, that language's arm goes on from it, and is returned.
Arm* Portfolio::pass_on(Arm& arm) {
  if (job_.languages.count() == 1 || arm.best->evidence.saving() > promising) return &arm;
  const auto gain_in = [&](int language) { return trigram_gain(job_.languages.model(language), arm.best->letters); };
  Arm* likeliest = &arm;
  double most = std::max(gain_in(arm.language), 0.0);
  for (const auto& other : plan_.arms()) {
    if (other->group != arm.group) continue;
    if (const double gain = gain_in(other->language); gain > most)
      std::tie(likeliest, most) = std::pair(other.get(), gain);
  }
  if (likeliest != &arm) adopt(*likeliest, arm.best->key);
  return likeliest;
}

/// A key that has found something is tried in all languages, and along all routes.
void Portfolio::share(const Arm& arm) {
  const Reading reading = *arm.best;
  if (&arm != leader() || reading.evidence.saving() < promising) return;
  if (arm.language == 0 && reading.evidence.likeness() > unmistakable && !is_transposition(arm.family)) return;
  if (is_plainly_read(arm)) return;
  if (!shared_.empty() && !are_different(shared_, reading.letters)) return;
  shared_ = reading.letters;
  plan_.complete();
  for (const auto& other : plan_.arms()) {
    if (other.get() != &arm && other->group == arm.group && job_.budget.check()) adopt(*other, reading.key);
  }
  const Arm& leading = *leader();
  if (leading.family != Family::substitution || leading.best->evidence.likeness() > unmistakable) return;
  const auto routed = std::ranges::find_if(plan_.arms(), [&](const auto& other) {
    return other->family == Family::transposed_substitution && other->language == leading.language;
  });
  if (routed != plan_.arms().end() && job_.budget.check()) adopt(**routed, leading.best->key);
}

bool Portfolio::step() {
  Arm* arm = choose();
  if (arm == nullptr) return false;
  assign_tables(*arm);
  work_ += arm->next_work();
  arm->work += arm->next_work();
  const double before = saving_of(arm);
  arm->run();
  ++arm->rounds;
  if (!job_.budget.ending() && plan_.diagnosis() && saving_of(arm) > before) arm = pass_on(*arm);
  if (!job_.budget.ending()) share(*arm);
  return true;
}

}  // namespace libgpu::cipher
