// Bayesian model comparison on single letters and on repeated pairs. Where a family's key decides each column alone,
// the sum over its keys is exact. An unknown alphabet is a Dirichlet prior with the index of coincidence of a language.
#include "libgpu/cipher/solve/diagnosis.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <numeric>

#include "libgpu/cipher/families/searches.hpp"
#include "libgpu/cipher/kernels/family_chains.hpp"
#include "libgpu/core/parallel.hpp"

namespace libgpu::cipher {
namespace {

/// Only the start of a long text is surveyed.
constexpr int most_surveyed = 600;
/// Dirichlet concentrations, for the letters of a language and for those of a Playfair cipher.
constexpr double like_a_language = 1.1;
constexpr double like_playfair = 3;
constexpr int most_periods = 5;
/// Under a substitution.
constexpr std::size_t most_routes = 16;
/// With more symbols than this for each letter, a substitution is hard enough without a route.
constexpr double most_routed_multiplicity = 0.35;

double log_of_sum(std::span<const double> logarithms) {
  const double most = std::ranges::max(logarithms);
  double sum = 0;
  for (const double each : logarithms) sum += std::exp(each - most);
  return most + std::log(sum);
}

/// The log-probability of `symbols` if each column has frequencies of its own.
template <class Symbols>
double evidence_of_columns(const Symbols& symbols, int kinds, int period, double concentration,
                           Index most = most_surveyed) {
  const int stride = std::max(kinds, latin_letters);
  std::vector<int> counts(static_cast<std::size_t>(stride) * period);
  double evidence = 0;
  for (int i = 0; i < std::min<Index>(std::ssize(symbols), most); ++i) {
    const int row = i / period;
    evidence +=
        std::log((counts[(i % period * stride) + symbols[i]]++ + concentration) / (row + (kinds * concentration)));
  }
  return evidence;
}

double coincidence_of(std::span<const int> symbols, int kinds, int period) {
  std::vector<Index> counts(static_cast<std::size_t>(kinds) * period);
  Index same = 0;
  Index pairs = 0;
  for (Index i = 0; i < std::ssize(symbols); ++i) {
    same += counts[(i % period * kinds) + symbols[i]]++;
    pairs += i / period;
  }
  return static_cast<double>(same) / static_cast<double>(std::max<Index>(pairs, 1));
}

/// The log-likelihood ratio of a Markov chain that is learnt along the text, against independent symbols. Neighbours in
/// a plaintext repeat, whatever symbols they are written in.
class Adjacency {
 public:
  Adjacency(std::span<const int> symbols, int kinds)
      : symbols_(symbols), kinds_(kinds), rarities_(kinds), after_(kinds) {
    for (const int symbol : symbols) ++rarities_[symbol];
    for (float& each : rarities_)
      each = std::sqrt(static_cast<float>(symbols.size()) / std::max(each, 1.0F) / static_cast<float>(kinds));
    for (int seen = 0; seen < most_surveyed; ++seen)
      dilutions_.push_back(std::log1p(static_cast<float>(seen) / static_cast<float>(kinds)));
  }

  [[nodiscard]] int count() const { return static_cast<int>(std::min<std::size_t>(symbols_.size(), most_surveyed)); }

  /// Of every `stride`-th pair as the text stands.
  double gain(int stride) { return gain_of(symbols_.data(), stride); }
  double gain(const Route& route) {
    std::array<int, most_surveyed> moved;
    follow(route, static_cast<int>(symbols_.size()), count(), [&](int i, int source) { moved[i] = symbols_[source]; });
    return gain_of(moved.data(), 1);
  }

 private:
  double gain_of(const int* symbols, int stride) {
    pairs_.resize(static_cast<std::size_t>(kinds_) * kinds_);
    float gain = 0;
    for (int i = 1; i < count(); i += stride) {
      const int seen = pairs_[(symbols[i - 1] * kinds_) + symbols[i]]++;
      gain +=
          (seen == 0 ? 0
                     : std::log(1 + (static_cast<float>(seen) * rarities_[symbols[i - 1]] * rarities_[symbols[i]]))) -
          dilutions_[after_[symbols[i - 1]]++];
    }
    for (int i = 1; i < count(); i += stride)
      pairs_[(symbols[i - 1] * kinds_) + symbols[i]] = after_[symbols[i - 1]] = 0;
    return gain;
  }

