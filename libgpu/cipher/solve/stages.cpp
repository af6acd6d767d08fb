#include "libgpu/cipher/solve/stages.hpp"

#include <algorithm>
#include <cmath>

namespace libgpu::cipher {
namespace {

// Under a blended table, a chain also expects common letters to have many symbols. Both weights were found by trial.
constexpr double key_weight = 1.5;
constexpr double choice_weight = 1.2;

int weighed(int cost, double weight) { return static_cast<int>(std::lround(weight * cost)); }

}  // namespace

Stages::Stages(Context& context, const std::array<Windows, 3>& windows, const CostTable& first, const CostTable& second,
               const CostTable& third, const StageSettings& settings)
    : device_(open_device(context)), noise_(noise_starts + settings.letters + LetterChains::lanes) {
  const RandomStream random(0, 0);
  for (std::size_t i = 0; i < noise_.size(); ++i)
    noise_[i] = static_cast<int>(std::lround(-fine * std::log(-std::log(std::max(random.uniform(i), 1e-9)))));
  const std::array tables{&first, &second, &third};
  for (int stage = 0; stage <= full; ++stage) {
    const std::vector<std::uint8_t>& of_letters = tables.at(stage)->letter_costs;
    std::vector<int>& letter_costs = letter_costs_.at(stage);
    letter_costs.resize(round_up(most_letters + 1, LetterChains::lanes));
    choice_costs_.at(stage) = windows.at(stage).choice_costs;
    if (of_letters.empty()) continue;
    for (int letter = 0; letter < settings.letters; ++letter)
      letter_costs[letter] = weighed(of_letters[letter], key_weight);
    for (int& cost : choice_costs_.at(stage)) cost = weighed(cost, choice_weight);
  }
  const auto job_with = [&](int stage, const auto& place) {
    const CostTable& table = *tables.at(stage);
    const Windows& own = windows.at(stage);
    return LetterChains{.symbols = static_cast<int>(own.occurrences.size()),
                        .letters = settings.letters,
                        .radix = table.radix,
                        .simple = settings.simple,
                        .costs = place(table.costs),
                        .table_size = table.size,
                        .all = place(own.all),
                        .length = static_cast<int>(own.all.size()),
                        .windows = place(own.windows),
                        .window_starts = place(own.window_starts),
                        .surroundings = place(own.surroundings),
                        .surroundings_starts = place(own.surroundings_starts),
                        .occurrences = place(own.occurrences),
                        .choice_costs = place(choice_costs_.at(stage)),
                        .letter_costs = place(letter_costs_.at(stage)),
                        .noise = place(noise_),
                        .seed = RandomStream(settings.seed, 0).bits(stage)};
  };
  for (int stage = 0; stage <= full; ++stage)
    on_device_.at(stage) = job_with(stage, [&](const auto& values) { return device_->share(values); });
  on_host_ = job_with(full, [](const auto& values) { return values.data(); });
}

void Stages::load(int stage, const KeyChains& chains) {
  Context& context = device_->context();
  const Share share = context.communicator().share_of(std::ssize(chains.heats));
  const auto upload = [&]<class T>(Buffer<T>& to, const std::vector<T>& all, Index each) {
    to = {};
    to = Buffer<T>(context.pool(), share.count * each, "the chains");
    context.copy(to.data(), all.data() + (share.first * each), to.bytes());
    return to.data();
  };
  job_ = on_device_.at(stage);
  job_.first_chain = chains_run_.at(stage) + share.first;
  chains_run_.at(stage) += std::ssize(chains.heats);
  job_.chains = static_cast<int>(share.count);
  job_.keys = upload(keys_, chains.keys, job_.key_length());
  job_.locked = upload(locked_, chains.locked, job_.key_length());
  job_.heats = upload(heats_, chains.heats, 1);
  totals_ = Buffer<Index>(context.pool(), share.count, "the chains");
  job_.totals = totals_.data();
}

void Stages::run(const Cooling& cooling) {
  job_.cooling = cooling;
  if (job_.chains > 0) device_->run(job_);
}

std::pair<Letters, std::vector<Index>> Stages::ends() {
  Context& context = device_->context();
  return {context.communicator().join(context.download(keys_)), context.communicator().join(context.download(totals_))};
}

int Stages::cost_of_move(const Letters& key, int symbol, int letter, int owner) const {
  const LetterChains& job = on_host_;
  const auto cost_with = [&](int taken, int from) {
    int cost = job.cost_of_taking(key.data(), symbol, taken, from);
    if (job.simple) return cost;
    for (int i = job.surroundings_starts[symbol]; i < job.surroundings_starts[symbol + 1]; ++i) {
      cost += job.costs[job.row_of(job.surroundings[i], key.data()) + taken];
    }
    int uses = 0;
    for (int other = 0; other < job.symbols; ++other)
      uses += other != symbol && key[other] == taken ? job.occurrences[other] : 0;
    return cost + job.cost_of_sharing(uses, symbol, taken);
  };
  return cost_with(letter, owner) - cost_with(key[symbol], no_symbol);
}

double Stages::score_of(Index cost) const {
  for (int symbol = 0; symbol < on_host_.symbols && !on_host_.simple; ++symbol)
    cost -= on_host_.choice_costs[on_host_.occurrences[symbol]];
  return -static_cast<double>(cost) / cost_per_nat / on_host_.length;
}

}  // namespace libgpu::cipher
