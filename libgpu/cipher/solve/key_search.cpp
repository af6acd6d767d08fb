// Rounds of chains, each longer than the last. They start under short n-grams, whose table stays in the nearest cache
// and whose landscape is smooth enough to find the plaintext's valley. The best of them go on under the model's full
// order, beside some that warm the best key up a little, which mends its last few letters.
//
// Where symbols are rare, cooling only freezes nonsense. A deep search therefore keeps its chains restless under a
// table that forgives wrong letters, and breeds from the best. An island finds the plaintext early or never, so rounds
// grow slowly. Every fourth is an ordinary one, which suits keys whose symbols do not follow the letters' frequencies.
#include "libgpu/cipher/solve/key_search.hpp"

#include <algorithm>
#include <array>

#include "libgpu/cipher/solve/islands.hpp"
#include "libgpu/core/parallel.hpp"
#include "libgpu/io/letters.hpp"

namespace libgpu::cipher {
namespace {

/// A homophonic key with more symbols than this for each letter of the text gets a deep search.
constexpr double deep_multiplicity = 0.22;
/// A deep round starts at this heat. Its first generations steer that until a sweep changes this share of the key.
constexpr double deep_heat = 0.38;
constexpr int steered_generations = 6;
constexpr double share_of_changes = 0.39;
constexpr int sweeps_in_a_generation = 25;
constexpr double fewest_generations = 22;
constexpr Index between_ordinary_rounds = 4;

}  // namespace

KeySearch::KeySearch(Job& job, std::shared_ptr<const Ciphertext> text, const LanguageModel& model, bool simple)
    : job_(job),
      text_(std::move(text)),
      model_(model),
      effort_(job.request.effort),
      simple_(simple),
      symbols_(static_cast<int>(text_->symbols.size())),
      is_deep_(!simple && symbols_ > model.gap() + 1 &&
               symbols_ > deep_multiplicity * static_cast<double>(text_->length())),
      knowledge_(*text_, model, simple, job.request.cribs, job.request.fixed) {}

KeySearch::~KeySearch() {
  if (job_.slot.owner == this) job_.slot.owner = nullptr;
}

void KeySearch::use_order(int order) {
  if (std::exchange(order_, order) == order) return;
  if (job_.slot.owner == this) job_.slot.owner = nullptr;
  if (!best_.empty()) earlier_ = best();
  best_ = decltype(best_)(best_.capacity());
  independent_ = decltype(independent_)(independent_.capacity());
}

std::array<std::shared_ptr<const CostTable>, 3> KeySearch::tables() const {
  const auto table = [&](int order, bool noisy = false) {
    return model_.table({std::min(order, order_), text_->spacing != Spacing::none, !simple_, noisy},
                        job_.context.threads());
  };
  return {table(3), is_deep_ ? table(highest_order, true) : table(4), table(highest_order)};
}

bool KeySearch::has_deep_round(Index round) const { return is_deep_ && round % between_ordinary_rounds != 0; }

double KeySearch::growth_in(Index round) const {
  return std::pow(1.4, static_cast<double>(std::min<Index>(is_deep_ ? round / between_ordinary_rounds : round, 12)));
}

int KeySearch::generations_in(Index round) const {
  return static_cast<int>(fewest_generations * std::sqrt(growth_in(round)));
}

double KeySearch::work_of(Index round) const {
  const auto letters = static_cast<double>(std::min<std::size_t>(text_->sequence.size(), 1500));
  return 0.03 + ((has_deep_round(round) ? generations_in(round) / 4.0 : growth_in(round)) *
                 (simple_ ? 3e-4 * letters : (2.5e-5 * letters) + (3e-4 * symbols_)));
}

Distributed<Stages>& KeySearch::stages(Index round) {
  StageSlot& slot = job_.slot;
  if (slot.owner == this) return *slot.stages;
  slot.owner = nullptr;
  slot.stages.reset();
  slot.tables = tables();
  for (int stage = 0; stage <= Stages::full; ++stage)
    slot.windows.at(stage) = Windows(*text_, *slot.tables.at(stage), simple_);
  // The stages count their random numbers from the start, so a later turn in the slot needs another seed.
  const std::uint64_t seed = round == 0 ? effort_.seed : RandomStream(effort_.seed, 1).bits(round);
  slot.stages.emplace(job_.context, slot.windows, *slot.tables[0], *slot.tables[1], *slot.tables[2],
                      StageSettings{.letters = knowledge_.letters(), .simple = simple_, .seed = seed});
  slot.owner = this;
  return *slot.stages;
}

void KeySearch::load(int stage, const std::vector<Chain>& chains, int island_size, Index round) {
  KeyChains packed{.keys = {}, .locked = {}, .heats = {}, .island_size = island_size};
  for (const Chain& chain : chains) {
    packed.keys.insert(packed.keys.end(), chain.key.begin(), chain.key.end());
    packed.locked.insert(packed.locked.end(), chain.locked.begin(), chain.locked.end());
    packed.heats.push_back(static_cast<int>(chain.heat * cost_per_nat * fine));
  }
  stages(round).call(&Stages::load, stage, packed);
}

bool KeySearch::cool(Pacer& pacer, Cooling cooling) {
  return job_.budget.cool(cooling, pacer, [&] { stages().call(&Stages::run, cooling); });
}

void KeySearch::unload(std::vector<Chain>& chains) {
  const auto [keys, costs] = stages().call(&Stages::ends);
  for (std::size_t i = 0; i < chains.size(); ++i) {
    std::copy_n(&keys[i * chains[i].key.size()], chains[i].key.size(), chains[i].key.begin());
    chains[i].cost = costs[i];
  }
}

void KeySearch::anneal(int stage, std::vector<Chain>& chains, int sweeps, Index round) {
  load(stage, chains, 1, round);
  cool(pacers_.at(stage), {.first = 0, .count = 0, .length = sweeps, .quenched = 2, .last_share = 3 * fine / 4});
  unload(chains);
}

void KeySearch::evolve(std::vector<Chain>& chains, int generations, Index round) {
  const int island_size = island_size_for(std::ssize(chains));
  load(1, chains, island_size, round);
  const auto moves = static_cast<double>(sweeps_in_a_generation * symbols_);
  const Cooling steady{.first = 0, .count = 0, .length = sweeps_in_a_generation, .quenched = 0, .last_share = fine};
  for (int generation = 1; cool(deep_pacer_, steady) && generation < generations; ++generation)
    stages().call(&Stages::breed, generation <= steered_generations ? share_of_changes * moves : 0);
  unload(chains);
  // The chains of an island are kin, so each island's best goes first and stands for it.
  std::vector<Chain> ranked;
  std::vector<Index> costs(chains.size());
  std::ranges::transform(chains, costs.begin(), &Chain::cost);
  ranked.reserve(chains.size());
  for (const int number : ranking_by(costs, island_size)) ranked.push_back(std::move(chains[number]));
  for (Chain& chain : std::span(ranked).subspan(ceil_div(std::ssize(ranked), island_size))) chain.independent = false;
  chains = std::move(ranked);
}

KeySearch::Chain KeySearch::start(Index number, std::span<const std::uint8_t> near) const {
  Chain chain{.key = Letters(symbols_ + fixed_symbols),
              .locked = Letters(symbols_ + fixed_symbols),
              .independent = near.empty()};
  knowledge_.start(chain.key, chain.locked, number, {~effort_.seed, static_cast<std::uint64_t>(number)}, near);
  chain.key[symbols_] = model_.gap();
  return chain;
}

/// Spreads the temperatures by a factor of `spread`, about one that rises with the evidence for each symbol.
void KeySearch::warm(std::vector<Chain>& chains, double scale, double spread) const {
  const double middle = scale * std::sqrt(static_cast<double>(job_.slot.windows.back().all.size()) / symbols_);
  for (std::size_t i = 0; i < chains.size(); ++i)
    chains[i].heat = middle * std::pow(spread, static_cast<double>(i % 8) / 7 - 0.5);
}

void KeySearch::run_round(Index round) {
  stages(round);
  const double growth = growth_in(round);
  const Index count = has_deep_round(round) ? job_.deep_chains : effort_.chains;
  std::vector<Chain> chains(count);
  parallel_ranges(job_.context.threads(), count, 512, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) chains[i] = start((round * count) + i, {});
  });
  if (has_deep_round(round)) {
    warm(chains, deep_heat, 1);
    evolve(chains, generations_in(round), round);
  } else {
    warm(chains, (simple_ ? 2.0 : 1.15) * (round % 2 == 0 ? 1 : 0.9), 1.4);
    // Where each symbol is rare, 3-grams say too little, so every other round starts under 4-grams.
    anneal(static_cast<int>(round % 2), chains, static_cast<int>((simple_ ? 15 : 150) * growth), round);
    std::ranges::stable_sort(chains, {}, &Chain::cost);
  }
  chains_ += count;

  chains.resize(ceil_div(effort_.chains, 4));
  const Letters& near = best_.empty() ? earlier_ : best();
  for (Index i = 0; i < ceil_div(effort_.chains, 8) && !near.empty(); ++i) chains.push_back(start(i, near));
  const Index before = best_.empty() ? INT64_MAX : best_.best().first;
  finish(chains, static_cast<int>((has_deep_round(round) ? 60 : 20) * std::sqrt(growth)), round);
  idle_rounds_ = best_.best().first > before - cost_per_nat ? idle_rounds_ + 1 : 0;
}

