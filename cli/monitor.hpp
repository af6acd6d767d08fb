// Watches a long call: draws its progress bar, and cancels it on Ctrl-C.
#pragma once

#include <stop_token>
#include <string>

#include "session.hpp"

namespace gpucli {

class Monitor {
 public:
  /// From here on a first SIGINT, SIGTERM or SIGHUP only cancels. `label` names the call's running value.
  Monitor(Session& session, std::string label);
  Monitor(const Monitor&) = delete;
  Monitor& operator=(const Monitor&) = delete;
  ~Monitor();

  /// The `monitor` for the call's options. It must not outlive this object.
  gpu::Monitor hooks();

  /// Clears the bar, for a line to be printed in its place.
  void erase();
  /// The signal that arrived, or 0.
  static int signal_received();

 private:
  void draw(const gpu::Progress& progress);

  Session& session_;
  std::string label_;
  std::stop_source stop_;
  bool visible_;
  bool drawn_ = false;
  double next_draw_ = 0.1;
};

}  // namespace gpucli
