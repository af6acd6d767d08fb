// A family over a to z in one language. A round anneals fresh keys of each scheme under short n-grams, and then
// polishes the best of them under the model's full order.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "libgpu/cipher/cpu/family_chains.hpp"
#include "libgpu/cipher/families/searches.hpp"
#include "libgpu/cipher/model/word_breaks.hpp"
#include "libgpu/cipher/solve/arm.hpp"
#include "libgpu/cipher/solve/diagnosis.hpp"
#include "libgpu/cipher/solve/words.hpp"
#include "libgpu/cipher/tables.hpp"
#include "libgpu/io/letters.hpp"

namespace libgpu::cipher {
namespace {

constexpr int sweeps_of_a_chain = 16;
constexpr int least_chains = 4;
constexpr int polishing_steps = 3000;
constexpr double usual_polishing_heat = 5;
/// Of the language model of words, beside that of n-grams, in the cost of a transposition.
constexpr double weight_of_words = 0.25;
/// Of a step, for itself and for each letter that it scores.
constexpr double seconds_of_a_step = 6e-8;
constexpr double seconds_of_a_letter = 1.2e-9;
/// For a language's tables, and for weighing a round's readings.
constexpr double seconds_of_a_round = 0.01;

double entropy_of_letters(std::span<const std::uint8_t> letters) {
  std::vector<double> counts(latin_letters + 1);
  for (const int letter : letters) ++counts[letter];
  return entropy_of(counts);
}

/// The nats that it takes to learn the frequencies of `letters` along the way, over knowing them.
double cost_of_frequencies(std::span<const std::uint8_t> letters) {
  return -evidence_of_an_alphabet(letters) - (static_cast<double>(letters.size()) * entropy_of_letters(letters));
}

Letters without_gaps(Letters letters) {
  std::erase(letters, latin_letters);
  return letters;
}

/// With one gap after each word.
Letters as_words(Letters letters) {
  letters.push_back(latin_letters);
  const auto doubled = std::ranges::unique(letters, [](int a, int b) { return a == latin_letters && b == a; });
  letters.erase(doubled.begin(), doubled.end());
  return letters;
}

class FamilyArm final : public Arm {
 public:
  FamilyArm(Job& job, Family own_family, int own_language, std::shared_ptr<const LatinText> latin, FamilySearch search)
      : Arm(own_family, own_language, word_for(own_family) + ": " + search.name),
        job_(job),
        model_(job.languages.model(language)),
        latin_(std::move(latin)),
        search_(std::move(search)) {
    if (search_.rounds > 0) odds_of_a_miss = 0.3;
    if (family == Family::caesar || family == Family::affine) kin = one_alphabet;
    if (is_transposition(family)) kin = "transposition";
    if (family == Family::quagmire && search_.rounds > 0)
      kin = fmt::format("period {}", search_.trials[0].scheme.period);
    for (const Crib& crib : job.request.cribs) {
      const std::vector<int> letters = letters_of_crib(crib, job.text, model_, false);
      runs_.push_back({static_cast<int>(known_.size()), static_cast<int>(letters.size()), position_of(crib)});
      known_.insert(known_.end(), letters.begin(), letters.end());
    }
  }

  [[nodiscard]] double next_work() const override {
    double steps = 0;
    for (const auto& trial : search_.trials) steps += trial.steps * growth() * repeats(least_chains);
    const int letters = family == Family::route ? 3 * latin_->length() : std::min(latin_->length(), search_.scored);
    return seconds_of_a_round + (steps * (seconds_of_a_step + (seconds_of_a_letter * letters)));
  }

  void run() override {
    if (search_.tries_words) return try_words();
    // A search of fixed length must not depend on the machine.
    const int each =
        repeats(job_.request.effort.rounds > 0 ? least_chains : std::max(least_chains, job_.context.threads()));
    std::vector<FamilyChain> chains;
    for (const auto& trial : search_.trials) {
      for (int i = 0; i < each; ++i) {
        const double spread = std::pow(1.3, static_cast<double>((i + rounds + 2) % 4) / 3 - 0.5);
        chains.push_back(chain_of(trial.scheme, search_.scored, trial.steps * growth(), spread * search_.heat));
      }
    }
    anneal(chains, search_.order, pacer_);
    chains_ += std::ssize(chains);
    for (const FamilyChain& chain : chains)
      ends_.push_back(without_gaps(decode({chain.scheme, chain.best}, *latin_, std::min(latin_->length(), 100))));
    if (chains[0].scheme.derived) refine_alphabets(chains);

    improve(best_of(chains, std::max<Index>(job_.request.effort.top, is_exhaustive() ? 8 : 4)));
  }

