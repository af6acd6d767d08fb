#include "libgpu/optimize/tree/clp.hpp"

#include <atomic>
#include <cstdlib>
#include <thread>

#include "libgpu/core/host_memory.hpp"

namespace libgpu::optimize {

Clp::Clp(const std::vector<std::string>& names) : library_(names) {
  library_.find(create, "Clp_newModel");
  library_.find(destroy, "Clp_deleteModel");
  library_.find(load, "Clp_loadProblem");
  library_.find(add_rows, "Clp_addRows");
  library_.find(delete_rows, "Clp_deleteRows");
  library_.find(set_lower, "Clp_chgColumnLower");
  library_.find(set_upper, "Clp_chgColumnUpper");
  library_.find(set_log_level, "Clp_setLogLevel");
  library_.find(set_scaling, "Clp_scaling");
  library_.find(set_perturbation, "Clp_setPerturbation");
  library_.find(set_primal_tolerance, "Clp_setPrimalTolerance");
  library_.find(set_most_iterations, "Clp_setMaximumIterations");
  library_.find(dual_simplex, "Clp_dual");
  library_.find(iterations, "Clp_numberIterations");
  library_.find(status, "Clp_status");
  library_.find(basis, "Clp_statusArray");
  library_.find(set_basis, "Clp_copyinStatus");
  library_.find(set_dual_bound, "Clp_setDualBound");
  library_.find(infeasibility_ray, "Clp_infeasibilityRay");
  library_.find(free_ray, "Clp_freeRay");
  library_.find(objective, "Clp_objectiveValue");
  library_.find(values, "Clp_primalColumnSolution");
  library_.find(duals, "Clp_dualRowSolution");
}

const Clp* Clp::get() {
  // There must be address space for OpenBLAS's threads, and for as many callers.
  static std::atomic<Index> bytes_to_load =
      2 * Index{std::thread::hardware_concurrency()} * BlasThreads::bytes_per_thread;
  const char* named = std::getenv("GPU_CLP");
  const std::string name = named != nullptr && *named != 0 ? named : "";
  if (name == "none" || (bytes_to_load > 0 && !can_map_host_memory(bytes_to_load))) return nullptr;
  // A ready-made package brings its own copy.
  static const Clp loaded(name.empty() ? std::vector<std::string>{beside_library("libgpu_Clp.so"), "libClp.so.1"}
                                       : std::vector{name});
  bytes_to_load = 0;
  return loaded.library_.problem().empty() ? &loaded : nullptr;
}

}  // namespace libgpu::optimize
