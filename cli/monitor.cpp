#include "monitor.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <atomic>
#include <cmath>
#include <csignal>
#include <cstdio>
#include <ctime>
#include <utility>

namespace gpucli {
namespace {

std::atomic<int> received{0};
std::atomic<std::time_t> first_received_at{0};

/// A second signal ends the process, unless it comes with the first: `timeout` signals both the child and its group.
void on_signal(int number) {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  if (received.exchange(number) == 0) {
    first_received_at = now.tv_sec;
  } else if (now.tv_sec > first_received_at + 1) {
    _exit(128 + number);
  }
}

}  // namespace

Monitor::Monitor(Session& session, std::string label)
    : session_(session), label_(std::move(label)), visible_(!session.flags().quiet && isatty(STDERR_FILENO) != 0) {
  struct sigaction action{};
  action.sa_handler = on_signal;
  action.sa_flags = SA_RESTART;
  for (const int number : {SIGINT, SIGTERM}) sigaction(number, &action, nullptr);
  // A closed terminal cancels too, unless nohup has asked for the run to go on.
  struct sigaction hangup{};
  sigaction(SIGHUP, nullptr, &hangup);
  if (hangup.sa_handler != SIG_IGN) sigaction(SIGHUP, &action, nullptr);
}

Monitor::~Monitor() { erase(); }

void Monitor::erase() {
  if (std::exchange(drawn_, false)) std::fputs("\r\033[K", stderr);
}

gpu::Monitor Monitor::hooks() {
  const auto on_progress = [this](const gpu::Progress& progress) {
    session_.warn_of_device();
    draw(progress);
    if (received != 0) stop_.request_stop();
  };
  return {.progress = on_progress, .stop = stop_.get_token()};
}

int Monitor::signal_received() { return received; }

void Monitor::draw(const gpu::Progress& progress) {
  if (!visible_ || progress.seconds < next_draw_) return;
  next_draw_ = progress.seconds + 0.1;
  drawn_ = true;
  constexpr int width = 30;
  const std::string bar(static_cast<std::size_t>(progress.fraction * width), '#');
  const std::string value = std::isnan(progress.value) ? ""
                                                       : fmt::format("  {} {:.{}g}", label_, progress.value,
                                                                     std::abs(progress.value) < 100 ? 5 : 12);
  const std::string line = fmt::format("\r[{:<{}}] {:3.0f}%  {:.1f} s{}\033[K", bar, width, 100 * progress.fraction,
                                       progress.seconds, value);
  std::fputs(line.c_str(), stderr);
}

}  // namespace gpucli
