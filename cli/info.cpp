// gpucli info
#include "session.hpp"

namespace gpucli {
namespace {

void show_info(Session& session) {
  std::int32_t count = 0;
  check(gpu_device_count(&count));
  const std::string_view chosen = session.context_info().device;
  session.line("version", gpu_version());
  Json devices = Json::array();
  for (std::int32_t index = 0; index < count; ++index) {
    const auto device = filled<gpu_device_info>(gpu_device_get_info, index);
    const bool cpu = device.backend == GPU_BACKEND_CPU;
    session.line(device.id,
                 fmt::format("{}: {} {}, {}, {:.1f} GiB{}", device.name, device.processors,
                             cpu ? "cores" : "multiprocessors", device.features,
                             static_cast<double>(device.memory) / (1 << 30), chosen == device.id ? " (selected)" : ""));
    devices.push_back({{"id", device.id},
                       {"name", device.name},
                       {"backend", cpu ? "cpu" : "cuda"},
                       {"features", device.features},
                       {"processors", device.processors},
                       {"memory", device.memory}});
  }
  if (count == 1) {
    // Asking for a card is how the library says why there is none.
    auto options = filled<gpu_context_options>(gpu_context_options_init);
    options.device = "cuda";
    gpu_context* none = nullptr;
    if (gpu_context_create(&options, &none) != GPU_OK) session.detail("cuda", gpu_last_error());
    gpu_context_destroy(none);
  }
  session.json() = {{"version", gpu_version()}, {"devices", devices}};
}

}  // namespace

Command info_command() {
  return {.group = "",
          .name = "info",
          .help = "List the version and the devices",
          .example = "gpucli info --json",
          .options = {},
          .run = show_info};
}

}  // namespace gpucli
