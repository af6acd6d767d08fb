// A substitution in one language, of the text as it stands or along a route. A key that is partly right shows the true
// route far better than the ciphertext's statistics do, so routes and keys are improved in turn.
#include <algorithm>
#include <cmath>

#include "libgpu/cipher/cpu/family_chains.hpp"
#include "libgpu/cipher/families/searches.hpp"
#include "libgpu/cipher/solve/diagnosis.hpp"
#include "libgpu/cipher/solve/key_search.hpp"
#include "libgpu/cipher/solve/words.hpp"
#include "libgpu/core/parallel.hpp"

namespace libgpu::cipher {
namespace {

/// A simple key uses no letter twice, and so costs about this share of a free choice of letter for each symbol.
constexpr double share_for_a_simple_key = 0.7;
/// Of a form that is not the text's own: homophonic with few symbols, or with another meaning for the spaces.
constexpr double cost_of_an_unusual_form = 2;

std::string name_of(const SubstitutionForm& form) {
  constexpr std::array spacings{"", "", "", ", with enciphered spaces"};
  return fmt::format("{}{}{}{}", form.simple ? "simple" : "homophonic",
                     form.spacing == Spacing::words ? ", in words" : "", spacings.at(static_cast<int>(form.spacing)),
                     form.route ? "; " + description_of(*form.route) : "");
}

class SubstitutionArm final : public Arm {
 public:
  SubstitutionArm(Job& job, int own_language, const SubstitutionForm& form)
      : Arm(form.route ? Family::transposed_substitution : Family::substitution, own_language, name_of(form)),
        job_(job),
        model_(job.languages.model(language)),
        form_(form),
        search_(search_along(form.route)) {
    odds_of_a_miss = form.simple ? 0.3 : 0.85;
    if (search_->is_deep()) odds_of_a_miss = 0.95;
    if (!form.route) kin = one_alphabet;
  }

  [[nodiscard]] double next_work() const override { return search_->work_of(rounds); }
  [[nodiscard]] bool is_deep() const override { return search_->is_deep(); }
  [[nodiscard]] bool wants_large_tables() const override { return !form_.simple; }

  void prepare() const override { (void)search_->tables(); }

  void run() override {
    search_->use_order(order());
    search_->run_round(rounds);
    const double before = best ? best->evidence.saving() : -HUGE_VAL;
    weigh();
    if (form_.route && best->evidence.saving() > std::max(before + 1, promising)) reroute(Key(best->key));
  }

  void adopt(const Key& key) override {
    if (form_.route && family_of(key) != family) return reroute(key);
    if (form_.route) follow_route(route_of(key, length()));
    polish(key);
  }

  [[nodiscard]] bool settled() const override {
    if (!best || search_->idle_rounds() == 0 || (!has_large_tables && best->evidence.saving() > promising))
      return false;
    return search_->count_agreeing() >= agreement_needed ||
           (search_->idle_rounds() >= 3 && doubt_about(best->evidence, rival()) == Doubt::none);
  }

  void report(Solved& solved) override {
    const Ciphertext& text = search_->text();
    solved.kind = form_.simple ? Kind::simple : Kind::homophonic;
    solved.spacing = text.spacing;
    solved.chains = search_->chains();
    solved.agreeing = search_->count_agreeing();
    for (const auto& [letters, score] : search_->top_keys()) {
      const Key key = search_->key_of(letters);
      Solution solution{.key = with_route(key),
                        .plaintext = text.render(key.letters),
                        .words = {},
                        .description = form_.route ? description_of(*form_.route) : "",
                        .score = score};
      solution.words = words_of(solution.plaintext, key);
      solved.solutions.push_back(std::move(solution));
    }
    const int used = model_.table({highest_order, text.spacing != Spacing::none, false}, job_.context.threads())->order;
    if (used < model_.order) {
      solved.warnings.push_back(
          fmt::format("with {} letters the search uses {}-grams, since a table of {}-grams is too large", model_.gap(),
                      used, model_.order));
    }
  }

 private:
  [[nodiscard]] int length() const { return static_cast<int>(job_.text.length()); }
  [[nodiscard]] int order() const { return has_large_tables ? highest_order : highest_order - 1; }

  /// Only a reversal keeps the words of a text that has them.
  [[nodiscard]] std::unique_ptr<KeySearch> search_along(const std::optional<Route>& route) const {
    const Ciphertext& given = job_.text;
    std::shared_ptr<const Ciphertext> text(std::shared_ptr<void>(), &given);
    if (form_.spacing != given.spacing) text = std::make_shared<Ciphertext>(respaced(given, form_.spacing));
    if (route) text = std::make_shared<Ciphertext>(rearranged(*text, *route));
    return std::make_unique<KeySearch>(job_, std::move(text), model_, form_.simple);
  }

  /// Nothing changes if the cribs do not fit along it.
  void follow_route(const Route& route) {
    if (route == form_.route) return;
    try {
      search_ = search_along(route);
      form_.route = route;
    } catch (const Error& error) {
      if (error.status() != Status::bad_argument) throw;
    }
  }

