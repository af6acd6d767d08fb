// Arranges the runs of walkers. The right length of a run is not known, so runs grow. Each starts from the best results
// of earlier ones, from a recombination of two, or at random.
#include <algorithm>
#include <cmath>
#include <mutex>

#include "libgpu/optimize/portfolio/method.hpp"
#include "libgpu/optimize/presolve/presolve.hpp"
#include "libgpu/search/solution_pool.hpp"

namespace libgpu::optimize {
namespace {

/// A space's data where walkers read them. They are placed on first use, once for all searches of that space.
class PlacedData {
 public:
  explicit PlacedData(Context* gpu) : storage_(gpu) {}

  const WalkerData& of(const SearchSpace& space) {
    const std::scoped_lock lock(mutex_);
    return data_ ? *data_ : data_.emplace(space.data(storage_));
  }

 private:
  std::mutex mutex_;
  Storage storage_;
  std::optional<WalkerData> data_;
};

class LocalSearch final : public Method {
 public:
  LocalSearch(SharedSpace space, std::shared_ptr<PlacedData> placed, const WalkerSetup& setup, std::uint64_t seed)
      : setup_(setup), random_(seed), space_(std::move(space)), placed_(std::move(placed)) {}
  LocalSearch(CoreChooser chooser, SpaceMaker core_maker, const WalkerSetup& setup, std::uint64_t seed)
      : setup_(setup), chooser_(chooser), core_maker_(std::move(core_maker)), random_(seed) {}

  void launch(const Knowledge& known, const Allowance& allowance) override {
    constexpr Index gpu_slowness = 8;  // One walker does less work in a given time than a core.
    running_ = running_ && least_in_core_ <= known.cutoff;
    piece_.restart = !running_;
    if (!running_ && !begin_runs(known)) return;
    piece_.work = std::max<Index>(1, allowance.work_left() / (setup_.gpu != nullptr ? gpu_slowness : 1));
    piece_.seconds = allowance.seconds_left();
    piece_.cutoff = known.cutoff;
    piece_.seed = draw_seed();
    walkers_->launch(piece_);
  }

