// gpucli-mpi as real processes.
#include <fmt/core.h>

#include <cmath>
#include <cstdlib>

#include "gpu/gpu.hpp"
#include "tests/capi/support.hpp"
#include "tests/support/process.hpp"

namespace {

using namespace testing;

constexpr const char* letter =
    "My dear sister, the harvest is in at last and the barns are fuller than they have been for many years. We hope "
    "that you will come down before the winter, while the roads are still dry and the evenings are long enough to "
    "talk.";

// NOLINTNEXTLINE(misc-multiple-inheritance): GoogleTest adds a parameter to a fixture in this way.
class Mpi : public Cli, public WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    if (GetParam() == "cuda" && gpu::devices().size() < 2) GTEST_SKIP() << "no CUDA GPU";
    if (shell("command -v gpucli-mpi && command -v mpirun").status != 0) {
      ASSERT_EQ(std::getenv("CI"), nullptr) << "CI must have MPI";
      GTEST_SKIP() << "there is no MPI";
    }
  }

  /// A job that hangs is ended.
  [[nodiscard]] std::string on(int ranks, const std::string& arguments) const {
    return fmt::format("{} timeout -k 5 120 mpirun --quiet --bind-to none -n {} gpucli-mpi {} --threads 1 --device {}",
                       OPEN_MPI_ENVIRONMENT, ranks, arguments, GetParam());
  }

  /// Runs the job until `file` exists, then kills a rank that is not the first. Returns the job's status.
  [[nodiscard]] int kill_a_rank(int ranks, const std::string& arguments, const std::string& file) const {
    return shell(fmt::format("{} & job=$!\n"
                             "for _ in $(seq 1200); do [ -s {} ] && break; sleep 0.05; done\n"
                             "for rank in $(grep -lsx gpucli-mpi /proc/[0-9]*/comm | cut -d/ -f3); do\n"
                             "  [ /proc/$rank/cwd -ef . ] && grep -qzx OMPI_COMM_WORLD_RANK=1 /proc/$rank/environ && "
                             "kill -9 $rank\n"
                             "done\n"
                             "wait $job",
                             on(ranks, arguments), file))
        .status;
  }

  void write_table() const {
    std::string table = "a,b,c,class\n";
    for (int row = 0; row < 250; ++row) {
      const double a = std::sin(row * row);
      const double b = std::cos(7 * row);
      table += fmt::format("{},{},{},{}\n", a, b, std::sin(row), a * b > 0 ? "same" : "other");
    }
    scratch_.write("table.csv", table);
  }

  void expect_same_weights(const std::string& one, const std::string& other) const {
    const auto first = gpu::mlp::Model::read(scratch_.path(one));
    const auto second = gpu::mlp::Model::read(scratch_.path(other));
    for (int layer = 0; layer < 2; ++layer) {
      EXPECT_THAT(second.layer(layer).weights, Pointwise(FloatNear(1e-4F), first.layer(layer).weights));
      EXPECT_THAT(second.layer(layer).bias, Pointwise(FloatNear(1e-4F), first.layer(layer).bias));
    }
  }
};
RUN_ON_BOTH(Mpi);

TEST_P(Mpi, OneTwoAndThreeRanksGiveOneIsingAnswer) {
  ASSERT_EQ(shell("gpucli ising generate maxcut --size 1500 --out graph").status, 0);
  // The whole default search, with its self-tuning; and one run whose best solutions lie on all ranks.
  for (const char* flags : {"--seed 4", "--algorithm heated --replicas 50 --steps 30 --top 40"}) {
    const auto alone = json(fmt::format("gpucli ising solve graph {} --device {}", flags, GetParam()));
    for (const int ranks : {1, 2, 3}) {
      const auto shared = json(on(ranks, fmt::format("ising solve graph {}", flags)));
      for (const char* key : {"objective", "solution", "solutions", "steps", "replicas"})
        EXPECT_TRUE(shared.value(key, nlohmann::json()) == alone.value(key, nlohmann::json()))
            << key << " on " << ranks;
    }
  }
}

TEST_P(Mpi, RanksSolveAModelFromItsFile) {
  ASSERT_EQ(shell("awk 'BEGIN { print 14; for (i = 0; i < 392; ++i) print i * i % 97 }' >q.dat").status, 0);
  const auto solved = json(on(2, "optimize solve q.dat --time-limit 0.2 --out q.sln"));
  EXPECT_EQ(json("gpucli optimize eval q.dat q.sln")["objective"], solved["objective"]);
}

