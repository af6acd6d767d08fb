// The families that slide one alphabet against another: Caesar, affine, Vigenère, Beaufort, the Quagmires and autokey.
#pragma once

#include "libgpu/cipher/kernels/family_key.hpp"

namespace libgpu::cipher {

/// Letter i is enciphered by finding it in the plain alphabet, going on by shift i modulo the period, and taking the
/// letter at that place of the cipher alphabet.
class SlidingAlphabets {
 public:
  GPU_HOST_DEVICE SlidingAlphabets(const Scheme& scheme, const FamilyText& text) : scheme_(scheme), text_(text) {}

  GPU_HOST_DEVICE void decode(const FamilyKey& key, int count, std::uint8_t* plain) const {
    std::uint8_t places[latin_letters];
    std::uint8_t twice[2 * latin_letters];
    for (int place = 0; place < latin_letters; ++place) {
      places[key.cipher.letters[place]] = place;
      twice[place] = twice[place + latin_letters] = key.plain.letters[place];
    }
    const std::uint8_t* letters = text_.letters;
    const int period = scheme_.period;
    for (int column = 0; column < period; ++column) {
      const std::uint8_t* slid = twice + latin_letters - key.shifts[column];
      for (int i = column; i < count; i += period) plain[i] = slid[places[letters[i]]];
    }
  }

  /// The alphabet whose place x has the letter `factor` times x.
  GPU_HOST_DEVICE static Alphabet multiples_of(int factor) {
    Alphabet alphabet{};
    for (int place = 0; place < latin_letters; ++place) alphabet.letters[place] = place * factor % latin_letters;
    return alphabet;
  }

 protected:
  static constexpr int lanes = 32;

  /// Gives each column the shift under which its letters are the commonest.
  GPU_HOST_DEVICE void fit_shifts(FamilyKey& key) const {
    std::uint8_t starts[latin_letters];
    std::uint16_t backwards[latin_letters + lanes + lanes]{};
    for (int place = 0; place < latin_letters; ++place) {
      starts[key.cipher.letters[place]] = latin_letters - 1 - place;
      backwards[latin_letters - 1 - place] = backwards[(2 * latin_letters) - 1 - place] =
          text_.letter_costs[key.plain.letters[place]];
    }
    for (int column = 0; column < scheme_.period; ++column) {
      std::uint16_t costs[lanes]{};
      constexpr int most_rows = 256;  // So that the sums fit.
      for (int i = column, row = 0; i < text_.scored && row < most_rows; i += scheme_.period, ++row) {
        const std::uint16_t* own = backwards + starts[text_.letters[i]];
        for (int shift = 0; shift < lanes; ++shift) costs[shift] += own[shift];
      }
      int best = INT32_MAX;
      for (int shift = 0; shift < lanes; ++shift) {
        const int bid = shift < latin_letters ? (costs[shift] * lanes) + shift : INT32_MAX;
        best = bid < best ? bid : best;
      }
      key.shifts[column] = best % lanes;
    }
  }

  GPU_HOST_DEVICE void change_shift(FamilyKey& key, Draws& draws) const {
    const int column = draws.below(scheme_.period);
    key.shifts[column] = draws.other_than(key.shifts[column], latin_letters);
  }

  Scheme scheme_;
  FamilyText text_;
};

/// The variant is the shift, and the steps try each multiplier, of which Caesar has only 1.
class Affine : public SlidingAlphabets {
 public:
  using SlidingAlphabets::SlidingAlphabets;
  static constexpr int multipliers = 12;

  GPU_HOST_DEVICE void start(FamilyKey& key, Draws& draws) const { move(key, 0, draws); }
  GPU_HOST_DEVICE void move(FamilyKey& key, int step, Draws& /*draws*/) const {
    const int odd = scheme_.family == Family::caesar ? 1 : (2 * (step % multipliers)) + 1;
    key.plain = straight_alphabet();
    key.cipher = multiples_of(odd < latin_letters / 2 ? odd : odd + 2);
    key.shifts[0] = scheme_.variant;
  }
};

/// Beaufort's cipher alphabet runs backwards.
class Vigenere : public SlidingAlphabets {
 public:
  using SlidingAlphabets::SlidingAlphabets;

