// How each family over a to z is searched, and what it costs to write down one of its keys.
#pragma once

#include "libgpu/cipher/families/family_keys.hpp"
#include "libgpu/cipher/model/language_model.hpp"

namespace libgpu::cipher {

/// Schemes that are tried together, in rounds.
struct FamilySearch {
  struct Trial {
    Scheme scheme;
    int steps;
  };

  std::string name;  ///< Among those of its family. Checkpoints hold it.
  std::vector<Trial> trials = {};
  double share = 1;  ///< Of its family's effort.
  int order = 3;     ///< Of the n-grams.
  double heat = 0;   ///< In nats, for a text of 250 letters; 0 if the steps try every key.
  int scored = most_scored;
  int rounds = 1;            ///< That are worth running; 0 if the search is so hard that there is no such number.
  bool tries_words = false;  ///< Its trial stands for all the words of the language, as keywords.
};

/// Empty if the text cannot be of the family. `period` is for the Quagmires, whose search is too dear to try them all.
std::vector<FamilySearch> searches_for(Family family, const LatinText& text, int period);
/// The schemes of a family of routes, for a text of `length` symbols.
std::vector<Scheme> route_schemes(Family family, int length);
/// The longest period that leaves something to go by in each column.
int longest_period_for(Family family, int length);

/// The keys of a transposition that may read like `setting` from another start: all routes of its kind and size, or its
/// columns in every rotation.
std::vector<Setting> siblings_of(const Setting& setting, int length);

/// The different alphabets that the words of a model over a to z give.
std::vector<Alphabet> keywords_of(const LanguageModel& model);

/// In nats, under a code in which short keywords and small periods are cheap.
double cost_of_key(const Setting& setting, int length);
double cost_of_route(const Route& route, int length);
/// How many letters come before the rest runs in order.
int keyword_length_of(std::span<const std::uint8_t> letters);

}  // namespace libgpu::cipher
