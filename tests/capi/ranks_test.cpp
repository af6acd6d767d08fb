// Ranks as threads, whose table can be made to fail. tests/mpi has real processes.
#include <atomic>
#include <barrier>
#include <cmath>
#include <cstring>
#include <thread>

#include "tests/bindings/cpp/support.hpp"

namespace {

using namespace testing;
using gpu::Index;

class Job {
 public:
  explicit Job(std::vector<gpu::ContextOptions> ranks) : options_(std::move(ranks)) {}
  Job(int ranks, const std::string& device)
      : Job(std::vector<gpu::ContextOptions>(ranks, {.device = device, .threads = 1})) {}

  /// Returns each rank's error, or an empty one.
  std::vector<std::string> run(const std::function<void(const gpu::Context&)>& work) {
    std::vector<std::string> errors(ranks());
    std::vector<std::jthread> threads;
    threads.reserve(ranks());
    for (int rank = 0; rank < ranks(); ++rank) {
      threads.emplace_back([&, rank] {
        Member self{this, rank};
        try {
          gpu::run_on_ranks({sizeof(gpu_collectives), rank, ranks(), broadcast, all_gather, all_reduce, &self},
                            options_[rank], work);
        } catch (const gpu::Error& error) {
          errors[rank] = error.what();
        }
      });
    }
    threads.clear();
    return errors;
  }

  /// Every rank's call of this number fails, and those after it.
  Index failing_call = INT64_MAX;

 private:
  struct Member {
    Job* job;
    int rank;
    Index calls = 0;
  };

  [[nodiscard]] int ranks() const { return static_cast<int>(options_.size()); }

  /// Calls read(rank, bytes) with what each rank has brought.
  template <class Read>
  static int exchange(void* member, const void* own, Index bytes, const Read& read) {
    auto& [job, rank, calls] = *static_cast<Member*>(member);
    if (++calls >= job->failing_call) return 7;
    job->slots_[rank].assign(static_cast<const char*>(own), bytes);
    job->meeting_.arrive_and_wait();
    for (int each = 0; each < job->ranks(); ++each) {
      EXPECT_EQ(std::ssize(job->slots_[each]), bytes);
      read(each, job->slots_[each].data());
    }
    job->meeting_.arrive_and_wait();
    return 0;
  }
  static int broadcast(void* data, Index bytes, int root, void* member) {
    return exchange(member, data, bytes, [&](int rank, const char* from) {
      if (rank == root) std::memcpy(data, from, bytes);
    });
  }
  static int all_gather(const void* own, void* all, Index bytes, void* member) {
    return exchange(member, own, bytes, [&](int rank, const char* from) {
      std::memcpy(static_cast<char*>(all) + (rank * bytes), from, bytes);
    });
  }
  static int all_reduce(float* values, Index count, void* member) {
    return exchange(member, values, 4 * count, [&](int rank, const char* from) {
      for (Index i = 0; i < count; ++i)
        values[i] = (rank == 0 ? 0 : values[i]) + reinterpret_cast<const float*>(from)[i];
    });
  }

