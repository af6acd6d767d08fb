#include "libgpu/ranks/ranks.hpp"

#include "libgpu/cipher/match/word_search.hpp"
#include "libgpu/cipher/solve/stages.hpp"
#include "libgpu/core/distributed.hpp"
#include "libgpu/ising/search/methods.hpp"
#include "libgpu/mlp/ensemble/team.hpp"
#include "libgpu/mlp/shared_learner.hpp"
#include "libgpu/optimize/portfolio/methods.hpp"

namespace libgpu::ranks {
namespace {

void serve(Context& context) {
  for (;;) {
    switch (static_cast<Task>(context.communicator().announce(0))) {
      case Task::release: return;
      case Task::ising_search: Distributed<ising::Methods>::serve(context); break;
      case Task::cipher_solve: Distributed<cipher::Stages>::serve(context); break;
      case Task::cipher_match: Distributed<cipher::WordSearch>::serve(context); break;
      case Task::mlp_training: Distributed<mlp::SharedLearner>::serve(context); break;
      case Task::mlp_ensemble: Distributed<mlp::Team>::serve(context); break;
      case Task::model_search: Distributed<optimize::Methods>::serve(context); break;
    }
  }
}

/// Detaches the context from the other ranks afterwards, however `body` ends.
template <class Body>
void before_leaving(Context& context, const Body& body) {
  try {
    body();
  } catch (...) {
    context.communicator() = Communicator();
    throw;
  }
  context.communicator() = Communicator();
}

}  // namespace

void join(Context* context, Collectives collectives, const std::string& excuse) {
  Communicator communicator(std::move(collectives));
  communicator.together([&] {
    if (context == nullptr) fail(Status::no_device, "{}", excuse.empty() ? "context is NULL" : excuse);
    require(context->communicator().ranks() == 1, "the context has already joined ranks");
    // Structs travel as they are, and replicas are grouped by the kind of device.
    const std::string own =
        fmt::format("libgpu " GPU_VERSION " on {}", context->backend() == Backend::cpu ? "a CPU" : "a GPU");
    std::string first = own;
    broadcast(communicator, first);
    require(own == first, "it runs {}, but rank 0 runs {}; all must be alike", own, first);
  });
  context->communicator() = std::move(communicator);
  if (context->communicator().rank() > 0) before_leaving(*context, [&] { serve(*context); });
}

void release(Context& context) {
  if (context.communicator().ranks() == 1) return;
  require(context.communicator().rank() == 0 && !context.communicator().busy,
          "only rank 0 releases the ranks, and between its calls");
  before_leaving(context, [&] { context.communicator().announce(static_cast<int>(Task::release)); });
}

}  // namespace libgpu::ranks
