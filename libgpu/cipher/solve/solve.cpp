// Rounds of chains, each longer than the last. They start under short n-grams, whose table stays in the nearest cache
// and whose landscape is smooth enough to find the plaintext's valley. The best of them go on under the model's full
// order, beside some that warm the best key up a little, which mends its last few letters.
#include "libgpu/cipher/solve/solve.hpp"

#include <algorithm>
#include <array>

#include "libgpu/cipher/solve/confidence.hpp"
#include "libgpu/cipher/solve/stages.hpp"
#include "libgpu/core/host_memory.hpp"
#include "libgpu/io/letters.hpp"
#include "libgpu/search/solution_pool.hpp"

namespace libgpu::cipher {
namespace {

constexpr Index agreement_needed = 4;
constexpr double usual_time_limit = 30;

/// Of orders 3, 4 and 5, as far as the model has them.
using Tables = std::array<std::shared_ptr<const CostTable>, 3>;

struct KeyChain {
  Letters key;  ///< With its fixed symbols.
  Letters locked;
  double heat = 0;  ///< In nats.
  Index cost = 0;
  bool independent = true;  ///< It started from no other chain's result.
};

class KeySearch {
 public:
  KeySearch(Context& context, const Ciphertext& text, const LanguageModel& model, const SolveRequest& request,
            const Tables& tables)
      : text_(text),
        model_(model),
        effort_(request.effort),
        budget_(effort_),
        simple_(request.kind == Kind::simple),
        symbols_(static_cast<int>(text.symbols.size())),
        knowledge_(text, model, simple_, request.cribs, request.fixed),
        windows_{Windows(text, tables[0]->order, simple_), Windows(text, tables[1]->order, simple_),
                 Windows(text, tables[2]->order, simple_)},
        stages_(context, windows_, *tables[0], *tables[1], *tables[2],
                StageSettings{.letters = knowledge_.letters(), .simple = simple_, .seed = effort_.seed}) {}

  Solved run() {
    Solved solved;
    solved.kind = simple_ ? Kind::simple : Kind::homophonic;
    for (Index round = 0; effort_.rounds == 0 || round < effort_.rounds; ++round) {
      const Index before = best_.empty() ? INT64_MAX : best_.best().first;
      budget_.note(round, best_.empty() ? NAN : stages_.own().score_of(before));
      run_round(round);
      solved.chains += effort_.chains;
      solved.agreeing = count_agreeing();
      const bool settled = best_.best().first > before - cost_per_nat && solved.chains >= 2 * knowledge_.placements();
      if (effort_.rounds == 0 && settled && solved.agreeing >= agreement_needed) solved.ending = Ending::agreed;
      solved.ending = budget_.ending().value_or(solved.ending);
      if (solved.ending != Ending::finished) break;
    }
    if (effort_.top > 1) add_neighbours();
    for (const auto& [cost, letters] : best_) solved.solutions.push_back(solution_of(cost, letters));
    solved.seconds = budget_.seconds();
    return solved;
  }

  /// For the best key of a search that has run.
  [[nodiscard]] Evidence evidence() const {
    const Letters& best = best_.best().second;
    Evidence evidence = weigh_reading(stages_.own().on_host(), best);
    for_each_move(best, Letters(best.size()), [&](int symbol, int letter, int owner) {
      const double change = -stages_.own().cost_of_move(best, symbol, letter, owner);
      evidence.best_change = std::max(evidence.best_change, change / cost_per_nat);
    });
    return evidence;
  }

 private:
  void anneal(int stage, std::vector<KeyChain>& chains, int sweeps) {
    KeyChains packed;
    for (const KeyChain& chain : chains) {
      packed.keys.insert(packed.keys.end(), chain.key.begin(), chain.key.end());
      packed.locked.insert(packed.locked.end(), chain.locked.begin(), chain.locked.end());
      packed.heats.push_back(static_cast<int>(chain.heat * cost_per_nat * fine));
    }
    stages_.call(&Stages::load, stage, packed);
    Cooling cooling{.first = 0, .count = 0, .length = sweeps, .quenched = 2, .last_share = 3 * fine / 4};
    budget_.cool(cooling, pacers_.at(stage), [&] { stages_.call(&Stages::run, cooling); });

    const auto [keys, costs] = stages_.call(&Stages::ends);
    for (std::size_t i = 0; i < chains.size(); ++i) {
      std::copy_n(&keys[i * chains[i].key.size()], chains[i].key.size(), chains[i].key.begin());
      chains[i].cost = costs[i];
    }
  }

