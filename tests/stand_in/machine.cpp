#include "tests/stand_in/machine.hpp"

#include <dlfcn.h>

#include <cstdlib>
#include <fstream>
#include <sstream>

namespace stand_in {
namespace {

bool is_capturing() { return std::getenv("STAND_IN_CAPTURING") != nullptr; }

}  // namespace

int Gpu::shared_bytes() const {
  const std::map<int, int> kibibytes{{75, 64}, {80, 163}, {90, 227}, {100, 227}};
  return (kibibytes.contains(capability) ? kibibytes.at(capability) : 99) << 10;
}

Machine& machine() {
  static Machine* const started = [] {
    note("start");
    dlopen("libcuda.so.1", RTLD_NOW);
    auto* made = new Machine;
    const char* listed = std::getenv("STAND_IN_GPUS");
    std::istringstream gpus(listed == nullptr ? "" : listed);
    for (std::string each; std::getline(gpus, each, ',');)
      made->gpus.push_back({.capability = std::abs(std::stoi(each)), .is_busy = each[0] == '-'});
    if (const char* version = std::getenv("STAND_IN_DRIVER")) made->driver = std::stoi(version);
    return made;
  }();
  return *started;
}

Thread& thread() {
  thread_local Thread own;
  return own;
}

void note(const std::string& event) {
  if (const char* path = std::getenv("STAND_IN_LOG")) std::ofstream(path, std::ios::app) << event + "\n";
}

cudaError_t failed(cudaError_t error) { return thread().error = error; }

cudaError_t bind(int gpu) {
  const std::scoped_lock lock(machine().mutex);
  Gpu& chosen = machine().gpus.at(gpu);
  if (chosen.is_busy) return failed(cudaErrorDevicesUnavailable);
  if (!chosen.has_context) note("context on " + std::to_string(gpu));
  chosen.has_context = true;
  thread().context = gpu;
  return cudaSuccess;
}

int bind_lazily() {
  if (thread().context == none) bind(thread().chosen);
  return thread().context;
}

cudaError_t use(cudaStream_t stream, const char* call) {
  const int gpu = bind_lazily();
  if (stream == nullptr || stream == cudaStreamLegacy || stream->gpu == gpu) return cudaSuccess;
  note(std::string("fault: a stream of another GPU in ") + call);
  return failed(cudaErrorInvalidResourceHandle);
}

cudaError_t unsafe(const char* call) {
  bind_lazily();
  if (is_capturing() && thread().mode == cudaStreamCaptureModeGlobal)
    note(std::string("fault: a capture was broken by ") + call);
  return cudaSuccess;
}

cudaError_t wait_for_all(const char* call) {
  bind_lazily();
  note(is_capturing() ? std::string("fault: a capture was broken by ") + call : "waited for all");
  return cudaSuccess;
}

}  // namespace stand_in
