// Lists and opens devices of both backends. Needs no CUDA header.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "libgpu/core/context.hpp"

namespace libgpu {

/// The CPU, then every CUDA card.
std::vector<DeviceInfo> list_devices();

/// Never falls back to the CPU when CUDA was asked for.
std::shared_ptr<Context> open_context(const ContextOptions& options);

namespace cuda {

struct Card {
  DeviceInfo info;
  bool supported = false;  ///< Compute capability 7.5 or later.
};

struct Survey {
  std::vector<Card> cards;
  std::string why_none;  ///< Set when there are no cards.
};

// Defined in cards.cpp, or in no_cards.cpp for a build without CUDA.
Survey survey_cards();
std::shared_ptr<libgpu::Context> open_card(const DeviceInfo& card, int ordinal, const ContextOptions& options);

}  // namespace cuda
}  // namespace libgpu
