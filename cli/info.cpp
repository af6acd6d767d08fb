// gpucli info
#include "session.hpp"

namespace gpucli {
namespace {

void show_info(Session& session) {
  const std::string_view chosen = session.context_info().device;
  session.line("version", gpu::version());
  Json devices = Json::array();
  for (const gpu_device_info& device : gpu::devices()) {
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
  if (devices.size() == 1) {
    try {
      // Opening a GPU fails here, with a message that says why there is none.
      const gpu::Context context({.device = "cuda"});
    } catch (const gpu::Error& error) {
      session.detail("cuda", error.what());
    }
  }
  session.json() = {{"version", gpu::version()}, {"devices", devices}};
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
