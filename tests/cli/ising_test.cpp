#include "tests/support/process.hpp"

namespace {

using namespace testing;

TEST_F(Cli, IsingGenerateSolveAndEvalAgree) {
  EXPECT_EQ(json("gpucli ising generate qubo --size 60 --out p.qubo")["variables"], 60);
  const auto solved = json("gpucli ising solve p.qubo --steps 100 --top 3 --out s.txt --plot p.svg");
  EXPECT_EQ(solved["problem"], "qubo");
  EXPECT_EQ(solved["solution"].size(), 60);
  EXPECT_THAT(solved["solution"].get<std::vector<int>>(), Each(AnyOf(0, 1)));
  ASSERT_EQ(solved["solutions"].size(), 3);
  EXPECT_EQ(solved["solutions"][0]["objective"], solved["objective"]);
  EXPECT_EQ(json("gpucli ising eval p.qubo s.txt")["objective"], solved["objective"]);
  EXPECT_EQ(json("gzip <p.qubo | gpucli ising solve - --start s.txt --steps 1 --replicas 1")["objective"],
            solved["objective"]);
  EXPECT_THAT(scratch_.read("p.svg"), AllOf(StartsWith("<svg"), HasSubstr("<circle")));
}

TEST_F(Cli, IsingStatesTheKindAndSenseAndNamesTheVertices) {
  scratch_.write("roads.csv", "from,to,weight\nOslo,Bergen,2\nBergen,Troms\xf8,3\n");
  const Outcome outcome = shell("gpucli ising solve roads.csv");
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("maxcut: maximize"), HasSubstr("objective  5\n"),
                                 HasSubstr("Bergen=1 Oslo=-1 Troms\u00f8=-1")));
  EXPECT_EQ(outcome.err, "");
  EXPECT_EQ(json("gpucli ising solve roads.csv --minimize")["objective"], 0);
}

TEST_F(Cli, IsingBadInputFailsWithItsLineAndOverwritesNothing) {
  scratch_.write("bad.txt", "3 2\n1 2 1\n2 7 1\n");
  scratch_.write("kept.txt", "precious");
  const Outcome outcome = shell("gpucli ising solve bad.txt --out kept.txt --json");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, StartsWith("gpucli: bad.txt:3: vertex 7 is out of range"));
  EXPECT_EQ(outcome.out, "");
  EXPECT_EQ(scratch_.read("kept.txt"), "precious");
}

TEST_F(Cli, IsingRefusesBadOutputsAndFlagsBeforeTheWork) {
  const std::string solve = "gpucli ising generate maxcut >g.txt && gpucli ising solve g.txt --time-limit 500 ";
  EXPECT_THAT(shell(solve + "--out no/such.txt"), FieldsAre(1, "", HasSubstr("no/such.txt: cannot write")));
  for (const char* flags : {"--out g.txt", "--replicas 0", "--dt nan", "--minimize --maximize", "--format xml",
                            "--algorithm magic", "--start first --plot first", "--exact-up-to 99"}) {
    EXPECT_EQ(shell(solve + flags).status, 2) << flags;
  }
}

TEST_F(Cli, IsingInterruptReportsAndSavesTheBestSoFar) {
  // The signal is sent once the solver is seen to catch it.
  const Outcome outcome = shell(R"(gpucli ising generate maxcut --size 500 --out g.txt --quiet >/dev/null
    gpucli ising solve g.txt --time-limit 300 --out s.txt --json & solver=$!
    for _ in $(seq 3000); do grep -q '^SigCgt:.*4..[2367abef]$' /proc/$solver/status && break; sleep 0.01; done
    kill -INT $solver; wait $solver)");
  EXPECT_EQ(outcome.status, 130);
  const auto report = nlohmann::json::parse(outcome.out);
  EXPECT_EQ(report["ending"], "interrupted");
  EXPECT_EQ(json("gpucli ising eval g.txt s.txt")["objective"], report["objective"]);
}

}  // namespace