  GPU_HOST_DEVICE void start(FamilyKey& key, Draws& /*draws*/) const {
    key.plain = straight_alphabet();
    key.cipher = multiples_of(scheme_.family == Family::beaufort ? latin_letters - 1 : 1);
    fit_shifts(key);
  }
  GPU_HOST_DEVICE void move(FamilyKey& key, int /*step*/, Draws& draws) const { change_shift(key, draws); }
};

/// The variant is the type: 1 mixes the plain alphabet, 2 the cipher alphabet, 3 both alike, and 4 each in its own way.
class Quagmire : public SlidingAlphabets {
 public:
  GPU_HOST_DEVICE Quagmire(const Scheme& scheme, const FamilyText& text) : SlidingAlphabets(scheme, text) {
    int rarities[lanes];
    for (int i = 0; i < lanes; ++i) rarities[i] = i < latin_letters ? i : INT32_MAX;
    for (int i = 0; i < text.scored; ++i) {
      ++counts_[i % scheme.period][text.letters[i]];
      rarities[text.letters[i]] -= lanes;
    }
    for (int letter = 0; letter < latin_letters; ++letter) commonest_[rank_of(rarities, letter)] = letter;
  }

  GPU_HOST_DEVICE void start(FamilyKey& key, Draws& draws) const {
    key.plain = key.cipher = straight_alphabet();
    if (scheme_.variant != 2) mix_alphabet(key.plain, latin_letters, scheme_.keyworded, draws);
    if (scheme_.variant != 1) mix_alphabet(key.cipher, latin_letters, scheme_.keyworded, draws);
    if (scheme_.variant == 3) key.plain = key.cipher;
    fit_shifts(key);
    if (scheme_.derived) fit_cipher_alphabet(key);
  }

  GPU_HOST_DEVICE void move(FamilyKey& key, int step, Draws& draws) const {
    if (scheme_.first_word != no_word && !text_.polishing) return take_word(key, step);
    if (scheme_.derived && !text_.polishing) {
      change_shift(key, draws);
      return fit_cipher_alphabet(key);
    }
    // A new keyword moves most letters, so the shifts must follow it. An exchange of two letters leaves them right.
    const bool refits = scheme_.keyworded && !text_.polishing;
    if (!refits && draws.below(4) == 0) return change_shift(key, draws);
    const bool of_plain =
        scheme_.variant == 1 || (scheme_.variant == 4 && (scheme_.first_word != no_word || draws.below(2) == 0));
    Alphabet& alphabet = of_plain ? key.plain : key.cipher;
    scheme_.keyworded ? change_keyword(alphabet, latin_letters, draws)
                      : swap_any(alphabet.letters, latin_letters, draws);
    if (scheme_.variant == 3) key.plain = key.cipher;
    if (refits) fit_shifts(key);
  }

 private:
  /// A dictionary attack. In type 4 the word gives the cipher alphabet alone.
  GPU_HOST_DEVICE void take_word(FamilyKey& key, int step) const {
    key.plain = key.cipher = text_.keywords[(scheme_.first_word + step) % text_.keyword_count];
    scheme_.variant == 3 ? fit_shifts(key) : fit_plain_alphabet(key);
  }

  /// Greedy assignment: the commonest letter first takes the free place where its uses read as the commonest letters.
  GPU_HOST_DEVICE void fit_cipher_alphabet(FamilyKey& key) const {
    std::uint16_t twice[2 * lanes]{};
    for (int place = 0; place < latin_letters; ++place)
      twice[place] = twice[place + latin_letters] = text_.letter_costs[key.plain.letters[place]];
    int barred[lanes]{};
    for (int place = latin_letters; place < lanes; ++place) barred[place] = INT32_MAX;
    for (const int letter : commonest_) {
      int costs[lanes]{};
      for (int column = 0; column < scheme_.period; ++column) {
        const std::uint16_t* own = twice + latin_letters - key.shifts[column];
        const int count = counts_[column][letter];
        for (int place = 0; place < lanes; ++place) costs[place] += count * own[place];
      }
      int best = INT32_MAX;
      for (int place = 0; place < lanes; ++place) {
        const int bid = ((costs[place] * lanes) + place) | barred[place];
        best = bid < best ? bid : best;
      }
      barred[best % lanes] = INT32_MAX;
      key.cipher.letters[best % lanes] = letter;
    }
  }

  /// Under the right cipher alphabet, the columns line up into one simple substitution. The plain alphabet then gives
  /// the commonest places the commonest letters.
  GPU_HOST_DEVICE void fit_plain_alphabet(FamilyKey& key) const {
    int rarities[lanes];
    int costs[lanes];
    line_up(key, rarities);
    for (int i = 0; i < lanes; ++i) {
      rarities[i] = i < latin_letters ? i - (lanes * rarities[i]) : INT32_MAX;
      costs[i] = i < latin_letters ? i + (lanes * text_.letter_costs[i]) : INT32_MAX;
    }
    std::uint8_t by_frequency[latin_letters];
    for (int letter = 0; letter < latin_letters; ++letter) by_frequency[rank_of(costs, letter)] = letter;
    for (int place = 0; place < latin_letters; ++place)
      key.plain.letters[place] = by_frequency[rank_of(rarities, place)];
    key.plain.keyword = 0;
  }

