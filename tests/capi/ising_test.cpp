#include <algorithm>
#include <cmath>
#include <thread>
#include <vector>

#include "tests/capi/support.hpp"

namespace {

using namespace testing;

using IsingApi = WithContext;
RUN_ON_BOTH(IsingApi);

gpu_ising_options brief_options() {
  gpu_ising_options options;
  gpu_ising_options_init(&options, sizeof options);
  options.replicas = 8;
  options.steps = 50;
  return options;
}

TEST_P(IsingApi, ReplicasTakeTheDocumentedStepAndOutliveTheirParents) {
  const std::vector<double> couplings{0, 6, -2, 6, 0, 4, -2, 4, 0};
  const std::vector<double> fields{1, 0, -3};
  gpu_ising_problem* problem = nullptr;
  ASSERT_OK(gpu_ising_problem_create_dense(GPU_ISING_KIND_ISING, GPU_ISING_SENSE_AUTO, 3, couplings.data(),
                                           fields.data(), 0, &problem));
  gpu_ising_options options = brief_options();
  options.algorithm = GPU_ISING_ALGORITHM_DISCRETE;
  options.replicas = 1;
  options.steps = 3;
  options.dt = 0.25;
  options.xi = 0.05;
  options.delta = 1.5;
  gpu_ising_replicas* replicas = nullptr;
  ASSERT_OK(gpu_ising_replicas_create(context_, problem, &options, &replicas));
  gpu_ising_problem_destroy(problem);
  gpu_context_destroy(std::exchange(context_, nullptr));

  std::vector<float> positions{0.9F, -0.0F, -0.3F};
  const std::vector<float> momenta{0.5F, 0, 0};
  ASSERT_OK(gpu_ising_replicas_set_positions(replicas, positions.data(), 3));
  ASSERT_OK(gpu_ising_replicas_set_momenta(replicas, momenta.data(), 3));
  std::vector<double> x(positions.begin(), positions.end());
  std::vector<double> y(momenta.begin(), momenta.end());
  std::vector<double> spins(3);
  const auto take_spins = [&] { std::ranges::transform(x, spins.begin(), [](double v) { return v < 0 ? -1 : 1; }); };
  const auto coupled = [&](std::size_t i) {
    return (couplings[3 * i] * spins[0]) + (couplings[(3 * i) + 1] * spins[1]) + (couplings[(3 * i) + 2] * spins[2]);
  };
  // A second run carries on from the state of the first.
  for (int run = 0; run < 2; ++run) {
    ASSERT_OK(gpu_ising_replicas_run(replicas, nullptr, nullptr));
    for (const double pump : {0.0, 0.5, 1.0}) {
      take_spins();
      for (int i = 0; i < 3; ++i) {
        y[i] += options.dt * ((-(options.delta - pump) * x[i]) + (options.xi * (coupled(i) + fields[i])));
        x[i] += options.dt * options.delta * y[i];
        if (std::abs(x[i]) > 1) y[i] = 0;
        x[i] = std::clamp(x[i], -1.0, 1.0);
      }
    }
    ASSERT_OK(gpu_ising_replicas_get_positions(replicas, positions.data(), 3));
    for (int i = 0; i < 3; ++i) EXPECT_NEAR(positions[i], x[i], 1e-5);
  }

  take_spins();
  double expected = 0;
  for (int i = 0; i < 3; ++i) expected -= spins[i] * ((coupled(i) / 2) + fields[i]);
  double energy = 0;
  ASSERT_OK(gpu_ising_replicas_get_objectives(replicas, &energy, 1));
  EXPECT_EQ(energy, expected);

  positions[2] = 10;
  EXPECT_THAT(message_of(gpu_ising_replicas_set_positions(replicas, positions.data(), 3)),
              HasSubstr("variable 2 in replica 0 is 10"));
  EXPECT_THAT(message_of(gpu_ising_replicas_get_momenta(replicas, positions.data(), 2)), HasSubstr("2 values"));
  gpu_ising_replicas_destroy(replicas);
}

TEST_P(IsingApi, ACancelledSolveStillGivesItsBest) {
  gpu_ising_problem* problem = nullptr;
  ASSERT_OK(gpu_ising_problem_generate("maxcut", 200, 0, 1, &problem));
  gpu_ising_options options = brief_options();
  options.progress = [](const gpu_progress*, void*) -> int32_t { return 1; };
  gpu_ising_result* result = nullptr;
  EXPECT_EQ(gpu_ising_solve(context_, problem, &options, &result), GPU_ERROR_CANCELLED);
  std::vector<int8_t> values(200);
  double reported = 0;
  double evaluated = 0;
  ASSERT_OK(gpu_ising_result_get_solution(result, 0, values.data(), 200, &reported));
  ASSERT_OK(gpu_ising_solution_evaluate(problem, values.data(), 200, &evaluated));
  EXPECT_EQ(reported, evaluated);
  EXPECT_THAT(message_of(gpu_ising_result_get_solution(result, 1, values.data(), 200, nullptr)),
              HasSubstr("index is 1"));
  gpu_ising_result_destroy(result);
  gpu_ising_problem_destroy(problem);
}

TEST_P(IsingApi, ThreadsWithAContextEachShareOneProblem) {
  gpu_ising_problem* problem = nullptr;
  ASSERT_OK(gpu_ising_problem_generate("complete", 600, 0, 1, &problem));
  std::vector<std::vector<int8_t>> answers(4, std::vector<int8_t>(600));
  const auto work = [&](std::vector<int8_t>* answer) {
    gpu_context_options where;
    gpu_context_options_init(&where, sizeof where);
    where.device = GetParam().c_str();
    gpu_context* context = nullptr;
    gpu_ising_result* result = nullptr;
    const gpu_ising_options options = brief_options();
    ASSERT_OK(gpu_context_create(&where, &context));
    ASSERT_OK(gpu_ising_solve(context, problem, &options, &result));
    ASSERT_OK(gpu_ising_result_get_solution(result, 0, answer->data(), 600, nullptr));
    gpu_context_destroy(context);
    gpu_ising_result_destroy(result);
  };
  {
    std::vector<std::jthread> threads;
    threads.reserve(answers.size());
    for (auto& answer : answers) threads.emplace_back(work, &answer);
  }
  EXPECT_THAT(answers, Each(answers[0]));
  gpu_ising_problem_destroy(problem);
}

TEST(IsingApiArguments, AreCheckedAndNamed) {
  const auto sparse = [](int64_t variables, int64_t column, double weight) {
    const int64_t row = 0;
    gpu_ising_problem* problem = nullptr;
    return message_of(gpu_ising_problem_create_sparse(GPU_ISING_KIND_QUBO, GPU_ISING_SENSE_AUTO, variables, 1, &row,
                                                      &column, &weight, nullptr, 0, &problem));
  };
  EXPECT_THAT(sparse(-1, 0, 1), HasSubstr("variables is -1"));
  EXPECT_THAT(sparse(2, int64_t{1} << 32, 1), HasSubstr("term 0 joins variables 0 and 4294967296"));
  EXPECT_THAT(sparse(2, 1, NAN), HasSubstr("weight of term 0"));

  gpu_ising_problem* problem = nullptr;
  EXPECT_EQ(message_of(gpu_ising_problem_create_dense(GPU_ISING_KIND_QUBO, 0, 2, nullptr, nullptr, 0, &problem)),
            "matrix is NULL");
  EXPECT_THAT(message_of(gpu_ising_problem_create_dense(GPU_ISING_KIND_AUTO, 0, 0, nullptr, nullptr, 0, &problem)),
              HasSubstr("kind"));
  EXPECT_THAT(message_of(gpu_ising_problem_read("/no/such/file", nullptr, &problem), GPU_ERROR_IO),
              HasSubstr("/no/such/file"));
  gpu_ising_result* result = nullptr;
  EXPECT_THAT(message_of(gpu_ising_solve(nullptr, nullptr, nullptr, &result)), HasSubstr("is NULL"));
}

}  // namespace
