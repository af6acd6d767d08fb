#include "libgpu/cipher/solve/plan.hpp"

#include <algorithm>
#include <map>

#include "libgpu/cipher/families/searches.hpp"

namespace libgpu::cipher {
namespace {

/// An arm that the diagnosis finds less likely than this is left out,
constexpr double negligible = 1e-7;
/// and one that finishes in a few rounds gets at least this weight, in case the diagnosis is wrong.
constexpr double least_weight = 1e-3;
/// A shorter text fits some route under some substitution by chance.
constexpr Index shortest_routed = 40;
constexpr int most_quagmire_periods = 3;
/// The shares of a substitution's weight for its other forms.
constexpr double share_of_few_homophones = 0.03;
constexpr double share_of_meaningless_spaces = 0.05;
constexpr double share_of_enciphered_spaces = 0.25;
/// What is left of such a share in a deep search, where the usual form needs all the time that it can get.
constexpr double share_of_a_deep_form = 0.25;

/// Whether one symbol is as common as the space, and as seldom doubled.
bool has_a_space(const Ciphertext& text) {
  std::vector<Index> counts(text.symbols.size());
  std::vector<Index> doubled(text.symbols.size());
  for (std::size_t i = 0; i < text.sequence.size(); ++i) {
    ++counts[text.sequence[i]];
    if (i > 0 && text.sequence[i] == text.sequence[i - 1]) ++doubled[text.sequence[i]];
  }
  for (std::size_t symbol = 0; symbol < counts.size(); ++symbol) {
    if (9 * counts[symbol] >= text.length() && 12 * doubled[symbol] <= counts[symbol]) return true;
  }
  return false;
}

}  // namespace

Plan::Plan(Job& job)
    : job_(job),
      shifted_(std::make_shared<LatinText>(job.text, Family::vigenere)),
      moved_(std::make_shared<LatinText>(job.text, Family::columnar)),
      moved_with_spaces_(std::make_shared<LatinText>(LatinText::with_spaces(job.text))) {
  const SolveRequest& request = job.request;
  const Ciphertext& text = job.text;
  const bool substitutes = request.family == Family::automatic || request.family == Family::substitution ||
                           request.family == Family::transposed_substitution;
  if (!substitutes) {
    const std::string word = word_for(request.family);
    require(request.kind == Kind::automatic && request.fixed == nullptr,
            "a kind and fixed letters are for substitutions, and not for the family '{}'; give cribs in their place",
            word);
    require(job.languages.are_latin(), "the family '{}' needs a model whose alphabet is a to z", word);
    require(shifted_->length() > 0 || moved_->length() > 0, "{}: the family '{}' needs a text in the letters A to Z",
            text.name, word);
  }
  const SubstitutionForm form = usual_form(text.spacing);
  require(!form.simple ||
              std::ssize(text.symbols) <= job.languages.model(0).gap() + (text.spacing == Spacing::enciphered ? 1 : 0),
          "{}: it has too many symbols for a simple substitution, {} for {} letters; it may be homophonic", text.name,
          text.symbols.size(), job.languages.model(0).gap() + (text.spacing == Spacing::enciphered ? 1 : 0));

  add_family(Family::caesar, 0, 1, 1);
  add_family(Family::affine, 0, 1, 1);
  if (allows(Family::substitution)) add_substitution(0, form, 1);
  if (!arms_.empty() && !refusal_) return;
  complete();
  // Cribs that no substitution can have are a mistake, unless the text looks like another family.
  const double one_alphabet = diagnosis_->probability_of(Family::substitution) +
                              diagnosis_->probability_of(Family::caesar) + diagnosis_->probability_of(Family::affine);
  if (refusal_ && (arms_.empty() || (allows(Family::substitution) && one_alphabet > 0.5)))
    std::rethrow_exception(refusal_);
  require(!arms_.empty(), "{}: it cannot be of the family '{}'; {}", text.name, word_for(request.family),
          request.family == Family::playfair
              ? "that needs 16 letters or more, of at most 25 kinds, with no double letter in a pair"
              : "it is too short or too long for that, or has too many symbols");
}

bool Plan::allows(Family family) const {
  const SolveRequest& request = job_.request;
  if (request.family != Family::automatic) return family == request.family;
  return family == Family::substitution ||
         (request.kind == Kind::automatic && request.fixed == nullptr && job_.text.spacing != Spacing::enciphered);
}

SubstitutionForm Plan::usual_form(Spacing spacing) const {
  const Index letters = job_.languages.model(0).gap() + (spacing == Spacing::enciphered ? 1 : 0);
  const Kind kind = job_.request.kind;
  return {.simple = kind == Kind::automatic ? std::ssize(job_.text.symbols) <= letters : kind == Kind::simple,
          .spacing = spacing};
}

/// An arm of the opening only gets its weight.
void Plan::add(std::unique_ptr<Arm> arm, double weight) {
  const auto same = std::ranges::find_if(
      arms_, [&](const auto& each) { return each->group == arm->group && each->language == arm->language; });
  (same != arms_.end() ? *same : arms_.emplace_back(std::move(arm)))->weight = weight;
}

void Plan::add_family(Family family, int language, int period, double weight) {
  if (!allows(family) || !job_.languages.are_latin()) return;
  std::vector texts{is_transposition(family) ? moved_ : shifted_};
  // A reversal keeps the spaces as it is.
  if (is_transposition(family) && family != Family::reversal) texts.push_back(moved_with_spaces_);
  for (const auto& latin : texts) {
    for (FamilySearch& search : searches_for(family, *latin, period)) {
      const double own =
          std::max(weight * search.share, search.rounds > 0 && family != Family::quagmire ? least_weight : 0);
      add(make_family_arm(job_, family, language, latin, std::move(search)), own);
    }
  }
}

void Plan::add_substitution(int language, const SubstitutionForm& form, double weight) try {
  auto arm = make_substitution_arm(job_, language, form);
  const double share = arm->is_deep() && form.spacing != job_.text.spacing ? share_of_a_deep_form : 1;
  add(std::move(arm), share * weight * job_.languages.prior(language));
} catch (const Error& error) {
  if (error.status() != Status::bad_argument) throw;
  if (!refusal_) refusal_ = std::current_exception();
}

void Plan::add_substitutions(double weight) {
  const Ciphertext& text = job_.text;
  const SubstitutionForm usual = usual_form(text.spacing);
  std::vector<std::pair<SubstitutionForm, double>> forms{{usual, 1}};
  // Another form must not hide that the cribs contradict the usual one.
  if (usual.simple && job_.request.kind == Kind::automatic && !refusal_)
    forms.emplace_back(SubstitutionForm{false, text.spacing}, share_of_few_homophones);
  if (text.options.spacing == Spacing::automatic && !refusal_) {
    const SubstitutionForm other = usual_form(text.spacing == Spacing::words ? Spacing::none : Spacing::enciphered);
    if (text.spacing == Spacing::words) {
      forms.emplace_back(other, share_of_meaningless_spaces);
    } else if (!other.simple || has_a_space(text)) {
      forms.emplace_back(other, other.simple ? 1 : share_of_enciphered_spaces);
    }
  }
  for (const auto& [form, share] : forms) {
    for (int language = 0; language < job_.languages.count(); ++language)
      add_substitution(language, form, weight * share);
  }
}

void Plan::add_families() {
  const Languages& languages = job_.languages;
  const Family named = job_.request.family;
  // The probabilities are those within a family that is named. Among transpositions the diagnosis is only a hint.
  double total = 0;
  std::map<std::tuple<Family, int, int>, double> weights;
  std::vector<const Hypothesis*> routes;
  std::vector<double> as_transposed(languages.count());
  int periods = 0;
  const auto first = std::ranges::find(diagnosis_->hypotheses, named, &Hypothesis::family);
  for (const Hypothesis& each : diagnosis_->hypotheses) {
    if (!allows(each.family) || (each.family == Family::quagmire && ++periods > most_quagmire_periods)) continue;
    const double probability =
        named == Family::automatic ? each.probability : std::exp((each.evidence - first->evidence) / 2);
    total += probability;
    if (each.family == Family::transposed_substitution &&
        (named != Family::automatic || job_.text.length() >= shortest_routed))
      routes.push_back(&each);
    if (each.family == Family::transposed_substitution || each.family == Family::substitution) continue;
    for (int language = 0; language < languages.count(); ++language) {
      const double share =
          each.language == Hypothesis::any_language ? languages.prior(language) : (each.language == language ? 1 : 0);
      weights[{each.family, each.family == Family::quagmire ? each.period : 1, language}] += share * probability;
      if (is_transposition(each.family)) as_transposed[language] += share * probability;
    }
  }
  for (const auto& [which, weight] : weights) {
    const auto [family, period, language] = which;
    const double own = weight + (is_transposition(family) ? as_transposed[language] / 4 : 0);
    if (own > negligible * total || named != Family::automatic) add_family(family, language, period, own);
  }
  for (const Hypothesis* each : routes) {
    SubstitutionForm form = usual_form(job_.text.spacing);
    form.route = each->route;
    const double weight =
        named == Family::automatic ? each->probability : std::exp((each->evidence - first->evidence) / 2);
    for (int language = 0; language < languages.count() && (weight > negligible || each == routes[0]); ++language)
      add_substitution(language, form, weight);
  }
}

void Plan::complete() {
  if (diagnosis_) return;
  diagnosis_ = diagnose(job_.text, job_.languages, job_.context.threads());
  for (const auto& arm : arms_) arm->weight = least_weight;
  if (allows(Family::substitution)) {
    // Caesar's and affine keys are substitutions too, and a key may be close to one of theirs.
    const double probability = diagnosis_->probability_of(Family::substitution) +
                               diagnosis_->probability_of(Family::caesar) + diagnosis_->probability_of(Family::affine);
    add_substitutions(allows(Family::caesar) ? std::max(probability, 5 * least_weight) : 1);
  }
  add_families();
}

}  // namespace libgpu::cipher