  /// From `near`, or afresh if that is empty.
  [[nodiscard]] KeyChain start(Index number, std::span<const std::uint8_t> near) const {
    KeyChain chain{.key = Letters(symbols_ + fixed_symbols),
                   .locked = Letters(symbols_ + fixed_symbols),
                   .independent = near.empty()};
    knowledge_.start(chain.key, chain.locked, number, {~effort_.seed, static_cast<std::uint64_t>(number)}, near);
    chain.key[symbols_] = model_.gap();
    return chain;
  }

  /// Spreads the temperatures by a factor of `spread`, about one that rises with the evidence for each symbol.
  void warm(std::vector<KeyChain>& chains, double scale, double spread) const {
    const double middle = scale * std::sqrt(static_cast<double>(windows_.back().all.size()) / symbols_);
    for (std::size_t i = 0; i < chains.size(); ++i)
      chains[i].heat = middle * std::pow(spread, static_cast<double>(i % 8) / 7 - 0.5);
  }

  void run_round(Index round) {
    const double growth = std::pow(1.4, static_cast<double>(std::min<Index>(round, 12)));
    std::vector<KeyChain> chains;
    chains.reserve(effort_.chains);
    for (Index i = 0; i < effort_.chains; ++i) chains.push_back(start((round * effort_.chains) + i, {}));
    warm(chains, (simple_ ? 2.0 : 1.15) * (round % 2 == 0 ? 1 : 0.9), 1.4);
    // Where each symbol is rare, 3-grams say too little, so every other round starts under 4-grams.
    anneal(static_cast<int>(round % 2), chains, static_cast<int>((simple_ ? 15 : 150) * growth));

    std::ranges::stable_sort(chains, {}, &KeyChain::cost);
    chains.resize(ceil_div(effort_.chains, 4));
    for (Index i = 0; i < ceil_div(effort_.chains, 8) && !best_.empty(); ++i)
      chains.push_back(start(i, best_.best().second));
    warm(chains, simple_ ? 1.0 : 0.7, 1.5);
    anneal(Stages::full, chains, static_cast<int>(20 * std::sqrt(growth)));
    for (const KeyChain& chain : chains) {
      best_.offer(chain.cost, chain.key);
      if (chain.independent) independent_.offer(chain.cost, {chain.key, independent_chains_++});
    }
  }

  [[nodiscard]] Index count_agreeing() const {
    const Letters& best = best_.best().second;
    const std::vector<int>& occurrences = windows_.back().occurrences;
    return std::ranges::count_if(independent_, [&](const auto& other) {
      Index same = 0;
      Index all = 0;
      for (int symbol = 0; symbol < symbols_; ++symbol) {
        same += other.second.first[symbol] == best[symbol] ? occurrences[symbol] : 0;
        all += occurrences[symbol];
      }
      return 100 * same >= 85 * all;
    });
  }

  /// Calls visit(symbol, letter, owner) for each way to give a symbol a letter that moves no locked symbol. In a simple
  /// key the letter's owner takes the symbol's old letter.
  template <class Visit>
  void for_each_move(const Letters& key, const Letters& locked, const Visit& visit) const {
    for (int symbol = 0; symbol < symbols_; ++symbol) {
      for (int letter = 0; letter < knowledge_.letters() && locked[symbol] == 0; ++letter) {
        const int holder = simple_ ? static_cast<int>(std::ranges::find(key, letter) - key.begin()) : symbols_;
        const int owner = holder < symbols_ ? holder : no_symbol;
        if (owner == no_symbol || locked[owner] == 0) visit(symbol, letter, owner);
      }
    }
  }

  /// Chains that agree leave no runners-up, so those come from single moves away from the best key.
  void add_neighbours() {
    const Index cost = best_.best().first;
    const Letters best = best_.best().second;
    for_each_move(best, start(0, best).locked, [&](int symbol, int letter, int owner) {
      Letters moved = best;
      if (owner != no_symbol) moved[owner] = best[symbol];
      moved[symbol] = letter;
      best_.offer(cost + stages_.own().cost_of_move(best, symbol, letter, owner), moved);
    });
  }

