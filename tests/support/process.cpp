#include "tests/support/process.hpp"

#include <fmt/core.h>
#include <sys/wait.h>

#include <cstdlib>

namespace testing {

Outcome Cli::shell(const std::string& command) const {
  const std::string programs = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  const std::string line =
      fmt::format("cd '{}' && PATH='{}':$PATH && ( {}\n) </dev/null >.out 2>.err", scratch_.path(), programs, command);
  const int status = std::system(line.c_str());  // NOLINT(bugprone-command-processor)
  return {.status = WEXITSTATUS(status), .out = scratch_.read(".out"), .err = scratch_.read(".err")};
}

nlohmann::json Cli::json(const std::string& command) const {
  const Outcome outcome = shell(command + " --json");
  EXPECT_EQ(outcome.status, 0) << command << ": " << outcome.err;
  nlohmann::json object = nlohmann::json::parse(outcome.out);
  EXPECT_TRUE(object.contains("device") && object.contains("seconds")) << outcome.out;
  return object;
}

}  // namespace testing
