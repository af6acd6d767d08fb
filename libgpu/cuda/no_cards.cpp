// Stands in for cards.cpp in a build without CUDA.
#include "libgpu/core/error.hpp"
#include "libgpu/cuda/devices.hpp"

namespace libgpu::cuda {

Survey survey_cards() { return {.cards = {}, .why_none = "this libgpu was built without a CUDA toolkit"}; }

std::shared_ptr<libgpu::Context> open_card(const DeviceInfo& /*card*/, int /*ordinal*/,
                                           const ContextOptions& /*options*/) {
  throw Error(Status::no_device, survey_cards().why_none);
}

}  // namespace libgpu::cuda