void KeySearch::run_from(const Key& key, Index round) {
  stages(round);
  Letters near(symbols_);
  const std::vector<int> places = text_->places_of(key.symbols);
  for (std::size_t i = 0; i < places.size(); ++i) {
    const auto letter = std::ranges::find(model_.alphabet, io::to_lower(key.letters[i])) - model_.alphabet.begin();
    if (places[i] >= 0) near[places[i]] = letter % knowledge_.letters();
  }
  std::vector<Chain> chains(ceil_div(effort_.chains, 4), start(0, near));
  finish(chains, simple_ ? 8 : 40, round);
  // One chain takes no risk, so the key is never lost.
  chains = {start(0, near)};
  anneal(Stages::full, chains, 2, round);
  best_.offer(chains[0].cost, chains[0].key);
}

void KeySearch::finish(std::vector<Chain>& chains, int sweeps, Index round) {
  warm(chains, simple_ ? 1.0 : 0.7, 1.5);
  anneal(Stages::full, chains, sweeps, round);
  for (const Chain& chain : chains) {
    best_.offer(chain.cost, chain.key);
    if (chain.independent) independent_.offer(chain.cost, {chain.key, independent_chains_++});
  }
}

Index KeySearch::count_agreeing() const {
  if (best_.empty()) return 0;
  std::vector<Index> occurrences(symbols_);
  for (const int symbol :
       std::span(text_->sequence).first(std::min<std::size_t>(text_->sequence.size(), most_weighed))) {
    if (symbol != Ciphertext::gap) ++occurrences[symbol];
  }
  return std::ranges::count_if(independent_, [&](const auto& other) {
    Index same = 0;
    Index all = 0;
    for (int symbol = 0; symbol < symbols_; ++symbol) {
      same += other.second.first[symbol] == best()[symbol] ? occurrences[symbol] : 0;
      all += occurrences[symbol];
    }
    return 100 * same >= 85 * all;
  });
}

