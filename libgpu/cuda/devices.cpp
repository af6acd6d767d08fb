#include "libgpu/cuda/devices.hpp"

#include <algorithm>

#include "libgpu/core/fail.hpp"

namespace libgpu {

std::vector<DeviceInfo> list_devices() {
  std::vector<DeviceInfo> devices{describe_cpu()};
  for (const cuda::Card& card : cuda::survey_cards().cards) devices.push_back(card.info);
  return devices;
}

std::shared_ptr<Context> open_context(const ContextOptions& options) {
  if (options.device.backend == Backend::cpu) return open_cpu(options);

  const auto [cards, why_none] = cuda::survey_cards();
  int ordinal = options.device.ordinal;
  if (!options.device.backend) {
    const auto usable = std::ranges::find_if(cards, &cuda::Card::supported);
    if (usable == cards.end()) return open_cpu(options);
    ordinal = static_cast<int>(usable - cards.begin());
  }
  if (cards.empty()) fail(Status::no_device, "no CUDA device: {}", why_none);
  if (ordinal >= std::ssize(cards)) {
    fail(Status::no_device, "there is no cuda:{}; the last card is cuda:{}", ordinal, cards.size() - 1);
  }
  const cuda::Card& card = cards[ordinal];
  if (!card.supported) {
    fail(Status::no_device, "{} ({}) is {}; libgpu needs sm_75 or later", card.info.id, card.info.name,
         card.info.features);
  }
  return cuda::open_card(card.info, ordinal, options);
}

}  // namespace libgpu
