// Runs gpucli as a user would.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <nlohmann/json.hpp>
#include <ostream>
#include <string>

#include "tests/support/files.hpp"

namespace testing {

struct Outcome {
  int status = 0;
  std::string out;
  std::string err;

  friend std::ostream& operator<<(std::ostream& stream, const Outcome& outcome) {
    return stream << "status " << outcome.status << ", output " << PrintToString(outcome.out) << ", errors "
                  << PrintToString(outcome.err);
  }
};

class Cli : public Test {
 protected:
  /// Runs a shell command in the scratch folder, with the gpucli beside this program on the path.
  [[nodiscard]] Outcome shell(const std::string& command) const;
  /// The object that a successful `command --json` prints.
  [[nodiscard]] nlohmann::json json(const std::string& command) const;

  Scratch scratch_;
};

}  // namespace testing
