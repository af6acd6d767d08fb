#include "libgpu/ranks/ranks.hpp"

#include "libgpu/cipher/match/word_search.hpp"
#include "libgpu/cipher/solve/stages.hpp"
#include "libgpu/core/divided.hpp"
#include "libgpu/ising/search/methods.hpp"
#include "libgpu/mlp/shared_learner.hpp"

namespace libgpu::ranks {
namespace {

void serve(Context& context) {
  for (;;) {
    switch (static_cast<Task>(context.team().announce(0))) {
      case Task::release: return;
      case Task::ising_search: Divided<ising::Methods>::serve(context); break;
      case Task::cipher_solve: Divided<cipher::Stages>::serve(context); break;
      case Task::cipher_match: Divided<cipher::WordSearch>::serve(context); break;
      case Task::mlp_training: Divided<mlp::SharedLearner>::serve(context); break;
    }
  }
}

/// Detaches the context from the other ranks afterwards, however `body` ends.
template <class Body>
void before_leaving(Context& context, const Body& body) {
  try {
    body();
  } catch (...) {
    context.team() = Team();
    throw;
  }
  context.team() = Team();
}

}  // namespace

void join(Context* context, Collectives collectives, const std::string& excuse) {
  Team team(std::move(collectives));
  team.together([&] {
    if (context == nullptr) fail(Status::no_device, "{}", excuse.empty() ? "context is NULL" : excuse);
    require(context->team().ranks() == 1, "the context has already joined ranks");
    // Structs travel as they are, and replicas are grouped by the kind of device.
    const std::string own =
        fmt::format("libgpu " GPU_VERSION " on {}", context->backend() == Backend::cpu ? "a CPU" : "a card");
    std::string first = own;
    spread(team, first);
    require(own == first, "it runs {}, but rank 0 runs {}; all must be alike", own, first);
  });
  context->team() = std::move(team);
  if (context->team().rank() > 0) before_leaving(*context, [&] { serve(*context); });
}

void release(Context& context) {
  if (context.team().ranks() == 1) return;
  require(context.team().rank() == 0 && !context.team().busy, "only rank 0 releases the ranks, and between its calls");
  before_leaving(context, [&] { context.team().announce(static_cast<int>(Task::release)); });
}

}  // namespace libgpu::ranks