  /// Slides each column in turn, and then again, to where it coincides most with the sum of the others.
  GPU_HOST_DEVICE void line_up(FamilyKey& key, int* totals) const {
    const int period = scheme_.period;
    std::uint16_t columns[longest_period][2 * lanes];
    for (int column = 0; column < period; ++column) {
      for (int place = 0; place < latin_letters; ++place)
        columns[column][place] = columns[column][place + latin_letters] = counts_[column][key.cipher.letters[place]];
      for (int place = 2 * latin_letters; place < 2 * lanes; ++place) columns[column][place] = 0;
    }
    std::uint16_t sum[lanes]{};
    for (int turn = 0; turn < 2 * period; ++turn) {
      const int column = turn % period;
      const std::uint16_t* own = columns[column];
      for (int place = 0; place < lanes && turn >= period; ++place) sum[place] -= own[place + key.shifts[column]];
      std::uint16_t coincidences[lanes]{};
      for (int place = 0; place < latin_letters; ++place) {
        for (int shift = 0; shift < lanes; ++shift) coincidences[shift] += sum[place] * own[place + shift];
      }
      int best = 0;
      for (int shift = 0; shift < lanes; ++shift) {
        const int bid = shift < latin_letters ? (coincidences[shift] * lanes) + shift : 0;
        best = bid > best ? bid : best;
      }
      key.shifts[column] = best % lanes;
      for (int place = 0; place < lanes; ++place) sum[place] += own[place + key.shifts[column]];
    }
    for (int place = 0; place < lanes; ++place) totals[place] = sum[place];
  }

  GPU_HOST_DEVICE static int rank_of(const int* values, int which) {
    int rank = 0;
    for (int other = 0; other < lanes; ++other) rank += values[other] < values[which] ? 1 : 0;
    return rank;
  }

  std::uint16_t counts_[longest_period][latin_letters]{};
  std::uint8_t commonest_[latin_letters]{};  ///< The ciphertext's letters, by falling frequency.
};

/// The shifts are a primer, after which the text itself is the key.
class Autokey {
 public:
  /// The variants. The first three name the tableau, and are keyed by the plaintext.
  enum Variant : std::uint8_t { vigenere, beaufort, variant_beaufort, ciphertext, variants };

  GPU_HOST_DEVICE Autokey(const Scheme& scheme, const FamilyText& text) : scheme_(scheme), text_(text) {}

  /// Each letter of the primer decides one column alone, and starts as the one that makes its letters the commonest.
  GPU_HOST_DEVICE void start(FamilyKey& key, Draws& /*draws*/) const {
    for (int column = 0; column < scheme_.period; ++column) {
      int best = INT32_MAX;
      for (int primer = 0; primer < latin_letters; ++primer) {
        int cost = 0;
        decode_column(column, primer, text_.scored,
                      [&](int /*place*/, int letter) { cost += text_.letter_costs[letter]; });
        key.shifts[column] = cost < best ? primer : key.shifts[column];
        best = cost < best ? cost : best;
      }
    }
  }

  GPU_HOST_DEVICE void move(FamilyKey& key, int /*step*/, Draws& draws) const {
    key.shifts[draws.below(scheme_.period)] = draws.below(latin_letters);
  }

  GPU_HOST_DEVICE void decode(const FamilyKey& key, int count, std::uint8_t* plain) const {
    for (int column = 0; column < scheme_.period; ++column)
      decode_column(column, key.shifts[column], count, [&](int place, int letter) { plain[place] = letter; });
  }

 private:
  template <class Visit>
  GPU_HOST_DEVICE void decode_column(int column, int shift, int count, const Visit& visit) const {
    const int variant = scheme_.variant;
    const int period = scheme_.period;
    const std::uint8_t* letters = text_.letters;
    for (int i = column; i < count; i += period) {
      const int hidden = letters[i];
      int letter = (variant == beaufort ? latin_letters - hidden : hidden) +
                   (variant == beaufort || variant == variant_beaufort ? shift : latin_letters - shift);
      letter -= letter >= latin_letters ? latin_letters : 0;
      visit(i, letter);
      shift = variant == ciphertext ? hidden : letter;
    }
  }

  Scheme scheme_;
  FamilyText text_;
};

}  // namespace libgpu::cipher
