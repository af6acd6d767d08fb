// One way to read a cipher, such as Playfair in French, which the portfolio gives rounds of work.
#pragma once

#include "libgpu/cipher/solve/confidence.hpp"
#include "libgpu/cipher/solve/languages.hpp"
#include "libgpu/cipher/solve/solve.hpp"
#include "libgpu/cipher/solve/stages.hpp"

namespace libgpu::cipher {

struct FamilySearch;
struct LatinText;

/// What the arms of one solve share.
struct Job {
  Context& context;
  const Ciphertext& text;
  const Languages& languages;
  const SolveRequest& request;
  AnnealingBudget budget{request.effort};
  Index deep_chains = request.effort.chains;  ///< In a deep round of a substitution.
  StageSlot slot = {};
};

struct Reading {
  Key key;
  Letters letters;  ///< The first of the plaintext, without gaps.
  Evidence evidence;
};

class Arm {
 public:
  /// Chains that end at one reading before an arm is settled.
  static constexpr Index agreement_needed = 4;
  static constexpr const char* one_alphabet = "one alphabet";

  Arm(Family own_family, int own_language, std::string own_group)
      : family(own_family), language(own_language), group(std::move(own_group)) {}
  Arm(const Arm&) = delete;
  Arm& operator=(const Arm&) = delete;
  virtual ~Arm() = default;

  /// Of the next round, in about the seconds of one core, by a formula.
  [[nodiscard]] virtual double next_work() const = 0;
  /// Makes the tables that its first round will need, where those take long.
  virtual void prepare() const {}
  /// Runs round number `rounds`, and updates `best`.
  virtual void run() = 0;
  /// Improves on a key from an arm of the same group, or from a checkpoint.
  virtual void adopt(const Key& key) = 0;
  /// Whether more rounds would only find the same again.
  [[nodiscard]] virtual bool settled() const = 0;
  /// The most that another of its readings saves, among those that differ from the best.
  [[nodiscard]] virtual double rival() const { return -HUGE_VAL; }
  /// Writes its solutions, and how it found them.
  virtual void report(Solved& solved) = 0;
  /// Whether it makes no progress until it finds the plaintext, so that a stall is no reason to stop.
  [[nodiscard]] virtual bool is_deep() const { return false; }
  /// Whether its tables of 5-grams are so large that only a few languages can have them at once.
  [[nodiscard]] virtual bool wants_large_tables() const { return false; }

  Family family;
  int language;       ///< Its place among the candidates.
  std::string group;  ///< The arms that differ only in their language have the same.
  /// Arms with the same, if it is not empty, can come close to each other's readings.
  std::string kin;
  double weight = 1;          ///< Its share of the work, before any result.
  double odds_of_a_miss = 1;  ///< What each round that finds nothing leaves of that share.
  bool has_large_tables = true;
  Index rounds = 0;
  double work = 0;
  std::optional<Reading> best;
};

// family_arm.cpp
std::unique_ptr<Arm> make_family_arm(Job& job, Family family, int language, std::shared_ptr<const LatinText> latin,
                                     FamilySearch search);

// substitution_arm.cpp
struct SubstitutionForm {
  bool simple = true;
  Spacing spacing = Spacing::none;
  std::optional<Route> route = std::nullopt;
};

/// Refuses cribs and fixed letters that such a substitution cannot have.
std::unique_ptr<Arm> make_substitution_arm(Job& job, int language, const SubstitutionForm& form);

}  // namespace libgpu::cipher