  std::vector<gpu::ContextOptions> options_;
  std::vector<std::string> slots_{options_.size()};
  std::barrier<> meeting_{std::ssize(options_)};
};

using Ranks = Wrapped;
RUN_ON_BOTH(Ranks);

TEST_P(Ranks, EveryIsingMethodGivesTheSolutionsOfOneRank) {
  using gpu::ising::Algorithm;
  for (const char* family : {"maxcut", "qubo", "complete", "gaussian"}) {
    const auto problem = gpu::ising::Problem::generate(family, 300);
    const auto solutions = [&](const gpu::Context& context) {
      std::vector<gpu::ising::Values> found;
      // Two replicas leave a rank without any.
      for (const auto& [algorithm, replicas] : {std::pair{Algorithm::annealing, 100},
                                                {Algorithm::annealing, 2},
                                                {Algorithm::generalized, 100},
                                                {Algorithm::ballistic, 2}}) {
        const auto result =
            solve(context, problem, {.algorithm = algorithm, .replicas = replicas, .steps = 8, .seed = 5, .top = 60});
        for (Index rank = 0; rank < result.info().solutions; ++rank) found.push_back(result.solution(rank).values);
      }
      return found;
    };
    const auto alone = solutions(context_);
    EXPECT_THAT(
        Job(3, GetParam()).run([&](const auto& context) { EXPECT_TRUE(solutions(context) == alone) << family; }),
        Each(""));
  }
}

TEST_P(Ranks, ATargetALimitOrACancelStopsAllAndTheyGoOnAfterIt) {
  const auto problem = gpu::ising::Problem::generate("maxcut", 500);
  const auto work = [&](const gpu::Context& context) {
    const auto timed = solve(context, problem, {.time_limit = 0.1});
    EXPECT_EQ(timed.ending(), gpu::ising::Ending::time_limit);
    EXPECT_EQ(solve(context, problem, {.time_limit = 600, .target = timed.info().objective - 20}).ending(),
              gpu::ising::Ending::target);
    const std::stop_source stopper;
    const auto stop = [&](const gpu::Progress&) {
      EXPECT_THAT([&] { (void)solve(context, problem); }, Refuses("at work on another call"));
      stopper.request_stop();
    };
    EXPECT_EQ(solve(context, problem, {.time_limit = 600, .monitor = {stop, stopper.get_token()}}).ending(),
              gpu::ising::Ending::cancelled);
  };
  EXPECT_THAT(Job(2, GetParam()).run(work), Each(""));
}

TEST_P(Ranks, TrainingGivesTheWeightsOfOneRankToRounding) {
  std::vector<float> values(Index{101} * 5);
  std::vector<Index> labels(101);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = std::sin(static_cast<float>(i * i));
  for (std::size_t i = 0; i < labels.size(); ++i) labels[i] = static_cast<Index>(i % 3);
  const gpu::mlp::Data data(101, 5, values, labels);
  for (const auto optimizer : {gpu::mlp::Optimizer::sgd, gpu::mlp::Optimizer::momentum, gpu::mlp::Optimizer::adam}) {
    // The last batch has one sample, so two ranks have none.
    const gpu::mlp::Options options{
        .hidden = {{40, 9}}, .epochs = 3, .batch = 20, .optimizer = optimizer, .holdout = 0};
    const auto alone = train(context_, data, options);
    const auto work = [&](const gpu::Context& context) {
      const auto shared = train(context, data, options);
      EXPECT_NEAR(shared.epoch(2).loss, alone.epoch(2).loss, 1e-5);
      for (Index layer = 0; layer < 3; ++layer)
        EXPECT_THAT(shared.layer(layer).weights, Pointwise(FloatNear(1e-5F), alone.layer(layer).weights));
    };
    EXPECT_THAT(Job(3, GetParam()).run(work), Each(""));
  }
}

TEST_P(Ranks, AFailureOnOneRankIsRankZerosErrorAndSpoilsNothing) {
  const auto problem = gpu::ising::Problem::generate("maxcut", 2000);
  const gpu::ising::Options small{.algorithm = gpu::ising::Algorithm::discrete, .replicas = 4, .steps = 9};
  const auto work = [&](const gpu::Context& context) {
    EXPECT_THAT([&] { (void)solve(context, problem, {.algorithm = small.algorithm, .replicas = 9000}); },
                Refuses("rank 2: not enough memory"));
    EXPECT_THAT([&] { (void)solve(context, problem, {.top = 0}); }, Refuses("top is 0"));
    EXPECT_EQ(solve(context, problem, small).solution().values, solve(context_, problem, small).solution().values);
  };
  const gpu::ContextOptions usual{.device = GetParam(), .threads = 1};
  EXPECT_THAT(Job({usual, usual, {.device = GetParam(), .memory_limit = 1 << 24}}).run(work), Each(""));
}

TEST(RanksJoining, FailsOnAllIfOneHasNoDevice) {
  EXPECT_THAT(Job({{.device = "cpu"}, {.device = "cuda:99"}}).run([](const auto&) { ADD_FAILURE(); }),
              Each(ContainsRegex("^rank 1: .*(cuda|CUDA)")));
}

TEST(RanksJoining, NeedsASoundTable) {
  const gpu::Context context({.device = "cpu"});
  gpu_collectives table = gpu::empty_collectives();
  ASSERT_OK(gpu_context_join_ranks(context.get(), &table));
  ASSERT_OK(gpu_context_release_ranks(context.get()));
  table.rank = 1;
  EXPECT_THAT(message_of(gpu_context_join_ranks(context.get(), &table)), HasSubstr("rank is 1 of 1"));
  table.ranks = 2;
  EXPECT_THAT(message_of(gpu_context_join_ranks(context.get(), &table)), HasSubstr("needs all of"));
}

TEST(RanksJoining, ACollectiveCallMayFailAtAnyPoint) {
  const auto problem = gpu::ising::Problem::generate("maxcut", 50);
  Index call = 1;
  for (;; ++call) {
    Job job(2, "cpu");
    job.failing_call = call;
    const auto errors =
        job.run([&](const auto& context) { (void)solve(context, problem, {.replicas = 2, .steps = 1}); });
    if (errors[0].empty()) break;
    ASSERT_THAT(errors, Each(AnyOf(HasSubstr("with code 7"), HasSubstr("lost touch")))) << call;
  }
  EXPECT_GT(call, 50);
}

}  // namespace
