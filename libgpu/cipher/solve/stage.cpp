#include "libgpu/cipher/solve/stage.hpp"

#include <algorithm>

namespace libgpu::cipher {

Stage::Stage(Device& device, const Ciphertext& text, const CostTable& table, int letters, bool simple,
             std::uint64_t seed)
    : device_(device), windows_(text, table.order, simple), noise_(noise_starts + letters) {
  const RandomStream random(0, 0);
  for (std::size_t i = 0; i < noise_.size(); ++i)
    noise_[i] = static_cast<int>(std::lround(-fine * std::log(-std::log(std::max(random.uniform(i), 1e-9)))));
  const auto job_with = [&](const auto& place) {
    return LetterChains{.symbols = static_cast<int>(text.symbols.size()),
                        .letters = letters,
                        .radix = table.radix,
                        .simple = simple,
                        .costs = place(table.costs),
                        .table_size = table.size,
                        .all = place(windows_.all),
                        .length = static_cast<int>(windows_.all.size()),
                        .windows = place(windows_.windows),
                        .window_starts = place(windows_.window_starts),
                        .surroundings = place(windows_.surroundings),
                        .surroundings_starts = place(windows_.surroundings_starts),
                        .occurrences = place(windows_.occurrences),
                        .choice_costs = place(windows_.choice_costs),
                        .noise = place(noise_),
                        .seed = seed};
  };
  on_device_ = job_with([&](const auto& values) { return device.share(values); });
  on_host_ = job_with([](const auto& values) { return values.data(); });
}

void Stage::anneal(std::vector<KeyChain>& chains, int sweeps, Supervisor& supervisor) {
  Context& context = device_.context();
  LetterChains& job = on_device_;
  Letters keys;
  Letters locked;
  std::vector<int> heats;
  for (const KeyChain& chain : chains) {
    keys.insert(keys.end(), chain.key.begin(), chain.key.end());
    locked.insert(locked.end(), chain.locked.begin(), chain.locked.end());
    heats.push_back(static_cast<int>(chain.heat * cost_per_nat * fine));
  }
  const auto own_keys = context.upload(keys, "the chains");
  const auto own_locked = context.upload(locked, "the chains");
  const auto own_heats = context.upload(heats, "the chains");
  const Buffer<Index> totals(context.pool(), std::ssize(chains), "the chains");
  job.first_chain += std::exchange(job.chains, static_cast<int>(chains.size()));
  job.keys = own_keys.data();
  job.locked = own_locked.data();
  job.heats = own_heats.data();
  job.totals = totals.data();
  job.cooling = {.first = 0, .count = 0, .length = sweeps, .quenched = 2, .last_share = 3 * fine / 4};
  supervisor.cool(job.cooling, pacer_, [&] { device_.run(job); });

  keys = context.download(own_keys);
  const std::vector<Index> costs = context.download(totals);
  for (std::size_t i = 0; i < chains.size(); ++i) {
    std::copy_n(&keys[i * job.key_length()], job.key_length(), chains[i].key.begin());
    chains[i].cost = costs[i];
  }
}

int Stage::cost_of_move(const Letters& key, int symbol, int letter, int owner) const {
  const auto cost_with = [&](int taken, int from) {
    int cost = on_host_.cost_of_taking(key.data(), symbol, taken, from);
    if (on_host_.simple) return cost;
    for (int i = windows_.surroundings_starts[symbol]; i < windows_.surroundings_starts[symbol + 1]; ++i) {
      cost += on_host_.costs[on_host_.row_of(windows_.surroundings[i], key.data()) + taken];
    }
    int uses = 0;
    for (int other = 0; other < on_host_.symbols; ++other)
      uses += other != symbol && key[other] == taken ? windows_.occurrences[other] : 0;
    return cost + on_host_.cost_of_sharing(uses, symbol);
  };
  return cost_with(letter, owner) - cost_with(key[symbol], no_symbol);
}

double Stage::score_of(Index cost) const {
  for (int symbol = 0; symbol < on_host_.symbols && !on_host_.simple; ++symbol)
    cost -= windows_.choice_costs[windows_.occurrences[symbol]];
  return -static_cast<double>(cost) / cost_per_nat / on_host_.length;
}

}  // namespace libgpu::cipher
