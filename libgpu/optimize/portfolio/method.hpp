// What the methods of the portfolio are told and what they report. All values are those of the presolved instance.
#pragma once

#include <functional>

#include "libgpu/optimize/allowance.hpp"
#include "libgpu/optimize/spaces/search_space.hpp"
#include "libgpu/optimize/tree/relaxation.hpp"

namespace libgpu::optimize {

/// It changes only between rounds.
struct Knowledge {
  SharedInstance instance;
  Values best;  ///< Which need not be feasible.
  Merit merit;
  double cutoff = HUGE_VAL;       ///< A solution improves on the best if it costs no more.
  double pool_cutoff = HUGE_VAL;  ///< The same for joining the answers, which differs if several are wanted.
  bool several = false;           ///< Whether they are.
  double seconds_left = HUGE_VAL;
  std::shared_ptr<const RootLp> lp{};
  std::vector<std::pair<double, Values>> elites{};  ///< Some good feasible solutions with their costs, the best first.
  /// The cost in the user's own model, if that takes the values for feasible. Any thread may call it.
  std::function<std::optional<double>(const Values&)> confirm{};
};

struct Findings {
  std::vector<Values> solutions;
  std::vector<std::pair<double, Values>> elites;  ///< The feasible ends of runs, which need not be improvements.
  /// No solution that costs less is left to find. It is infinite if none is left within the pool's cutoff.
  double bound = -HUGE_VAL;
  bool unbounded = false;  ///< If there is a feasible solution.
  std::shared_ptr<const RootLp> lp;
  bool spent = false;  ///< The method has nothing more to give.
};

/// A method keeps its state from one turn to the next.
class Method {
 public:
  virtual ~Method() = default;

  /// Lets a GPU begin the turn that advance() completes.
  virtual void launch(const Knowledge& /*known*/, const Allowance& /*allowance*/) {}
  virtual void advance(const Knowledge& known, Allowance& allowance, Findings& findings) = 0;
};

using MethodMaker = std::function<std::unique_ptr<Method>(std::uint64_t seed)>;

/// A part of the instance. `tilts` is empty, or as AnnealerData describes it.
struct Core {
  std::vector<Variable> bounds;
  Values tilts;
};
using CoreChooser = Core (*)(const Knowledge&, Random&);

struct WalkerSetup {
  SimdLevel simd = SimdLevel::baseline;
  Context* gpu = nullptr;  ///< Null for one walker on the CPU.
  Index count = 0;         ///< On the GPU; 0 for as many as fill it.
};

/// Runs of walkers in the given space.
MethodMaker local_search(SharedSpace space, const WalkerSetup& setup);
/// The same, in a new core for each launch of runs.
MethodMaker core_search(CoreChooser chooser, SpaceMaker maker, const WalkerSetup& setup);
/// Branch and bound on the whole instance, which gives the LP, the bound and proofs. All that one maker makes share
/// the work.
MethodMaker exact_search();
/// Large neighbourhood search: branch and bound on the parts of the best solution that it frees.
std::unique_ptr<Method> make_neighbourhood_search(std::uint64_t seed);

}  // namespace libgpu::optimize
