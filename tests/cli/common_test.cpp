#include "tests/cli/process.hpp"

namespace {

using namespace testing;

TEST_F(Cli, InfoListsTheVersionAndTheCpu) {
  const auto info = json("gpucli info --device cpu");
  EXPECT_EQ(info["version"].get<std::string>() + "\n", shell("gpucli --version").out);
  EXPECT_EQ(info["devices"][0]["id"], "cpu");
  EXPECT_EQ(info["device"], "cpu");
}

TEST_F(Cli, TheDemoChecksItsAnswers) {
  const auto checks = json("gpucli demo --seed 7")["checks"];
  ASSERT_FALSE(checks.empty());
  for (const auto& check : checks) EXPECT_EQ(check["correct"], true) << check;
}

TEST_F(Cli, EveryCommandHasHelpWithAnExample) {
  for (const std::string command :
       {"info", "demo", "ising solve", "ising eval", "ising generate", "gemm multiply", "gemm bench"}) {
    const Outcome help = shell("gpucli " + command + " --help");
    EXPECT_EQ(help.status, 0);
    EXPECT_THAT(help.out, AllOf(HasSubstr("Example:\n  gpucli " + command), HasSubstr("--threads")));
  }
}

TEST_F(Cli, WrongUsageExitsWithTwo) {
  for (const std::string arguments :
       {"", "nonsense", "ising", "ising solve", "info --device tpu", "info --seed -1", "info --threads 1.5"}) {
    const Outcome outcome = shell("gpucli " + arguments);
    EXPECT_EQ(outcome.status, 2) << arguments;
    EXPECT_EQ(outcome.out, "") << arguments;
    EXPECT_NE(outcome.err, "") << arguments;
  }
}

TEST_F(Cli, AMissingCardIsAFailure) {
  const Outcome outcome = shell("gpucli demo --device cuda:99");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, ContainsRegex("cuda:99|no CUDA device"));
}

}  // namespace
