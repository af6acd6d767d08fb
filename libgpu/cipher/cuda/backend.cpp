#include "libgpu/cipher/cuda/kernels.hpp"
#include "libgpu/cipher/device.hpp"
#include "libgpu/cuda/transfer.hpp"

namespace libgpu::cipher {
namespace {

class CudaDevice final : public Device {
 public:
  explicit CudaDevice(cuda::Context& gpu) : Device(gpu), gpu_(gpu), transfer_(gpu) {}

  void run(const LetterChains& job) override { finish(job); }
  void run(const CopyChains& job) override { finish(job); }
  void run(const WordChains& job) override { finish(job); }
  void run(const ScoreKeys& job) override { finish(job); }
  void run(const Translate& job) override { finish(job); }

  Rows share_rows(const std::vector<std::uint8_t>& values, int length) override {
    const Buffer<std::uint8_t> given(gpu_.pool(), std::ssize(values), "a search's tables");
    upload(given.data(), values.data(), given.bytes());
    const Index rows = given.size() / length;
    const auto padded = static_cast<int>(round_up(length, sector));
    const auto& table = tables_.emplace_back(gpu_.pool(), rows * padded, "a search's tables");
    finish(
        PadRows{.count = table.size(), .length = length, .padded = padded, .from = given.data(), .to = table.data()});
    return {table.data(), padded};
  }

  [[nodiscard]] bool reaches(const void* pointer, const char* name) const override {
    const auto scope = gpu_.enter();
    return cuda::residence_of(gpu_, pointer, name) == cuda::Residence::gpu;
  }

  void upload(void* to, const void* from, Index bytes) override {
    const auto scope = gpu_.enter();
    if (!wants_staging(from, bytes)) return Device::upload(to, from, bytes);
    transfer_.upload(to, block_of(from, bytes), gpu_.stream());
  }

  void download(void* to, const void* from, Index bytes) override {
    const auto scope = gpu_.enter();
    if (!wants_staging(to, bytes)) return Device::download(to, from, bytes);
    transfer_.download(block_of(to, bytes), from, gpu_.stream());
  }

 private:
  template <class Job>
  void finish(const Job& job) {
    const auto scope = gpu_.enter();
    launch(job, gpu_.stream());
    gpu_.synchronize();
  }

  [[nodiscard]] bool wants_staging(const void* host, Index bytes) const {
    constexpr Index least = 1 << 20;
    return bytes >= least && cuda::residence_of(gpu_, host, "an array") == cuda::Residence::pageable;
  }

  static cuda::HostBlock block_of(const void* host, Index bytes) {
    return {.data = static_cast<char*>(const_cast<void*>(host)),
            .width = bytes,
            .rows = 1,
            .planes = 1,
            .row_stride = bytes};
  }

  cuda::Context& gpu_;
  cuda::Transfer transfer_;
  std::vector<Buffer<std::uint8_t>> tables_;
};

}  // namespace

std::unique_ptr<Device> open_cuda_device(Context& context) {
  return std::make_unique<CudaDevice>(cuda::context_of(context));
}

}  // namespace libgpu::cipher