  void advance(const Knowledge& known, Allowance& allowance, Findings& findings) override {
    do {
      if (setup_.gpu == nullptr) launch(known, allowance);
      allowance.spend(std::exchange(setup_work_, 0) + 10'000);
      if (running_) collect(known, allowance, findings);
    } while (setup_.gpu == nullptr && !allowance.used_up());
  }

 private:
  static constexpr int least_generation = 6;  ///< The runs among which the tuner chooses.
  static constexpr int idle_generations = 5;  ///< After so many without a gain, a population has converged.
  static constexpr double gpu_stretch = 2;    ///< A run should outlast a turn, or the GPU waits for the next.
  static constexpr double gpu_growth = 1.15;
  static constexpr std::size_t shared_elites = 8;  ///< Of one turn.

  using Elites = search::SolutionPool<std::pair<double, double>, Values>;

  std::uint64_t draw_seed() { return (std::uint64_t{random_.bits()} << 32) + random_.bits(); }
  [[nodiscard]] Values decoded(int walker) const {
    Values values = space_->decode(walkers_->best(walker));
    return core_ ? core_->lift(std::move(values)) : values;
  }
  [[nodiscard]] Values encoded(const Values& values) const {
    return space_->encode(core_ ? core_->project(values) : values);
  }

  bool choose_core(const Knowledge& known) {
    const auto [bounds, tilts] = chooser_(known, random_);
    walkers_.reset();
    placed_ = std::make_shared<PlacedData>(setup_.gpu);
    Poll poll;
    core_ = presolve(known.instance, {.bounds = bounds}, poll);
    space_ = core_ && core_->instance->size() > 0
                 ? core_maker_(core_->instance, tilts.empty() ? tilts : core_->select(tilts), poll)
                 : nullptr;
    if (core_) least_in_core_ = core_->instance->least_cost(core_->instance->variables);
    setup_work_ += work_of_presolve(poll);
    return space_ != nullptr;
  }

  bool begin_runs(const Knowledge& known) {
    if (chooser_ != nullptr && !choose_core(known)) return false;
    const RunPolicy policy = space_->policy();
    if (walkers_ == nullptr) {
      const WalkerData& data = placed_->of(*space_);
      walkers_ = setup_.gpu != nullptr ? make_cuda_walkers(*setup_.gpu, data, space_->size(), setup_.count)
                                       : make_cpu_walker(setup_.simd, data, space_->size());
    }
    const bool first = !elites_;
    if (first) elites_.emplace(policy.population * (walkers_->count() == 1 ? 1 : policy.population == 1 ? 32 : 5));
    // A population that is recombined would lose its variety by following the best solution.
    if (first || policy.population == 1) elites_->offer({known.merit.miss, known.merit.cost}, known.best);

    double length = static_cast<double>(policy.first_length) * stretch_ * (setup_.gpu != nullptr ? gpu_stretch : 1);

    // An anneal gives its result at its end, so the last one must fit into the time that is left.
    if (std::isfinite(known.seconds_left)) {
      const double speed = work_done_ > 0 ? work_done_ / watch_.seconds() : 1e8;
      const double affordable = 0.9 * speed * known.seconds_left;
      if (affordable < 1.6 * length) length = std::max(affordable, 1e6);
    }
    piece_.run_length = static_cast<Index>(length);
    give_orders(policy, first);
    reported_ = {};
    last_work_ = 0;
    return running_ = true;
  }

  void give_orders(const RunPolicy& policy, bool first) {
    std::vector<Values> parents;
    Values costs;
    for (const auto& [merit, values] : *elites_) {
      Values own = encoded(values);
      if (own.empty()) continue;
      parents.push_back(std::move(own));
      costs.push_back(merit.second);
    }
    const bool breeding = policy.population > 1 && elites_->full();
    const int count = static_cast<int>(parents.size());
    Values starts;
    for (int at = 0; at < count && !breeding; ++at) starts.insert(starts.end(), parents[at].begin(), parents[at].end());
    if (!tuner_ && !policy.parameters.priors.empty())
      tuner_.emplace(policy.parameters, std::max(walkers_->count(), least_generation), draw_seed());
    start_costs_.assign(walkers_->count(), HUGE_VAL);
    std::vector<Order> orders(walkers_->count());
    for (int walker = 0; walker < walkers_->count(); ++walker) {
      if (tuner_)
        std::ranges::copy(tuner_->parameters()[(scores_.size() + walker) % tuner_->parameters().size()],
                          orders[walker].parameters);
      const bool fresh = policy.population > 1 ? !breeding : random_.uniform() <= policy.fresh_share;
      if (count == 0 || (fresh && !(first && walker == 0))) continue;
      // The better of two is taken.
      const int parent = std::min(random_.below(count), random_.below(count));
      orders[walker].start = breeding ? static_cast<int>(std::ssize(starts) / space_->size()) : parent;
      start_costs_[walker] = costs[parent];
      if (!breeding) continue;
      const Values child = space_->recombine(parents[parent], parents[random_.below(count)], random_);
      starts.insert(starts.end(), child.begin(), child.end());
    }
    walkers_->prepare(std::move(orders), std::move(starts));
  }

  void collect(const Knowledge& known, Allowance& allowance, Findings& findings) {
    std::vector<Report> reports = walkers_->reports();
    for (Report& report : reports) report.best = space_->judge(report.best);
    const Index work = std::ranges::min(reports, {}, &Report::work).work;
    allowance.spend(work - last_work_);
    work_done_ += static_cast<double>(work - std::exchange(last_work_, work));
    std::vector<int> order(reports.size());
    std::iota(order.begin(), order.end(), 0);
    const auto better = [&](int a, int b) { return reports[a].best < reports[b].best; };

    const int leader = std::ranges::min(order, better);
    const Merit& best = reports[leader].best;
    if (best < reported_ &&
        (known.merit.feasible() ? best.feasible() && best.cost <= known.cutoff : best < known.merit)) {
      reported_ = best;
      findings.solutions.push_back(decoded(leader));
    }
    if (work < piece_.run_length) return;
    running_ = false;
    std::ranges::stable_sort(order, better);
    keep_elites(known, reports, order, findings);
    score(reports);
  }

  /// Once a generation of parameters has been tried, the next is bred from the best, and its runs are longer.
  void score(const std::vector<Report>& reports) {
    constexpr double infeasible = 1e200;
    for (std::size_t walker = 0; walker < reports.size(); ++walker) {
      // A run that only came back to its start has found nothing.
      const auto [miss, cost] = reports[walker].best;
      const bool returned = std::abs(cost - start_costs_[walker]) <= 1e-9 * std::abs(cost);
      scores_.push_back(miss > 0 ? infeasible * (1 + miss) : returned ? infeasible : cost);
    }
    if (tuner_ && scores_.size() < tuner_->parameters().size()) return;
    if (tuner_) tuner_->update(scores_);
    scores_.clear();
    // The GPU runs a whole generation at once, and gains more from many of them than from long ones.
    const RunPolicy policy = space_->policy();
    const double growth = tuner_ && walkers_->count() > 1 ? gpu_growth : policy.growth;
    if (policy.population == 1) stretch_ = std::min(stretch_ * growth, 1e6);
  }

  void keep_elites(const Knowledge& known, const std::vector<Report>& reports, const std::vector<int>& order,
                   Findings& findings) {
    const RunPolicy policy = space_->policy();
    const std::pair before = elites_->empty() ? std::pair(HUGE_VAL, HUGE_VAL) : elites_->best().first;
    std::pair<double, double> last{-1, 0};
    Index taken = 0;
    for (const int walker : order) {
      // Walkers that tie have mostly found the same solution.
      const std::pair merit(reports[walker].best.miss, reports[walker].best.cost);
      if (merit.first == HUGE_VAL || taken == elites_->capacity()) break;
      if (std::exchange(last, merit) == merit && random_.below(16) != 0) continue;
      ++taken;
      if (!elites_->admits(merit) && !known.several && policy.population > 1) break;
      Values values = decoded(walker);
      if (known.several) findings.solutions.push_back(values);
      if (merit.first == 0 && findings.elites.size() < shared_elites)
        findings.elites.emplace_back(merit.second, values);
      elites_->offer(merit, std::move(values));
    }
    if (policy.population == 1 || elites_->empty()) return;
    idle_runs_ = elites_->best().first < before ? 0 : idle_runs_ + std::min(walkers_->count(), policy.population);
    if (idle_runs_ < idle_generations * policy.population) return;
    elites_ = Elites(elites_->capacity());
    stretch_ = std::min(stretch_ * policy.growth, 1e6);
  }

  WalkerSetup setup_;
  CoreChooser chooser_ = nullptr;  ///< Null if the walkers search the whole instance.
  SpaceMaker core_maker_;
  Random random_;
  std::optional<Presolved> core_;
  double least_in_core_ = -HUGE_VAL;  ///< Its runs end once the best solution is as good.
  SharedSpace space_;
  std::shared_ptr<PlacedData> placed_;
  std::unique_ptr<Walkers> walkers_;
  std::optional<Elites> elites_;  ///< In the values of the whole instance.

  std::optional<search::Tuner> tuner_;
  Values scores_;  ///< Of the present generation's runs so far.
  Values start_costs_;

  Piece piece_;
  bool running_ = false;
  double stretch_ = 1;  ///< The next run's length over the first's.
  Merit reported_;
  int idle_runs_ = 0;
  Index setup_work_ = 0;
  Index last_work_ = 0;
  double work_done_ = 0;
  Stopwatch watch_;
};

}  // namespace

MethodMaker local_search(SharedSpace space, const WalkerSetup& setup) {
  return [space = std::move(space), placed = std::make_shared<PlacedData>(setup.gpu), setup](std::uint64_t seed) {
    return std::make_unique<LocalSearch>(space, placed, setup, seed);
  };
}

MethodMaker core_search(CoreChooser chooser, SpaceMaker maker, const WalkerSetup& setup) {
  return [chooser, maker = std::move(maker), setup](std::uint64_t seed) {
    return std::make_unique<LocalSearch>(chooser, maker, setup, seed);
  };
}

}  // namespace libgpu::optimize
