// The search for the key of one substitution: simple or homophonic, of one text, in one language.
#pragma once

#include "libgpu/cipher/solve/arm.hpp"
#include "libgpu/search/solution_pool.hpp"

namespace libgpu::cipher {

class KeySearch {
 public:
  /// Refuses cribs and fixed letters that contradict the text.
  KeySearch(Job& job, std::shared_ptr<const Ciphertext> text, const LanguageModel& model, bool simple);
  KeySearch(const KeySearch&) = delete;
  KeySearch& operator=(const KeySearch&) = delete;
  ~KeySearch();

  /// Sets the longest n-grams of the rounds that follow.
  void use_order(int order);
  /// Of each stage.
  [[nodiscard]] std::array<std::shared_ptr<const CostTable>, 3> tables() const;
  [[nodiscard]] double work_of(Index round) const;
  void run_round(Index round);
  /// Anneals gently from a key that is nearly right. A symbol that it lacks gets any letter.
  void run_from(const Key& key, Index round);

  [[nodiscard]] const Ciphertext& text() const { return *text_; }
  /// Whether each symbol is so rare that a chain wanders through nonsense until it suddenly finds the plaintext.
  [[nodiscard]] bool is_deep() const { return is_deep_; }
  [[nodiscard]] Index chains() const { return chains_; }
  [[nodiscard]] Index count_agreeing() const;
  /// How many rounds in a row have not improved on the best key, once each place of a crib has had its turns.
  [[nodiscard]] Index idle_rounds() const { return chains_ >= 2 * knowledge_.placements() ? idle_rounds_ : 0; }

  // These are for a search that has run.
  /// The letter of each symbol, and then those of the fixed symbols.
  [[nodiscard]] const Letters& best() const { return best_.best().second; }
  /// The nats that the best change of one symbol would add, were it not for the cribs.
  double best_change();
  [[nodiscard]] Key key_of(const Letters& letters) const;
  /// The best keys with their scores. Chains that agree leave no runners-up, so those come from single moves.
  std::vector<std::pair<Letters, double>> top_keys();

 private:
  struct Chain {
    Letters key;  ///< With its fixed symbols.
    Letters locked;
    double heat = 0;  ///< In nats.
    Index cost = 0;
    bool independent = true;  ///< It started from no other chain's result.
  };

  [[nodiscard]] bool has_deep_round(Index round) const;
  [[nodiscard]] double growth_in(Index round) const;
  [[nodiscard]] int generations_in(Index round) const;
  /// Takes the job's slot, if another search has it.
  Distributed<Stages>& stages(Index round = 0);
  void load(int stage, const std::vector<Chain>& chains, int island_size, Index round);
  /// False if the budget cut it short.
  bool cool(Pacer& pacer, Cooling cooling);
  void unload(std::vector<Chain>& chains);
  void anneal(int stage, std::vector<Chain>& chains, int sweeps, Index round);
  void evolve(std::vector<Chain>& chains, int generations, Index round);
  /// From `near`, or afresh if that is empty.
  [[nodiscard]] Chain start(Index number, std::span<const std::uint8_t> near) const;
  void warm(std::vector<Chain>& chains, double scale, double spread) const;
  void finish(std::vector<Chain>& chains, int sweeps, Index round);
  template <class Visit>
  void for_each_move(const Letters& key, const Letters& locked, const Visit& visit) const;

  Job& job_;
  std::shared_ptr<const Ciphertext> text_;
  const LanguageModel& model_;
  const Effort& effort_;
  bool simple_;
  int symbols_;
  bool is_deep_;
  Knowledge knowledge_;
  int order_ = highest_order;
  std::array<Pacer, 3> pacers_;
  Pacer deep_pacer_;
  search::SolutionPool<Index, Letters> best_{effort_.top};
  Letters earlier_;  ///< The best key under another order.
  /// The best ends of the independent chains. Each is numbered, since equal keys are what is counted.
  search::SolutionPool<Index, std::pair<Letters, Index>> independent_{64};
  Index independent_chains_ = 0;
  Index chains_ = 0;
  Index idle_rounds_ = 0;
};

}  // namespace libgpu::cipher