  void polish(const Key& key) {
    search_->use_order(order());
    search_->run_from(key, rounds);
    weigh();
  }

  /// Goes on along the route under which the key's letters read best.
  void reroute(const Key& key) {
    const std::optional<Route> before = form_.route;
    if (job_.languages.are_latin() && form_.spacing != Spacing::enciphered) follow_route(best_route_for(key));
    if (form_.route != before || !best) polish(key);
  }

  [[nodiscard]] Route best_route_for(const Key& key) const {
    const std::vector<int> places = job_.text.places_of(key.symbols);
    Letters letters(job_.text.symbols.size());
    for (std::size_t i = 0; i < places.size(); ++i) {
      if (places[i] >= 0) letters[places[i]] = std::clamp(key.letters[i][0] - 'A', 0, latin_letters - 1);
    }
    Letters text;
    for (const int symbol : job_.text.sequence) {
      if (symbol != Ciphertext::gap) text.push_back(letters[symbol]);
    }
    const auto table = model_.table({4, false, false}, job_.context.threads());
    std::vector<FamilyChain> chains;
    for (const Family each : {Family::reversal, Family::rail_fence, Family::route}) {
      for (const Scheme& scheme : route_schemes(each, length()))
        chains.push_back({.scheme = scheme,
                          .scored = std::min(length(), most_scored),
                          .steps = Routes(scheme, {nullptr, length(), 0, nullptr, false}).keys()});
    }
    run_on_host(job_.context, {.letters = text.data(),
                               .length = length(),
                               .letter_costs = nullptr,
                               .scorer = {table->costs.data(), table->order, nullptr, nullptr, 0},
                               .noise = nullptr,
                               .seed = 0,
                               .chains = chains.data(),
                               .count = static_cast<int>(chains.size()),
                               .cooling = {.first = 0, .count = 1, .length = 1, .quenched = 1, .last_share = 0}});
    return std::ranges::min(chains, {},
                            [&](const FamilyChain& chain) {
                              return chain.best_cost + (cost_per_nat * cost_of_route(chain.best.route, length()));
                            })
        .best.route;
  }

  [[nodiscard]] Key with_route(const Key& key) const {
    if (!form_.route) return key;
    Key whole = key_of(*form_.route);
    whole.symbols.insert(whole.symbols.begin(), "family");
    whole.letters.insert(whole.letters.begin(), word_for(family));
    whole.symbols.insert(whole.symbols.end(), key.symbols.begin(), key.symbols.end());
    whole.letters.insert(whole.letters.end(), key.letters.begin(), key.letters.end());
    return whole;
  }

  void weigh() {
    const Ciphertext& text = search_->text();
    const Letters& key = search_->best();
    Reading reading{with_route(search_->key_of(key)), {}, {}};
    Letters all;
    for (std::size_t i = 0, symbols = 0; i < text.sequence.size() && symbols < most_weighed; ++i) {
      const bool is_gap = text.sequence[i] == Ciphertext::gap;
      all.push_back(is_gap ? model_.gap() : key[text.sequence[i]]);
      symbols += is_gap ? 0 : 1;
    }
    if (text.spacing == Spacing::words) all.push_back(model_.gap());
    std::ranges::remove_copy(all, std::back_inserter(reading.letters), model_.gap());
    Evidence& evidence = reading.evidence =
        weigh_reading(model_, all, text.spacing != Spacing::none, job_.context.threads());
    const bool is_unusual =
        form_.spacing != job_.text.spacing || (!form_.simple && std::ssize(text.symbols) <= model_.gap());
    evidence.key_cost =
        ((form_.simple ? share_for_a_simple_key : 1) * std::ssize(text.symbols) * std::log(model_.gap())) +
        (form_.route ? cost_of_route(*form_.route, length()) : 0) + (is_unusual ? cost_of_an_unusual_form : 0) -
        std::log(prior_of(family) / prior_of(Family::substitution) * job_.languages.prior(language) /
                 job_.languages.prior(0));
    evidence.best_change = search_->best_change();
    best = std::move(reading);
  }

  [[nodiscard]] std::string words_of(const std::string& plaintext, const Key& key) const {
    const Ciphertext& text = search_->text();
    if (text.spacing == Spacing::words) return plaintext;
    if (text.spacing == Spacing::none) return with_word_breaks(plaintext, model_, false, job_.context.threads());
    std::string words;
    for (const int symbol : text.sequence) {
      if (key.letters[symbol] != " " || !(words.empty() || words.ends_with(' '))) words += key.letters[symbol];
    }
    if (words.ends_with(' ')) words.pop_back();
    return words;
  }

  Job& job_;
  const LanguageModel& model_;
  SubstitutionForm form_;
  std::unique_ptr<KeySearch> search_;
};

}  // namespace

std::unique_ptr<Arm> make_substitution_arm(Job& job, int language, const SubstitutionForm& form) {
  return std::make_unique<SubstitutionArm>(job, language, form);
}

}  // namespace libgpu::cipher
