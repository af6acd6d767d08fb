// One rank's part of a solve: it anneals its share of a population of keys, under n-grams of one of three orders.
#pragma once

#include <array>

#include "libgpu/cipher/device.hpp"
#include "libgpu/cipher/families/latin_text.hpp"
#include "libgpu/cipher/model/language_model.hpp"
#include "libgpu/cipher/solve/windows.hpp"
#include "libgpu/core/distributed.hpp"

namespace libgpu::cipher {

/// Many keys, each with its fixed symbols, one after the other.
struct KeyChains {
  Letters keys;
  Letters locked;
  std::vector<int> heats;
  int island_size = 1;  ///< So many chains in a row stay on one rank.

  auto tied() { return std::tie(keys, locked, heats, island_size); }
};

struct StageSettings {
  int letters = 0;
  bool simple = false;
  std::uint64_t seed = 0;
};

class Stages {
 public:
  static constexpr Task task = Task::cipher_solve;
  using Inputs = std::tuple<std::array<Windows, 3>, CostTable, CostTable, CostTable, StageSettings>;
  static constexpr auto calls() { return std::tuple(&Stages::load, &Stages::run, &Stages::breed, &Stages::ends); }
  /// The stage of the model's whole order.
  static constexpr int full = 2;

  Stages(Context& context, const std::array<Windows, 3>& windows, const CostTable& first, const CostTable& second,
         const CostTable& third, const StageSettings& settings);

  /// Each call draws new random numbers.
  void load(int stage, const KeyChains& chains);
  void run(const Cooling& cooling);
  /// Selects among the chains of each island, and draws new random numbers. Unless it is 0, the heats are steered
  /// towards the `wanted_changes` of a chain between two calls.
  void breed(double wanted_changes);
  /// The keys, and their costs.
  std::pair<Letters, std::vector<Index>> ends();

  /// What changes in the full cost if `symbol` takes `letter` from `owner`, who may be no_symbol.
  [[nodiscard]] int cost_of_move(const Letters& key, int symbol, int letter, int owner) const;
  /// The text's n-grams and the table of the full order, in host memory.
  [[nodiscard]] const LetterChains& on_host() const { return on_host_; }
  /// A full cost as the log-probability of the ciphertext for each n-gram.
  [[nodiscard]] double score_of(Index cost) const;

 private:
  std::unique_ptr<Device> device_;
  std::vector<int> noise_;
  std::array<std::vector<int>, 3> choice_costs_;
  std::array<std::vector<int>, 3> letter_costs_;
  std::array<LetterChains, 3> on_device_{};
  std::array<Index, 3> chains_run_{};
  LetterChains on_host_{};
  LetterChains job_{};
  int island_size_ = 1;
  Buffer<std::uint8_t> keys_;
  Buffer<std::uint8_t> locked_;
  Buffer<int> heats_;
  Buffer<Index> totals_;
  Buffer<Index> changes_;
};

/// The ranks work for one search at a time, which holds this slot until another takes it.
struct StageSlot {
  const void* owner = nullptr;
  std::array<std::shared_ptr<const CostTable>, 3> tables;
  std::array<Windows, 3> windows;
  std::optional<Distributed<Stages>> stages;
};

}  // namespace libgpu::cipher