  void adopt(const Key& key) override {
    // Where every key is tried, a round finds it again as quickly.
    if (is_exhaustive() && !search_.tries_words) return best ? void() : run();
    require(family_of(key) == family, "the key is of another family");
    improve({setting_of(key, latin_->length())});
  }

  [[nodiscard]] bool settled() const override {
    return (search_.rounds > 0 && rounds >= search_.rounds) || count_agreeing() >= agreement_needed ||
           (best && doubt_about(best->evidence, rival()) == Doubt::none);
  }

  [[nodiscard]] double rival() const override {
    const auto found =
        std::ranges::find_if(found_, [&](const Found& each) { return are_different(each.letters, best->letters); });
    return found == found_.end() ? -HUGE_VAL : found->evidence.saving();
  }

  void report(Solved& solved) override {
    solved.kind = family == Family::caesar || family == Family::affine ? Kind::simple : Kind::automatic;
    solved.spacing = found_[0].spaced ? Spacing::words : Spacing::none;
    solved.chains = chains_;
    solved.agreeing = count_agreeing();
    for (const Found& each : std::span(found_).first(std::min<std::size_t>(found_.size(), job_.request.effort.top))) {
      const Ciphertext plain = decipher(each.setting, job_.text, *latin_);
      Solution solution{.key = key_of(each.setting, job_.text),
                        .plaintext = plain.render(plain.symbols),
                        .words = {},
                        .description = description_of(each.setting),
                        .score = -each.evidence.cost};
      solution.words = each.spaced ? solution.plaintext
                                   : with_word_breaks(solution.plaintext, model_, family == Family::playfair,
                                                      job_.context.threads());
      solved.solutions.push_back(std::move(solution));
    }
  }

 private:
  struct Found {
    Setting setting;
    Letters letters;
    Evidence evidence;
    bool spaced = false;
  };

  [[nodiscard]] bool is_exhaustive() const { return search_.heat == 0; }
  [[nodiscard]] double growth() const {
    return is_exhaustive() ? 1 : std::pow(1.2, static_cast<double>(std::min<Index>(rounds, 7)));
  }
  [[nodiscard]] int repeats(int chains) const {
    return is_exhaustive() ? 1 : static_cast<int>(ceil_div(chains, std::ssize(search_.trials)));
  }

  /// Among the letters a to z, since a symbol that is passed over counts as a position.
  [[nodiscard]] int position_of(const Crib& crib) const {
    if (!crib.position) return KnownRun::anywhere;
    std::size_t place = 0;
    for (Index symbols = 0; symbols < *crib.position; ++place)
      symbols += job_.text.sequence[place] == Ciphertext::gap ? 0 : 1;
    return static_cast<int>(std::ranges::lower_bound(latin_->places, place) - latin_->places.begin());
  }

  [[nodiscard]] FamilyChain chain_of(const Scheme& scheme, int most, double steps, double heat) const {
    const int scored = std::min(latin_->length(), most);
    return {.scheme = scheme,
            .scored = scored,
            .steps = static_cast<int>(std::ceil(steps / sweeps_of_a_chain)),
            .heat = static_cast<int>(heat * std::pow(scored / 250.0, 0.6) * cost_per_nat * fine)};
  }

  [[nodiscard]] std::shared_ptr<const CostTable> table_of(int order) const {
    return model_.table({order, latin_->has_spaces, false}, job_.context.threads());
  }

  [[nodiscard]] FamilyScorer scorer_of(const CostTable& table) const {
    return {table.costs.data(), table.order, known_.data(), runs_.data(), static_cast<int>(runs_.size())};
  }

  void anneal(std::vector<FamilyChain>& chains, int order, Pacer& pacer) {
    const auto table = table_of(order);
    const auto single = model_.table({1, false, false}, 1);
    FamilyChains all{
        .letters = latin_->letters.data(),
        .length = latin_->length(),
        .letter_costs = single->costs.data(),
        .scorer = scorer_of(*table),
        .noise = exponential_noise().data(),
        .seed = RandomStream(job_.request.effort.seed, language).bits((rounds * highest_order) + order),
        .chains = chains.data(),
        .count = static_cast<int>(chains.size()),
        .cooling = {.first = 0, .count = 0, .length = sweeps_of_a_chain, .quenched = 1, .last_share = 3 * fine / 4}};
    // Cribs have no gaps, so where spaces move they are checked only when a reading is weighed.
    if (latin_->has_spaces) all.scorer.run_count = 0;
    all.keywords = keywords_.data();
    all.keyword_count = static_cast<int>(keywords_.size());
    job_.budget.cool(all.cooling, pacer, [&] { run_on_host(job_.context, all); });
  }