  std::span<const int> symbols_;
  int kinds_;
  std::vector<float>
      rarities_;  ///< Square roots, of which a pair takes one from each side, so that it reads the same backwards.
  std::vector<float> dilutions_;
  std::vector<std::uint16_t> pairs_;
  std::vector<std::uint16_t> after_;
};

class Survey {
 public:
  Survey(const Ciphertext& text, const Languages& languages, int threads)
      : text_(text), languages_(languages), threads_(threads), kinds_(static_cast<int>(text.symbols.size())) {
    std::ranges::remove_copy(text.sequence, std::back_inserter(symbols_), Ciphertext::gap);
  }

  Diagnosis run() {
    const LatinText latin(text_, Family::vigenere);
    const bool is_latin = latin.length() > 0 && languages_.are_latin();
    // All evidence is for the same number of letters of the same alphabet.
    const auto evidence_of = [&](int period) {
      return is_latin ? evidence_of_columns(latin.letters, latin_letters, period, like_a_language)
                      : evidence_of_columns(symbols_, std::max(kinds_, latin_letters), period, like_a_language);
    };
    const double one_alphabet = evidence_of(1);
    const bool has_pairs = kinds_ <= most_routed_multiplicity * most_surveyed;
    in_order_ = has_pairs ? Adjacency(symbols_, kinds_).gain(1) : 0;
    add({.family = Family::substitution, .evidence = one_alphabet + in_order_});
    if (has_pairs) survey_routes(one_alphabet);
    if (is_latin) survey_letters(latin);

    std::vector<std::pair<double, int>> periods;
    for (int period = 2;
         period <= longest_period_for(Family::vigenere, static_cast<int>(std::min<Index>(length(), INT32_MAX)));
         ++period) {
      const double evidence = evidence_of(period) - std::log(period);
      if (is_latin && period <= longest_period_for(Family::quagmire, latin.length()))
        add({.family = Family::quagmire, .period = period, .evidence = evidence - 1});
      periods.emplace_back(std::max(evidence, by_period_.contains(period) ? by_period_[period] : -HUGE_VAL), period);
    }
    std::ranges::sort(periods, std::greater());
    for (const auto& [evidence, period] : periods) {
      if (std::ssize(result_.periods) == most_periods || evidence < one_alphabet + std::max(in_order_, 0.0) - 5) break;
      result_.periods.push_back(period);
      result_.coincidences.push_back(coincidence_of(symbols_, kinds_, period));
    }
    finish();
    return std::move(result_);
  }

 private:
  [[nodiscard]] Index length() const { return std::ssize(symbols_); }
  void add(const Hypothesis& hypothesis) { result_.hypotheses.push_back(hypothesis); }

  /// Finds how well each family of routes makes pairs repeat, and the best routes to put under a substitution.
  void survey_routes(double one_alphabet) {
    const auto count = static_cast<int>(length());
    std::vector<Hypothesis> all;
    for (const Family family : {Family::reversal, Family::rail_fence, Family::route}) {
      const std::vector<Scheme> schemes = route_schemes(family, count);
      std::vector<std::vector<Hypothesis>> found(schemes.size());
      parallel_for(threads_, std::ssize(schemes), [&](Index place) {
        Adjacency adjacency(symbols_, kinds_);
        const Routes routes(schemes[place], {nullptr, count, 0, nullptr, false});
        for (int number = 0; number < routes.keys(); ++number) {
          const Route route = routes.route(number);
          if (family == Family::route && (route.kind == Route::Kind::reversal || keeps_neighbours(route))) continue;
          found[place].push_back({.family = Family::transposed_substitution,
                                  .route = route,
                                  .evidence = adjacency.gain(route) - cost_of_route(route, count)});
        }
      });
      std::vector<double> evidence;
      for (const std::vector<Hypothesis>& some : found) {
        all.insert(all.end(), some.begin(), some.end());
        for (const Hypothesis& each : some) evidence.push_back(each.evidence);
      }
      if (!evidence.empty()) by_routes_[family] = log_of_sum(evidence);
    }
    if (kinds_ > std::max<double>(latin_letters, most_routed_multiplicity * count)) return;
    std::ranges::stable_sort(all, std::greater(), &Hypothesis::evidence);
    std::vector<std::vector<int>> orders;
    for (Hypothesis& each : all) {
      if (orders.size() == most_routes) break;
      std::vector<int> order(std::min(count, most_routed));
      follow(each.route, count, static_cast<int>(order.size()), [&](int i, int source) { order[i] = source; });
      if (std::ranges::count(orders, order) > 0 || std::ranges::is_sorted(order)) continue;
      orders.push_back(std::move(order));
      each.evidence += one_alphabet;
      add(each);
    }
  }

