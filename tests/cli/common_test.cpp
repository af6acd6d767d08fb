#include "tests/support/process.hpp"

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

TEST_F(Cli, UnknownArgumentsAreListedInTheirOrder) {
  EXPECT_THAT(shell("gpucli ising solve g.txt --timelimit 5").err, HasSubstr("not expected: --timelimit 5\n"));
  EXPECT_THAT(shell("gpucli ising slove g.txt").err, HasSubstr("not expected: slove g.txt\n"));
}

TEST_F(Cli, AnOutputNamedAsAnotherFormatIsRefusedBeforeAnyInputIsRead) {
  for (const std::string arguments :
       {"ising solve absent --plot a.csv", "ising solve absent --out a.safetensors",
        "ising generate maxcut --out a.json", "gemm multiply absent absent --out a.JSON",
        "tensor apply relu absent --out a.svg", "mlp train absent --out a.npy", "mlp train absent --plot a.tsv",
        "mlp predict absent absent --out a.json", "cipher solve absent --key-out a.csv",
        "cipher model absent --out a.json", "cipher match absent --lexicon absent --key-out a.npy"}) {
    EXPECT_THAT(shell("gpucli " + arguments), FieldsAre(2, "", HasSubstr("this output cannot be ."))) << arguments;
  }
}

TEST_F(Cli, AFlagSettlesAHeaderOfNumbers) {
  scratch_.write("a.csv", "0,1\n2,3\n4,5\n");
  for (const std::string command :
       {"tensor show a.csv", "tensor apply relu a.csv", "gemm multiply a.csv a.csv --transpose-b"}) {
    EXPECT_THAT(shell("gpucli " + command), FieldsAre(1, "", HasSubstr("--header yes or no")));
    EXPECT_EQ(json("gpucli " + command + " --header yes")["shape"][0], 2);
    EXPECT_EQ(json("gpucli " + command + " --header no")["shape"][0], 3);
  }
}

TEST_F(Cli, AMissingGpuIsAFailure) {
  const Outcome outcome = shell("gpucli demo --device cuda:99");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, ContainsRegex("cuda:99|no CUDA device"));
}

}  // namespace