TEST_P(Mpi, OneTwoAndThreeRanksGiveOneCipherAnswer) {
  scratch_.write("plain", letter);
  ASSERT_EQ(shell("tr a-zA-Z d-za-cD-ZA-C <plain >hidden").status, 0);
  for (const char* command :
       {"cipher solve hidden --rounds 2 --chains 10 --top 20 --kind homophonic",
        "cipher match hidden --lexicon plain --exact --rounds 2 --chains 70 --top 20 --controls 3"}) {
    const auto answer = [&](const std::string& line) {
      nlohmann::json object = json(line);
      for (const char* key : {"seconds", "memory", "keys_per_second", "device"}) object.erase(key);
      return object;
    };
    const auto alone = answer(fmt::format("gpucli {} --device {}", command, GetParam()));
    for (const int ranks : {1, 2, 3}) EXPECT_EQ(answer(on(ranks, command)), alone) << ranks;
  }
}

TEST_P(Mpi, OneTwoAndThreeRanksGiveTheSameWeightsToRounding) {
  write_table();
  const std::string train = "mlp train table.csv --hidden 24 --epochs 4 --optimizer adam";
  const auto alone = json(fmt::format("gpucli {} --out alone --device {}", train, GetParam()));
  for (const int ranks : {1, 2, 3}) {
    EXPECT_NEAR(json(on(ranks, train + " --out shared"))["losses"][3], alone["losses"][3], 1e-5);
    expect_same_weights("alone", "shared");
  }
}

TEST_P(Mpi, RanksDivideAnEnsembleWithoutChangingIt) {
  write_table();
  (void)json(fmt::format("gpucli mlp train table.csv --out alone --device {}", GetParam()));
  for (const int ranks : {2, 3}) {
    EXPECT_GT(json(on(ranks, "mlp train table.csv --out shared"))["members"], 1);
    EXPECT_TRUE(scratch_.read("shared") == scratch_.read("alone")) << ranks;
  }
}

TEST_P(Mpi, AnIsingSearchResumesOnOtherRanksAfterOneIsKilled) {
  ASSERT_EQ(shell("gpucli ising generate maxcut --size 3000 --out graph").status, 0);
  const int status = kill_a_rank(3, "ising solve graph --time-limit 100 --checkpoint state", "state");
  EXPECT_EQ(status, 128 + SIGKILL);
  const auto stored = nlohmann::json::parse(scratch_.read("state"))["solutions"][0]["objective"];
  // One step of its own would fall far short.
  const auto resumed = json(on(2, "ising solve graph --steps 1 --replicas 2 --checkpoint state"));
  EXPECT_GE(resumed["objective"], stored);
  EXPECT_EQ(resumed["method"], "the checkpoint");
}

TEST_P(Mpi, TrainingResumesOnOtherRanksAfterOneIsKilled) {
  write_table();
  const std::string train = "mlp train table.csv --hidden 24 --lr 0.001";
  EXPECT_EQ(kill_a_rank(2, train + " --epochs 1000000 --checkpoint state", "state"), 128 + SIGKILL);
  const std::string rest = fmt::format(" --epochs {}", gpu::mlp::Model::read(scratch_.path("state")).info().epochs + 2);
  EXPECT_LT(json(on(3, train + rest + " --checkpoint state"))["steps"], 15);
  (void)json(fmt::format("gpucli {}{} --out unbroken --device {}", train, rest, GetParam()));
  expect_same_weights("unbroken", "state");
}

TEST_P(Mpi, BadInputEndsTheJobWithOneMessageAndOnlyOneRankPrints) {
  scratch_.write("graph", "3 2\n1 2 1\n1 9 1\n");
  const auto is_one = [](const std::string& words) { return MatchesRegex("gpucli: [^\n]*" + words + "[^\n]*\n"); };
  EXPECT_THAT(shell(on(3, "ising solve graph")), FieldsAre(1, "", is_one("graph:3")));
  EXPECT_THAT(shell(on(3, "ising solve graph --bogus")), FieldsAre(2, "", is_one("--bogus[^\n]*\nRun")));
  scratch_.write("graph", "3 2\n1 2 1\n1 3 1\n");
  EXPECT_THAT(shell(on(3, "ising solve - --quiet <graph")),
              FieldsAre(0, MatchesRegex("problem[^\n]*\nobjective  2\n"), ""));
}

}  // namespace