  /// Such a route is found from the reading of the text as it stands, or backwards.
  static bool keeps_neighbours(const Route& route) {
    const auto is_along_lines = [](int path) { return path / 8 <= Path::alternating_lines; };
    return route.kind == Route::Kind::grid && is_along_lines(route.first) && is_along_lines(route.second) &&
           (route.first & 4) == (route.second & 4);
  }

  void survey_letters(const LatinText& latin) {
    tables_.resize(languages_.count());
    parallel_for(threads_, languages_.count(), [&](Index place) {
      tables_[place] = languages_.model(static_cast<int>(place)).table({1, false, false}, 1);
    });
    add_keyed(latin, Family::caesar, {{.family = Family::caesar}}, in_order_);
    add_affine(latin);
    for (const Family family : {Family::vigenere, Family::beaufort, Family::autokey}) {
      std::vector<Scheme> schemes;
      for (const FamilySearch& search : searches_for(family, latin, 0)) {
        for (const auto& trial : search.trials) {
          if (trial.scheme.period > 1 || family == Family::autokey) schemes.push_back(trial.scheme);
        }
      }
      add_keyed(latin, family, schemes, 0);
    }
    if (!searches_for(Family::playfair, latin, 0).empty()) {
      // No pair is a double letter, which makes each of the others likelier.
      constexpr double chance_of_a_double = 0.05;
      const int pairs = std::min(latin.length(), most_surveyed) / 2;
      add({.family = Family::playfair,
           .evidence = evidence_of_columns(latin.letters, Playfair::cells, 1, like_playfair) +
                       Adjacency(symbols_, kinds_).gain(2) - (pairs * std::log(1 - chance_of_a_double)) -
                       (latin.length() % 2 == 0 ? 0 : 5)});
    }
    const LatinText moved(text_, Family::columnar);
    if (searches_for(Family::reversal, moved, 0).empty()) return;
    by_routes_[Family::columnar] = 0;
    for (int language = 0; language < languages_.count(); ++language) {
      double letters = std::log(languages_.prior(language));
      for (int i = 0; i < std::min(latin.length(), most_surveyed); ++i) letters -= cost_of(language, moved.letters[i]);
      for (const auto& [family, pairs] : by_routes_)
        add({.family = family, .language = language, .evidence = letters + pairs});
    }
  }

  [[nodiscard]] double cost_of(int language, int letter) const {
    return static_cast<double>(tables_[language]->costs[letter]) / cost_per_nat;
  }

  /// For each language, the mean probability of the text over the shifts of each column.
  [[nodiscard]] std::vector<double> evidence_of_shifts(const LatinText& latin, Setting setting) const {
    const int period = setting.scheme.period;
    const int count = std::min(latin.length(), most_surveyed);
    std::vector<double> sums(static_cast<std::size_t>(languages_.count()) * period * latin_letters);
    for (int shift = 0; shift < latin_letters; ++shift) {
      std::ranges::fill(setting.key.shifts, shift);
      const Letters plain = decode(setting, latin, count);
      for (int row = 0; row < languages_.count() * period; ++row) {
        const std::uint8_t* costs = tables_[row / period]->costs.data();
        int sum = 0;
        for (int i = row % period; i < count; i += period) sum += costs[plain[i]];
        sums[(row * latin_letters) + shift] = -static_cast<double>(sum) / cost_per_nat;
      }
    }
    std::vector<double> evidence(languages_.count());
    for (int row = 0; row < languages_.count() * period; ++row)
      evidence[row / period] +=
          log_of_sum(std::span(sums).subspan(row * latin_letters, latin_letters)) - std::log(latin_letters);
    for (int language = 0; language < languages_.count(); ++language)
      evidence[language] += std::log(languages_.prior(language));
    return evidence;
  }

  static Setting with_multiplier(const Scheme& scheme, int multiplier) {
    return {scheme,
            {.plain = straight_alphabet(),
             .cipher = SlidingAlphabets::multiples_of(multiplier),
             .shifts = {},
             .route = {}}};
  }