  /// Each chain tries a part of the dictionary.
  void try_words() {
    constexpr int parts = 16;
    keywords_ = keywords_of(model_);
    const int each = static_cast<int>(ceil_div(std::ssize(keywords_), parts));
    std::vector<FamilyChain> chains(parts, chain_of(search_.trials[0].scheme, search_.scored, each, 0));
    for (int part = 0; part < parts; ++part) chains[part].scheme.first_word = part * each;
    anneal(chains, search_.order, pacer_);
    keywords_ = {};
    chains_ += parts;
    refine_alphabets(chains);
    improve(best_of(chains, 4));
  }

  /// An alphabet that was fitted to single letters is only roughly right, so it goes on under trigrams.
  void refine_alphabets(std::vector<FamilyChain>& chains) {
    for (FamilyChain& chain : chains) {
      FamilyChain next = chain_of(chain.scheme, search_.scored, polishing_steps, usual_polishing_heat);
      next.scheme.keyworded = false;
      next.key = chain.best;
      next.fresh = false;
      chain = next;
    }
    anneal(chains, 3, polishing_pacer_);
  }

  /// Those that are far behind the best of an earlier round are not worth polishing.
  std::vector<Setting> best_of(std::vector<FamilyChain>& chains, std::size_t most) {
    constexpr double within_reach = 3;
    const auto length_of = [&](const FamilyChain& chain) {
      return (static_cast<double>(chain.best_cost) / cost_per_nat) +
             cost_of_key({chain.scheme, chain.best}, latin_->length());
    };
    std::ranges::stable_sort(chains, {}, length_of);
    std::vector<Setting> settings;
    for (const FamilyChain& chain : std::span(chains).first(std::min(chains.size(), most))) {
      if (length_of(chain) < shortest_ + within_reach) settings.push_back({chain.scheme, chain.best});
    }
    shortest_ = std::min(shortest_, length_of(chains[0]));
    return settings;
  }

  /// Heat mends common letters. The rare ones of a promising key then need a cold pass.
  void improve(const std::vector<Setting>& settings) {
    const double before = best ? best->evidence.saving() : -HUGE_VAL;
    polish(settings, usual_polishing_heat);
    if (best->evidence.saving() > std::max(before, 0.0)) polish({found_[0].setting}, usual_polishing_heat / 8);
    if (is_transposition(family) && best->evidence.saving() > std::max(before, 0.0)) weigh_rivals();
  }

  /// Keys that move a few letters from one end of the text to the other read almost alike, and a chain keeps only one.
  void weigh_rivals() {
    constexpr int within_reach = 20 * cost_per_nat;
    const auto table = table_of(search_.order);
    const auto cost_of = [&](const Setting& setting) {
      Letters plain = decode(setting, *latin_, std::min(latin_->length(), most_scored));
      const auto count = static_cast<int>(plain.size());
      plain.insert(plain.begin(), FamilyScorer::lead, latin_letters);
      return scorer_of(*table).cost_of(plain.data() + FamilyScorer::lead, count);
    };
    const Setting first = found_[0].setting;
    const int most = cost_of(first) + within_reach;
    for (const Setting& other : siblings_of(first, latin_->length())) {
      if (cost_of(other) < most) offer(weigh(other));
    }
    take_best();
  }

  void take_best() { best = {key_of(found_[0].setting, job_.text), found_[0].letters, found_[0].evidence}; }

  /// A key with alphabets is polished both as keywords and as any order of the letters.
  void polish(std::vector<Setting> settings, double heat) {
    std::vector<FamilyChain> chains;
    const bool has_alphabets = family == Family::quagmire || family == Family::playfair;
    for (Setting setting : is_exhaustive() && !has_alphabets ? std::vector<Setting>() : settings) {
      for (int keyworded = 0; keyworded <= (has_alphabets ? 1 : 0); ++keyworded) {
        setting.scheme.keyworded = keyworded == 1;
        setting.scheme.derived = false;
        setting.scheme.first_word = no_word;
        if (has_alphabets) {
          setting.key.plain.keyword = keyword_length_of(
              std::span(setting.key.plain.letters, family == Family::playfair ? Playfair::cells : latin_letters));
          setting.key.cipher.keyword = keyword_length_of(setting.key.cipher.letters);
        }
        if (keyworded == 1 && std::max(setting.key.plain.keyword, setting.key.cipher.keyword) > longest_keyword)
          continue;
        FamilyChain& chain = chains.emplace_back(chain_of(setting.scheme, most_scored, polishing_steps, heat));
        chain.key = setting.key;
        chain.fresh = false;
      }
    }
    if (!chains.empty()) anneal(chains, highest_order, polishing_pacer_);
    for (const FamilyChain& chain : chains) settings.push_back({chain.scheme, chain.best});
    for (const Setting& setting : settings) offer(weigh(setting));
    take_best();
  }