/// Calls visit(symbol, letter, owner) for each way to give a symbol a letter that moves no locked symbol. In a simple
/// key the letter's owner takes the symbol's old letter.
template <class Visit>
void KeySearch::for_each_move(const Letters& key, const Letters& locked, const Visit& visit) const {
  for (int symbol = 0; symbol < symbols_; ++symbol) {
    for (int letter = 0; letter < knowledge_.letters() && locked[symbol] == 0; ++letter) {
      const int holder = simple_ ? static_cast<int>(std::ranges::find(key, letter) - key.begin()) : symbols_;
      const int owner = holder < symbols_ ? holder : no_symbol;
      if (owner == no_symbol || locked[owner] == 0) visit(symbol, letter, owner);
    }
  }
}

double KeySearch::best_change() {
  const Stages& own = stages().own();
  int most = 0;
  for_each_move(best(), Letters(best().size()), [&](int symbol, int letter, int owner) {
    most = std::max(most, -own.cost_of_move(best(), symbol, letter, owner));
  });
  return static_cast<double>(most) / cost_per_nat;
}

Key KeySearch::key_of(const Letters& letters) const {
  Key key{text_->symbols, {}};
  for (const int letter : std::span(letters).first(symbols_))
    key.letters.push_back(letter == model_.gap() ? " " : io::to_upper(model_.alphabet[letter]));
  return key;
}

std::vector<std::pair<Letters, double>> KeySearch::top_keys() {
  const Stages& own = stages().own();
  const auto [cost, first] = best_.best();
  const auto add_neighbour = [&, cost = cost, &first = first](int symbol, int letter, int owner) {
    Letters moved = first;
    if (owner != no_symbol) moved[owner] = first[symbol];
    moved[symbol] = letter;
    best_.offer(cost + own.cost_of_move(first, symbol, letter, owner), moved);
  };
  if (effort_.top > 1) for_each_move(first, start(0, first).locked, add_neighbour);
  std::vector<std::pair<Letters, double>> keys;
  for (const auto& [each_cost, letters] : best_) keys.emplace_back(letters, own.score_of(each_cost));
  return keys;
}

}  // namespace libgpu::cipher
