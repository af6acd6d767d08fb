// Annealing a population of keys under n-grams of one order.
#pragma once

#include "libgpu/cipher/device.hpp"
#include "libgpu/cipher/effort.hpp"
#include "libgpu/cipher/model/language_model.hpp"
#include "libgpu/cipher/solve/windows.hpp"

namespace libgpu::cipher {

using Letters = std::vector<std::uint8_t>;

struct KeyChain {
  Letters key;  ///< With its fixed symbols.
  Letters locked;
  double heat = 0;  ///< In nats.
  Index cost = 0;
  bool independent = true;  ///< It started from no other chain's result.
};

/// Borrows all that it is given.
class Stage {
 public:
  Stage(Device& device, const Ciphertext& text, const CostTable& table, int letters, bool simple, std::uint64_t seed);

  Stage(const Stage&) = delete;
  Stage& operator=(const Stage&) = delete;

  /// Each call draws new random numbers.
  void anneal(std::vector<KeyChain>& chains, int sweeps, Supervisor& supervisor);

  [[nodiscard]] const Windows& windows() const { return windows_; }
  /// What changes in the cost if `symbol` takes `letter` from `owner`, who may be no_symbol.
  [[nodiscard]] int cost_of_move(const Letters& key, int symbol, int letter, int owner) const;
  /// A cost as the log-probability of the ciphertext for each n-gram.
  [[nodiscard]] double score_of(Index cost) const;

 private:
  Device& device_;
  Windows windows_;
  std::vector<int> noise_;
  LetterChains on_device_{};
  LetterChains on_host_{};
  Pacer pacer_;
};

}  // namespace libgpu::cipher