  void add_keyed(const LatinText& latin, Family family, const std::vector<Scheme>& schemes, double extra) {
    std::vector<std::vector<double>> found(schemes.size());
    parallel_for(threads_, std::ssize(schemes), [&](Index place) {
      found[place] = evidence_of_shifts(
          latin, with_multiplier(schemes[place], family == Family::beaufort ? latin_letters - 1 : 1));
    });
    for (std::size_t place = 0; place < schemes.size(); ++place) {
      const int period = schemes[place].period;
      for (int language = 0; language < languages_.count(); ++language) {
        const double evidence = found[place][language] + extra - std::log(period);
        add({.family = family, .language = language, .period = period, .evidence = evidence});
        double& best = by_period_.try_emplace(period, evidence).first->second;
        best = std::max(best, evidence);
      }
    }
  }

  void add_affine(const LatinText& latin) {
    for (int multiplier = 3; multiplier < latin_letters; ++multiplier) {
      if (std::gcd(multiplier, latin_letters) > 1) continue;
      const std::vector<double> found =
          evidence_of_shifts(latin, with_multiplier({.family = Family::affine}, multiplier));
      for (int language = 0; language < languages_.count(); ++language)
        add({.family = Family::affine, .language = language, .evidence = found[language] + in_order_ - std::log(11)});
    }
  }

  void finish() {
    // Real letters are not independent, nor have they the corpus's frequencies, so the evidence is discounted.
    const double discount = 1.5 + (static_cast<double>(std::min<Index>(length(), most_surveyed)) / 300);
    std::vector<double> weights;
    weights.reserve(result_.hypotheses.size());
    for (const Hypothesis& each : result_.hypotheses)
      weights.push_back((each.evidence / discount) + std::log(prior_of(each.family)));
    const double total = log_of_sum(weights);
    std::map<Family, std::vector<double>> by_family;
    for (std::size_t i = 0; i < weights.size(); ++i) {
      result_.hypotheses[i].probability = std::exp(weights[i] - total);
      by_family[result_.hypotheses[i].family].push_back(weights[i] - total);
    }
    std::ranges::stable_sort(result_.hypotheses, std::greater(), [&](const Hypothesis& each) {
      return (each.evidence / discount) + std::log(prior_of(each.family));
    });
    std::vector<std::pair<double, Family>> ranked;
    ranked.reserve(by_family.size());
    for (const auto& [family, own] : by_family) ranked.emplace_back(log_of_sum(own), family);
    std::ranges::sort(ranked, std::greater());
    for (const auto& [weight, family] : ranked) {
      result_.families.push_back(family);
      result_.probabilities.push_back(std::exp(weight));
    }
    std::vector<double> counts(kinds_);
    for (const int symbol : symbols_) ++counts[symbol];
    result_.entropy = entropy_of(counts) / std::numbers::ln2;
    result_.index_of_coincidence = coincidence_of(symbols_, kinds_, 1);
  }

  const Ciphertext& text_;
  const Languages& languages_;
  int threads_;
  int kinds_;
  std::vector<int> symbols_;
  std::vector<std::shared_ptr<const CostTable>> tables_;  ///< Of single letters, for each language.
  double in_order_ = 0;                                   ///< The adjacency of the text as it stands.
  std::map<Family, double> by_routes_;                    ///< The same, over the routes of each family.
  std::map<int, double> by_period_;                       ///< The best evidence of a keyword of each length.
  Diagnosis result_;
};

}  // namespace

double Diagnosis::probability_of(Family family) const {
  const auto found = std::ranges::find(families, family);
  return found == families.end() ? 0 : probabilities[found - families.begin()];
}

double evidence_of_an_alphabet(std::span<const std::uint8_t> letters) {
  return evidence_of_columns(letters, latin_letters, 1, like_a_language, std::ssize(letters));
}

double prior_of(Family family) {
  switch (family) {
    case Family::substitution: return 0.3;
    case Family::vigenere: return 0.15;
    case Family::caesar:
    case Family::columnar: return 0.1;
    case Family::reversal: return 0.05;
    case Family::transposed_substitution: return 0.02;
    default: return 0.045;
  }
}

Diagnosis diagnose(const Ciphertext& text, const Languages& languages, int threads) {
  return Survey(text, languages, threads).run();
}

}  // namespace libgpu::cipher
