// gpucli-mpi: rank 0 is gpucli, and the other ranks join its context when it opens one.
#include <sched.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "gpu/mpi.h"
#include "gpu/ranks.hpp"
#include "program.hpp"

namespace gpucli {
namespace {

/// What rank 0 broadcasts when it opens its context. An empty device means that it has ended without opening one.
struct ContextRequest {
  std::array<char, 32> device{};
  int threads = 0;
};

/// Rank 0 broadcasts exactly once: when it opens its context, or else when it ends.
bool was_broadcast = false;

ContextRequest broadcast(ContextRequest request) {
  was_broadcast = true;
  MPI_Bcast(&request, sizeof request, MPI_BYTE, 0, MPI_COMM_WORLD);
  return request;
}

/// This rank's number of threads. Each core is divided equally among the ranks whose affinity masks include it.
int share_of_cores(MPI_Comm machine) {
  int ranks = 1;
  MPI_Comm_size(machine, &ranks);
  cpu_set_t own{};
  sched_getaffinity(0, sizeof own, &own);
  std::vector<cpu_set_t> all(ranks);
  MPI_Allgather(&own, sizeof own, MPI_BYTE, all.data(), sizeof own, MPI_BYTE, machine);
  double share = 1e-6;
  for (int core = 0; core < CPU_SETSIZE; ++core) {
    const auto users = std::ranges::count_if(all, [&](const cpu_set_t& each) { return CPU_ISSET(core, &each); });
    if (CPU_ISSET(core, &own)) share += 1 / static_cast<double>(users);
  }
  // Fewer threads than cores mean that a container's quota is the limit, and the ranks share that too.
  const int allowed = gpu::Context({.device = "cpu"}).info().threads;
  return std::max(1, std::min(static_cast<int>(share), allowed < CPU_COUNT(&own) ? allowed / ranks : allowed));
}

/// Assigns the GPUs of a machine to its ranks in round-robin order.
std::string device_for(const std::string& asked, int local_rank) {
  if (asked != "auto" && asked != "cuda") return asked;
  try {
    const std::vector<gpu_device_info> devices = gpu::devices();
    return devices.size() < 2 ? asked : devices[1 + (local_rank % (devices.size() - 1))].id;
  } catch (const gpu::Error&) {
    return "cuda";  // Opening it fails too, and then every rank learns of the error.
  }
}

/// Opens this rank's context. On ranks other than 0, it returns only when rank 0 has ended.
gpu::Context join(const ContextRequest& request) {
  MPI_Comm machine = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
  int local_rank = 0;
  MPI_Comm_rank(machine, &local_rank);
  const int cores = share_of_cores(machine);
  MPI_Comm_free(&machine);

  const bool chosen = request.threads > 0 || std::getenv("OMP_NUM_THREADS") != nullptr;
  static MPI_Comm world = MPI_COMM_WORLD;
  return gpu::join_ranks(gpu_mpi_collectives(&world), {.device = device_for(request.device.data(), local_rank),
                                                       .threads = chosen ? request.threads : cores});
}

/// The work of every rank but rank 0.
void serve() {
  // A launcher signals every rank, and rank 0 needs the others to collect the best so far.
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) std::signal(number, SIG_IGN);
  try {
    if (const ContextRequest request = broadcast({}); request.device[0] != '\0') join(request);
  } catch (const gpu::Error&) {
    return;  // Rank 0 has the same error, and reports it.
  }
}

}  // namespace

gpu::Context open_context(const gpu::ContextOptions& options) {
  ContextRequest request{.threads = options.threads};
  options.device.copy(request.device.data(), request.device.size() - 1);
  return join(broadcast(request));
}

}  // namespace gpucli

int main(int argc, char** argv) try {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  int status = 0;
  if (rank == 0) {
    status = gpucli::run_program("gpucli-mpi", argc, argv);
    if (!gpucli::was_broadcast) gpucli::broadcast({});
  } else {
    gpucli::serve();
  }
  MPI_Finalize();
  return status;
} catch (const std::exception& error) {
  std::fprintf(stderr, "gpucli: %s\n", error.what());
  MPI_Abort(MPI_COMM_WORLD, 1);
}
