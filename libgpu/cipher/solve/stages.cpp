#include "libgpu/cipher/solve/stages.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "libgpu/cipher/solve/islands.hpp"

namespace libgpu::cipher {
namespace {

// A deep search also expects common letters to have many symbols. Under the noisy table, a symbol pays to keep its
// letter: its neighbours have adapted to that letter, which makes it look better than it is. All were found by trial.
constexpr std::array<double, 3> key_weights{0, 1.5, 1};
constexpr std::array<double, 3> choice_weights{1, 1.05, 1};
constexpr std::array<double, 3> nats_for_staying{0, 0.9, 0};

int weighed(double cost, double weight) { return static_cast<int>(std::lround(weight * cost)); }

}  // namespace

Stages::Stages(Context& context, const std::array<Windows, 3>& windows, const CostTable& first, const CostTable& second,
               const CostTable& third, const StageSettings& settings)
    : device_(open_device(context)), noise_(noise_starts + round_up(most_letters + 1, LetterChains::lanes)) {
  const RandomStream random(0, 0);
  for (std::size_t i = 0; i < noise_.size(); ++i)
    noise_[i] = static_cast<int>(std::lround(-fine * std::log(-std::log(std::max(random.uniform(i), 1e-9)))));
  const std::array tables{&first, &second, &third};
  const bool is_deep = !second.letter_costs.empty();
  // A key of ordinary letters pays nothing on average, so that its score stays that of its text.
  double mean = 0;
  for (int letter = 0; letter < settings.letters && is_deep; ++letter)
    mean += second.letter_costs[letter] * std::exp(-static_cast<double>(second.letter_costs[letter]) / cost_per_nat);
  for (int stage = 0; stage <= full; ++stage) {
    letter_costs_.at(stage).resize(round_up(most_letters + 1, LetterChains::lanes));
    choice_costs_.at(stage) = windows.at(stage).choice_costs;
    if (!is_deep) continue;
    for (int letter = 0; letter < settings.letters; ++letter)
      letter_costs_.at(stage)[letter] = weighed(second.letter_costs[letter] - mean, key_weights.at(stage));
    for (int& cost : choice_costs_.at(stage)) cost = weighed(cost, choice_weights.at(stage));
  }
  const auto job_with = [&](int stage, Device::Rows rows, const auto& place) {
    const CostTable& table = *tables.at(stage);
    const Windows& own = windows.at(stage);
    return LetterChains{.symbols = static_cast<int>(own.occurrences.size()),
                        .letters = settings.letters,
                        .radix = table.radix,
                        .simple = settings.simple,
                        .costs = rows.first,
                        .row_length = rows.length,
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
                        .cost_of_staying = is_deep ? weighed(cost_per_nat, nats_for_staying.at(stage)) : 0,
                        .seed = RandomStream(settings.seed, 0).bits(stage)};
  };
  const auto share = [&](const auto& values) { return device_->share(values); };
  for (int stage = 0; stage <= full; ++stage) {
    const CostTable& table = *tables.at(stage);
    // A simple key reads single costs, and so gains nothing from padded rows.
    const Device::Rows rows =
        settings.simple ? Device::Rows{share(table.costs), table.radix} : device_->share_rows(table.costs, table.radix);
    on_device_.at(stage) = job_with(stage, rows, share);
  }
  on_host_ = job_with(full, {third.costs.data(), third.radix}, [](const auto& values) { return values.data(); });
}

void Stages::load(int stage, const KeyChains& chains) {
  Context& context = device_->context();
  const Share share = context.communicator().share_of(std::ssize(chains.heats), chains.island_size);
  island_size_ = chains.island_size;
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
  changes_ = context.upload(std::vector<Index>(share.count), "the chains");
  job_.changes = changes_.data();
}

void Stages::run(const Cooling& cooling) {
  job_.cooling = cooling;
  if (job_.chains > 0) device_->run(job_);
}

void Stages::breed(double wanted_changes) {
  if (job_.chains == 0) return;
  job_.seed = RandomStream(job_.seed, 0).bits(0);
  Context& context = device_->context();
  if (wanted_changes > 0) {
    std::vector<int> heats = context.download(heats_);
    steer(heats, context.download(changes_), wanted_changes, island_size_);
    context.copy(heats_.data(), heats.data(), heats_.bytes());
    context.copy(changes_.data(), std::vector<Index>(job_.chains).data(), changes_.bytes());
  }
  // Nonsense has fitted itself to the chains' own table, so the full one has an equal say.
  std::vector<Index> costs = context.download(totals_);
  LetterChains judge = on_device_.at(full);
  std::tie(judge.chains, judge.keys, judge.locked, judge.totals, judge.changes) =
      std::tie(job_.chains, job_.keys, job_.locked, job_.totals, job_.changes);
  device_->run(judge);
  std::ranges::transform(costs, context.download(totals_), costs.begin(), std::plus());
  const Buffer<CopyChains::Pair> pairs = context.upload(selection_by(costs, island_size_), "the chains");
  device_->run(CopyChains{.count = pairs.size(),
                          .pairs = pairs.data(),
                          .key_length = job_.key_length(),
                          .keys = keys_.data(),
                          .locked = locked_.data()});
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