  /// Under the text's own word breaks, if it has any and they fit.
  [[nodiscard]] Found weigh(const Setting& setting) const {
    const int threads = job_.context.threads();
    const int count = std::min(latin_->length(), most_weighed);
    const Letters decoded = decode(setting, *latin_, count);
    Found found{setting, without_gaps(decoded), {}, latin_->has_spaces};
    const auto evidence_of = [&](const Letters& plain, const Letters& hidden, bool spaced) {
      Evidence evidence = weigh_reading(model_, plain, spaced, threads);
      evidence.flattening = is_transposition(family) ? 0 : entropy_of_letters(hidden) - entropy_of_letters(plain);
      evidence.key_cost =
          cost_of_key(setting, latin_->length()) - std::log(prior_of(family) * job_.languages.prior(language));
      return evidence;
    };
    const Letters hidden(latin_->letters.begin(), latin_->letters.begin() + count);
    found.evidence = latin_->has_spaces
                         ? evidence_of(as_words(decoded), hidden, true)
                         : evidence_of(without_gaps(in_place(decoded)), without_gaps(in_place(hidden)), false);
    if (job_.text.spacing == Spacing::words && (!is_transposition(family) || family == Family::reversal)) {
      const Evidence spaced = evidence_of(in_place(decoded), in_place(hidden), true);
      found.spaced = spaced.saving() > found.evidence.saving();
      if (found.spaced) found.evidence = spaced;
    }
    if (family == Family::caesar || family == Family::affine) {
      // With so few keys, even which letters are common is evidence, and a short text has little else.
      found.evidence.gain += cost_of_frequencies(hidden);
    } else if (is_transposition(family) && !found.spaced && !model_.words.empty()) {
      // Keys that move a letter from one end to the other have the same n-grams, but only one has whole words there.
      found.evidence.gain +=
          weight_of_words * ((found.evidence.cost * count) - break_words(model_, found.letters, threads).cost);
    }
    if (!runs_.empty()) {
      const Letters all = without_gaps(decode(setting, *latin_, latin_->length()));
      const auto length = static_cast<int>(all.size());
      found.evidence.crib_misses = scorer_of({}).misses_in(all.data(), length, length);
    }
    return found;
  }

  /// Among the text's gaps, and the accented letters that the cipher left in clear.
  [[nodiscard]] Letters in_place(const Letters& letters) const {
    const std::vector<int>& sequence = job_.text.sequence;
    Letters all;
    auto next = letters.begin();
    for (std::size_t i = 0; i < sequence.size() && (next != letters.end() || std::ssize(letters) == latin_->length());
         ++i) {
      const std::size_t place = family == Family::reversal ? sequence.size() - 1 - i : i;
      if (sequence[place] == Ciphertext::gap) {
        all.push_back(latin_letters);
      } else if (std::ranges::binary_search(latin_->places, place)) {
        all.push_back(*next++);
      } else {
        io::for_each_letter(job_.text.symbols[sequence[place]], [&](char32_t letter) {
          std::ranges::copy(model_.spelling_of(letter), std::back_inserter(all));
        });
      }
    }
    return as_words(std::move(all));
  }

  void offer(Found found) {
    const auto same = std::ranges::find(found_, found.letters, &Found::letters);
    if (same != found_.end() && same->evidence.saving() >= found.evidence.saving()) return;
    if (same != found_.end()) found_.erase(same);
    const auto saving_of = [](const Found& each) { return each.evidence.saving(); };
    found_.insert(std::ranges::upper_bound(found_, saving_of(found), std::greater(), saving_of), std::move(found));
    constexpr Index kept_as_rivals = 16;
    if (std::ssize(found_) > std::max(kept_as_rivals, job_.request.effort.top)) found_.pop_back();
  }

  [[nodiscard]] Index count_agreeing() const {
    constexpr Index most_counted = 64;
    return !best ? 0 : std::min(most_counted, std::ranges::count_if(ends_, [&](const Letters& end) {
                                  return !are_different(end, best->letters);
                                }));
  }

  Job& job_;
  const LanguageModel& model_;
  std::shared_ptr<const LatinText> latin_;
  FamilySearch search_;
  Letters known_;
  std::vector<KnownRun> runs_;
  std::vector<Alphabet> keywords_;  ///< While they are being tried.
  Pacer pacer_;
  Pacer polishing_pacer_;
  Index chains_ = 0;
  double shortest_ = HUGE_VAL;  ///< The least description length of a fresh chain so far.
  std::vector<Letters> ends_;   ///< How the reading of each fresh chain starts.
  std::vector<Found> found_;    ///< The best first.
};

}  // namespace

std::unique_ptr<Arm> make_family_arm(Job& job, Family family, int language, std::shared_ptr<const LatinText> latin,
                                     FamilySearch search) {
  return std::make_unique<FamilyArm>(job, family, language, std::move(latin), std::move(search));
}

}  // namespace libgpu::cipher
