#include "libgpu/tensor/dlpack.hpp"

#include <dlpack/dlpack.h>

#include <cmath>

#include "libgpu/core/fail.hpp"
#include "libgpu/tensor/map.hpp"

namespace libgpu::tensor {
namespace {

struct Export {
  Tensor tensor;
  Layout layout;
  DLManagedTensor managed;
};

void end_export(DLManagedTensor* managed) {
  const std::unique_ptr<Export> owner(static_cast<Export*>(managed->manager_ctx));
  owner->tensor.engine().context()->wait_for_borrowers();
}

/// Another library's memory, which goes back once our queued work is done with it.
struct Loan {
  explicit Loan(std::shared_ptr<Context> borrower) : context(std::move(borrower)) {}
  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;
  ~Loan() {
    if (managed == nullptr || managed->deleter == nullptr) return;
    context->try_to_synchronize();
    managed->deleter(managed);
  }

  std::shared_ptr<Context> context;
  DLManagedTensor* managed = nullptr;
};

std::string device_id(const DLDevice& device) {
  if (device.device_type == kDLCPU || device.device_type == kDLCUDAHost) return "cpu";
  if (device.device_type == kDLCUDA) return fmt::format("cuda:{}", device.device_id);
  return fmt::format("a device of DLPack type {}", static_cast<int>(device.device_type));
}

Type type_of(const DLDataType& type) {
  if (type.lanes == 1 && type.code == kDLFloat && type.bits == 32) return Type::float32;
  if (type.lanes == 1 && type.code == kDLInt && type.bits == 64) return Type::int64;
  constexpr std::array names{"int", "uint", "float", "handle", "bfloat", "complex", "bool"};
  fail(Status::bad_argument, "the DLPack tensor holds {}{}{}; only float32 and int64 can be shared",
       type.code < names.size() ? names.at(type.code) : "an unknown type of width ", type.bits,
       type.lanes == 1 ? "" : " vectors");
}

Layout layout_of(const DLTensor& source) {
  require(source.ndim >= 0 && (source.ndim == 0 || source.shape != nullptr), "the DLPack tensor has no valid shape");
  Layout layout = Layout::contiguous(Dims(std::span<const Index>(source.shape, source.ndim)));
  if (source.strides == nullptr || layout.shape.product() == 0) return layout;
  for (int axis = 0; axis < source.ndim; ++axis) {
    if (layout.shape[axis] == 1) continue;
    layout.strides[axis] = source.strides[axis];
    require(std::abs(static_cast<double>(layout.strides[axis])) * static_cast<double>(layout.shape[axis]) < 0x1p56,
            "the DLPack tensor's stride {} reaches beyond any memory", layout.strides[axis]);
  }
  return layout;
}

/// No kernel can load an element that straddles its alignment.
Tensor aligned_copy(Engine& engine, const char* first, Layout layout, Type type) {
  const auto once = off_the_record(engine);
  const auto [lowest, highest] = layout.extent();
  const Tensor span = Tensor::empty(engine, {highest + 1 - lowest}, type);
  engine.copy(span.output<void>(), first + (lowest * bytes_of(type)), span.size() * bytes_of(type));
  layout.offset = -lowest;
  return copy_of(span.alias(layout));
}

}  // namespace

DLManagedTensor* to_dlpack(const Tensor& tensor) {
  auto owner = std::make_unique<Export>();
  owner->tensor = tensor.detached();
  owner->layout = tensor.layout();
  const DeviceChoice device = parse_device(tensor.engine().context()->device().id);
  const bool floats = tensor.type() == Type::float32;
  owner->managed = {.dl_tensor = {.data = tensor.expose(),
                                  .device = {device.backend == Backend::cuda ? kDLCUDA : kDLCPU, device.ordinal},
                                  .ndim = tensor.rank(),
                                  .dtype = {static_cast<std::uint8_t>(floats ? kDLFloat : kDLInt),
                                            static_cast<std::uint8_t>(8 * bytes_of(tensor.type())), 1},
                                  .shape = &owner->layout.shape[0],
                                  .strides = &owner->layout.strides[0],
                                  .byte_offset = 0},
                    .manager_ctx = owner.get(),
                    .deleter = end_export};
  return &owner.release()->managed;
}

Tensor from_dlpack(Engine& engine, DLManagedTensor& managed) {
  const DLTensor& source = managed.dl_tensor;
  const std::string& own = engine.context()->device().id;
  require(device_id(source.device) == own, "the DLPack tensor is on {}, and the context is on {}",
          device_id(source.device), own);
  const Type type = type_of(source.dtype);
  const Layout layout = layout_of(source);
  const bool empty = layout.shape.product() == 0;
  require(source.data != nullptr || empty, "the DLPack tensor's data is NULL");
  char* first = empty ? nullptr : static_cast<char*>(source.data) + source.byte_offset;

  const auto loan = std::make_shared<Loan>(engine.context());
  Tensor tensor = reinterpret_cast<std::uintptr_t>(first) % bytes_of(type) != 0
                      ? aligned_copy(engine, first, layout, type)
                      : Tensor(std::make_shared<Storage>(Storage{.engine = engine.shared_from_this(),
                                                                 .memory = std::shared_ptr<void>(loan, first),
                                                                 .exposed = true}),
                               layout, type);
  loan->managed = &managed;
  return tensor;
}

}  // namespace libgpu::tensor
