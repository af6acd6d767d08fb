// A small problem leaves most of a GPU idle, so a second method runs beside the first, on its own thread and stream.
#pragma once

#include <atomic>
#include <future>
#include <mutex>
#include <optional>
#include <string>

#include "libgpu/ising/search/costs.hpp"

namespace libgpu::ising {

/// Borrows its context, which nothing else may use meanwhile, and its problem. It works until it is destroyed.
class SideSearch {
 public:
  struct Find {
    Assignment spins;
    std::string method;
    std::string kernel;
    Index replicas = 0;
  };

  /// With more spins, the two methods slow each other by more than the second is worth.
  static bool suits(Index spins) { return spins <= 256; }

  /// A run ends early at `target_energy`.
  SideSearch(Context& context, const Problem& problem, const Settings& settings, const Plan& plan,
             std::optional<double> target_energy);
  SideSearch(const SideSearch&) = delete;
  SideSearch& operator=(const SideSearch&) = delete;
  ~SideSearch() { stop_ = true; }

  /// Its best replica, if that has improved since the last call. It throws what the work has thrown.
  std::optional<Find> take();

  /// Both searches work in pieces of about this length, so that each soon learns that the other has ended.
  static constexpr double piece_seconds = 3e-4;

 private:
  void work(Context& context, const Problem& problem, Settings settings, const Plan& plan,
            std::optional<double> target_energy);

  std::atomic<bool> stop_ = false;
  std::mutex mutex_;
  std::optional<Find> found_;
  std::future<void> working_;  ///< It is last, so that its destructor waits while the rest still stands.
};

}  // namespace libgpu::ising
