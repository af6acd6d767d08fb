// What the ising commands share.
#pragma once

#include "gpu/ising.hpp"
#include "options.g.hpp"
#include "session.hpp"

namespace gpucli {

/// The flags that name a problem's file and say how to read it.
struct ProblemFlags {
  std::string path;
  gpu::ising::ReadOptions reading;
  std::string header = "auto";
  bool minimize = false;
  bool maximize = false;

  std::vector<Option> options();
  gpu::ising::Problem read(Session& session);
};

/// Adds the problem's kind, sense and size to the report.
void describe(Session& session, const gpu::ising::Problem& problem);

}  // namespace gpucli
