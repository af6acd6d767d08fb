#include "libgpu/cipher/families/searches.hpp"

#include <algorithm>
#include <cmath>

#include "libgpu/cipher/kernels/family_chains.hpp"
#include "libgpu/core/fail.hpp"

namespace libgpu::cipher {
namespace {

/// A shorter text is only tried as a substitution.
constexpr int shortest_text = 16;
/// Unless the grid is full.
constexpr int widest_grid = 60;
constexpr int widest_usual_columnar = 15;

std::vector<FamilySearch> keyword_searches(Family family, int length) {
  std::vector<FamilySearch> all;
  for (int variant = 0; variant < (family == Family::autokey ? Autokey::variants : 1); ++variant) {
    FamilySearch& search = all.emplace_back(FamilySearch{.name = std::to_string(variant),
                                                         .share = variant == 0 ? 1 : 0.3,
                                                         .order = 4,
                                                         .heat = 8,
                                                         .scored = 600,
                                                         .rounds = 3});
    for (int period = 1; period <= longest_period_for(family, length); ++period)
      search.trials.push_back({{.family = family, .period = period, .variant = variant}, 5 * latin_letters * period});
  }
  return all;
}

std::vector<FamilySearch> quagmire_searches(int period) {
  const auto trials = [&](int type, bool keyworded, int steps, int chains) {
    return std::vector<FamilySearch::Trial>(chains, {{Family::quagmire, period, type, keyworded}, steps});
  };
  const FamilySearch::Trial by_shifts{{.family = Family::quagmire, .period = period, .variant = 2, .derived = true},
                                      4000};
  constexpr int usual_words = 50'000;
  std::vector<FamilySearch> all{
      {.name = "type 1", .trials = trials(1, true, 6000, 4), .share = 0.4, .order = 2, .heat = 12, .rounds = 4},
      {.name = "type 2", .trials = trials(2, true, 6000, 4), .share = 0.4, .order = 2, .heat = 12, .rounds = 4},
      {.name = "type 3", .trials = trials(3, true, 5000, 16), .share = 0.6, .order = 2, .heat = 11, .rounds = 0},
      {.name = "type 4", .trials = trials(4, true, 30'000, 4), .share = 0.7, .order = 2, .heat = 8, .rounds = 0},
      {.name = "type 3 by words", .trials = trials(3, true, usual_words, 1), .tries_words = true},
      {.name = "type 4 by words", .trials = trials(4, true, usual_words, 1), .order = 1, .tries_words = true},
      {.name = "type 2 without a keyword", .trials = {by_shifts}, .share = 0.2, .order = 2, .heat = 6, .rounds = 0},
      {.name = "type 1 without a keyword",
       .trials = trials(1, false, 20'000, 4),
       .share = 0.1,
       .order = 2,
       .heat = 5.5,
       .rounds = 4},
      {.name = "type 3 without a keyword",
       .trials = trials(3, false, 100'000, 4),
       .share = 0.04,
       .heat = 8,
       .rounds = 0}};
  for (FamilySearch& search : all) {
    search.name += fmt::format(", period {}", period);
    search.scored = std::clamp(50 * period, 400, most_scored);
  }
  return all;
}

std::vector<FamilySearch> playfair_searches(const LatinText& text) {
  const auto lacks = [&](char letter) { return std::ranges::count(text.letters, letter - 'a') == 0; };
  const std::string_view usual = "jqwkzxvybcdfghilmnprstuaeo";
  const auto* omitted = std::ranges::find_if(usual, lacks);
  bool doubled = false;
  for (int i = 0; i + 1 < text.length(); i += 2) doubled = doubled || text.letters[i] == text.letters[i + 1];
  if (omitted == usual.end() || doubled) return {};
  const auto search = [&](const char* name, bool keyworded, int steps, double share, double heat, int rounds) {
    return FamilySearch{.name = name,
                        .trials = {{{Family::playfair, 1, *omitted - 'a', keyworded}, steps}},
                        .share = share,
                        .heat = heat,
                        .scored = 400,
                        .rounds = rounds};
  };
  return {search("with a keyword", true, 20'000, 1, 17, 5), search("without a keyword", false, 100'000, 1, 8, 0)};
}

std::vector<FamilySearch> columnar_searches(int length) {
  std::vector<FamilySearch> all{{.name = "narrow", .heat = 11, .scored = 400, .rounds = 4},
                                {.name = "wide", .share = 0.3, .heat = 9, .scored = 400, .rounds = 6}};
  for (int width = 2; width <= longest_period_for(Family::columnar, length); ++width)
    all[width <= widest_usual_columnar ? 0 : 1].trials.push_back(
        {{.family = Family::columnar, .period = width}, 40 * width * width});
  return all;
}

/// Of choosing `count` of `among` things in order.
double cost_of_arranging(int count, int among) {
  double cost = 0;
  for (int i = 0; i < count; ++i) cost += std::log(among - i);
  return cost;
}

/// Of a number from 1 up, whose probability falls with its size.
double cost_of_size(int size) { return std::log(4.0 * size); }

double cost_of_alphabet(std::span<const std::uint8_t> letters) {
  const int count = static_cast<int>(letters.size());
  const int keyword = keyword_length_of(letters);
  return keyword == 0
             ? 0
             : std::min(cost_of_arranging(count, count), cost_of_arranging(keyword, count) + std::log(longest_keyword));
}

}  // namespace

int longest_period_for(Family family, int length) {
  if (family == Family::quagmire) return std::min(longest_period / 2, length / 8);
  return std::min(family == Family::columnar ? 30 : longest_period, length / (is_transposition(family) ? 3 : 4));
}

std::vector<Scheme> route_schemes(Family family, int length) {
  std::vector<Scheme> schemes;
  const auto add = [&](Route::Kind kind, int size) { schemes.push_back({family, size, static_cast<int>(kind)}); };
  if (family == Family::reversal) add(Route::Kind::reversal, 1);
  for (int rails = 2; family == Family::rail_fence && rails <= longest_period_for(family, length); ++rails)
    add(Route::Kind::rail_fence, rails);
  if (family != Family::route || length > most_routed) return schemes;
  for (int width = 2; width <= length / 2; ++width) {
    if (width <= widest_grid || length % width == 0) add(Route::Kind::grid, width);
  }
  add(Route::Kind::skip, 1);
  return schemes;
}

std::vector<FamilySearch> searches_for(Family family, const LatinText& text, int period) {
  const int length = text.length();
  if (length < (family == Family::caesar || family == Family::affine ? 1 : shortest_text)) return {};
  std::vector<FamilySearch> all{{.name = "every key", .order = highest_order, .scored = 300}};
  switch (family) {
    case Family::caesar:
    case Family::affine:
      for (int shift = 0; shift < latin_letters; ++shift)
        all[0].trials.push_back({{.family = family, .variant = shift}, Affine::multipliers});
      break;
    case Family::vigenere:
    case Family::beaufort:
    case Family::autokey: all = keyword_searches(family, length); break;
    case Family::quagmire: all = quagmire_searches(period); break;
    case Family::playfair: all = playfair_searches(text); break;
    case Family::columnar: all = columnar_searches(length); break;
    default:
      // Routes that differ only near their end must be told apart.
      all[0].scored = most_scored;
      all[0].order = 4;
      for (const Scheme& scheme : route_schemes(family, length))
        all[0].trials.push_back({scheme, Routes(scheme, {nullptr, length, 0, nullptr, false}).keys()});
  }
  std::erase_if(all, [](const FamilySearch& search) { return search.trials.empty(); });
  for (FamilySearch& search : all) {
    if (text.has_spaces) search.name += ", with spaces";
    for (FamilySearch::Trial& trial : search.trials) trial.scheme.moves_spaces = text.has_spaces;
  }
  return all;
}

std::vector<Setting> siblings_of(const Setting& setting, int length) {
  const Scheme& scheme = setting.scheme;
  std::vector<Setting> all;
  if (scheme.family == Family::columnar) {
    for (int turn = 1; turn < scheme.period; ++turn) {
      for (std::uint8_t& column : std::span(all.emplace_back(setting).key.shifts, scheme.period))
        column = (column + turn) % scheme.period;
    }
    return all;
  }
  const Routes routes(scheme, {nullptr, length, 0, nullptr, false});
  for (int number = 0; number < routes.keys(); ++number) all.emplace_back(setting).key.route = routes.route(number);
  return all;
}

std::vector<Alphabet> keywords_of(const LanguageModel& model) {
  std::vector<Alphabet> all{straight_alphabet()};
  for (const Word& word : model.words) {
    Alphabet alphabet = straight_alphabet();
    for (const char letter : word.letters) {
      const auto place = static_cast<int>(std::ranges::find(alphabet.letters, letter) - alphabet.letters);
      if (place >= alphabet.keyword) rotate_places(alphabet.letters, alphabet.keyword++, place, place + 1);
    }
    if (!std::ranges::equal(alphabet.letters, all.back().letters)) all.push_back(alphabet);
  }
  return all;
}

int keyword_length_of(std::span<const std::uint8_t> letters) {
  int length = static_cast<int>(letters.size()) - 1;
  while (length > 0 && letters[length - 1] < letters[length]) --length;
  return length;
}

double cost_of_route(const Route& route, int length) {
  switch (route.kind) {
    case Route::Kind::reversal: return 0;
    case Route::Kind::rail_fence: return cost_of_size(route.size) + (route.first == 0 ? 0 : cost_of_size(route.size));
    case Route::Kind::skip: return std::log(4.0 * length);
    default: break;
  }
  // Rows and columns from the top left are by far the commonest paths, and a full grid is commoner than a ragged one.
  const auto cost_of_path = [](int path) { return std::log(path == 0 || path == Path::corners ? 4 : 2 * Path::count); };
  return cost_of_size(route.size) + cost_of_path(route.first) + cost_of_path(route.second) -
         (length % route.size == 0 ? 1 : 0);
}

double cost_of_key(const Setting& setting, int length) {
  const auto& [scheme, key] = setting;
  const double keyword = cost_of_size(scheme.period) + (scheme.period * std::log(latin_letters));
  switch (scheme.family) {
    case Family::caesar: return std::log(latin_letters);
    case Family::affine: return std::log(Affine::multipliers * latin_letters);
    case Family::vigenere:
    case Family::beaufort: return keyword;
    case Family::autokey: return keyword + (scheme.variant == 0 ? 0 : std::log(+Autokey::variants));
    case Family::quagmire:
      return keyword + std::log(4) + cost_of_alphabet(key.plain.letters) +
             (std::ranges::equal(key.plain.letters, key.cipher.letters) ? 0 : cost_of_alphabet(key.cipher.letters));
    case Family::playfair: return cost_of_alphabet(std::span(key.plain.letters, Playfair::cells));
    case Family::columnar:
      return cost_of_size(scheme.period) + std::max(cost_of_arranging(scheme.period, scheme.period), 3.0);
    default: return cost_of_route(key.route, length);
  }
}

}  // namespace libgpu::cipher