  [[nodiscard]] Solution solution_of(Index cost, const Letters& letters) const {
    Solution solution{.key = {text_.symbols, {}}, .plaintext = {}, .score = stages_.own().score_of(cost)};
    for (const int letter : std::span(letters).first(symbols_))
      solution.key.letters.push_back(letter == model_.gap() ? " " : io::to_upper(model_.alphabet[letter]));
    solution.plaintext = text_.render(solution.key.letters);
    return solution;
  }

  const Ciphertext& text_;
  const LanguageModel& model_;
  const Effort& effort_;
  AnnealingBudget budget_;
  bool simple_;
  int symbols_;
  Knowledge knowledge_;
  std::array<Windows, 3> windows_;
  Distributed<Stages> stages_;
  std::array<Pacer, 3> pacers_;
  search::SolutionPool<Index, Letters> best_{effort_.top};
  /// The best ends of the independent chains. Each is numbered, since equal keys are what is counted.
  search::SolutionPool<Index, std::pair<Letters, Index>> independent_{64};
  Index independent_chains_ = 0;
};

/// Why the reading is not confident, and what to try.
std::string advice_for(Doubt doubt, const Solved& solved, const Ciphertext& text, const SolveRequest& request) {
  const bool constrained = !request.cribs.empty() || request.fixed != nullptr;
  if (doubt == Doubt::too_short) {
    return fmt::format("the text is too short to prove it, with {} letters for {} symbols; more of the text would help",
                       text.length(), text.symbols.size());
  }
  if (doubt == Doubt::improvable) {
    return constrained ? "another letter for one symbol reads much better; check the cribs and fixed letters"
                       : "the search ended while the key was still improving; give it more time or rounds";
  }
  return fmt::format(
      "it does not read like the model's language; {}{}the text may be in another language, reversed, {}transposed or "
      "in several alphabets",
      solved.agreeing < agreement_needed ? "the chains did not agree, so a longer search may help, or " : "",
      constrained ? "a crib or fixed letter may be wrong, or " : "", solved.kind == Kind::simple ? "homophonic, " : "");
}

void warn_of_lower_order(Solved& solved, const LanguageModel& model, const CostTable& table) {
  if (table.order < model.order) {
    solved.warnings.push_back(
        fmt::format("with {} letters the search uses {}-grams, since a table of {}-grams is too large", model.gap(),
                    table.order, model.order));
  }
}

}  // namespace

Solved solve(Context& context, const Ciphertext& text, const LanguageModel& model, SolveRequest request) {
  Effort& effort = request.effort;
  const Index symbols = std::ssize(text.symbols);
  const Index letters = model.gap() + (text.spacing == Spacing::enciphered ? 1 : 0);
  require(symbols <= most_symbols, "{}: it has too many symbols, {}; the limit is {}", text.name, symbols,
          most_symbols);
  if (request.kind == Kind::automatic) request.kind = symbols <= letters ? Kind::simple : Kind::homophonic;
  require(request.kind != Kind::simple || symbols <= letters,
          "{}: it has too many symbols for a simple substitution, {} for {} letters; it may be homophonic", text.name,
          symbols, letters);
  effort.choose_chains(context, 2048, 32);
  if (effort.time_limit == 0 && effort.rounds == 0) effort.time_limit = usual_time_limit;
  require_host_memory(static_cast<double>(effort.top) * static_cast<double>(text.layout.size() + (64 * symbols)),
                      "the best keys");

  const auto table = [&](int order) {
    return model.table({order, text.spacing != Spacing::none, request.kind != Kind::simple}, context.threads());
  };
  const Tables tables{table(3), table(4), table(highest_order)};
  KeySearch search(context, text, model, request, tables);
  Solved solved = search.run();
  const Doubt doubt = doubt_about(search.evidence(), *tables[0]);
  solved.confident = doubt == Doubt::none;
  if (!solved.confident)
    solved.warnings.push_back("this reading is not confident: " + advice_for(doubt, solved, text, request));
  warn_of_lower_order(solved, model, *tables[2]);
  return solved;
}

}  // namespace libgpu::cipher
