// A sequence of operations that is repeated with one launch.
#pragma once

#include "libgpu/tensor/engine.hpp"

namespace libgpu::tensor {

/// From now on the engine appends each kernel call to its tape as it runs.
void begin_recording(Engine& engine);

/// Owns all the memory that its operations used, so a replay reads and writes the same tensors.
class Recording {
 public:
  /// Ends the engine's recording.
  explicit Recording(Engine& engine);
  void replay();

 private:
  std::shared_ptr<Engine> engine_;
  std::unique_ptr<Tape> tape_;
  std::function<void()> repeat_;
};

}  // namespace libgpu::tensor
