#include "libgpu/tensor/dlpack.hpp"

#include <dlpack/dlpack.h>

#include <cmath>

#include "libgpu/core/fail.hpp"
#include "libgpu/tensor/map.hpp"

#ifndef DLPACK_MAJOR_VERSION
// Headers from before DLPack 1.0, such as Debian 12's, lack this part of its ABI.
struct DLManagedTensorVersioned {
  struct {
    std::uint32_t major;
    std::uint32_t minor;
  } version;
  void* manager_ctx;
  void (*deleter)(DLManagedTensorVersioned* self);
  std::uint64_t flags;
  DLTensor dl_tensor;
};
#endif

namespace libgpu::tensor {
namespace {

constexpr std::uint64_t read_only_flag = 1;

DLDataType dlpack_type_of(Type type) {
  constexpr int boolean_code = 6;  // Older headers have no name for it.
  const int code = type == Type::boolean ? boolean_code : int{is_integer(type) ? kDLInt : kDLFloat};
  return {static_cast<std::uint8_t>(code), static_cast<std::uint8_t>(8 * bytes_of(type)), 1};
}

template <class Managed>
struct Export {
  Tensor tensor;
  Layout layout;
  Managed managed{};  // NOLINT(bugprone-invalid-enum-default-initialization): start_export names the device.
};

template <class Managed>
void end_export(Managed* managed) {
  const std::unique_ptr<Export<Managed>> owner(static_cast<Export<Managed>*>(managed->manager_ctx));
  owner->tensor.engine().context()->wait_for_borrowers();
}

template <class Managed>
Managed* start_export(const Tensor& tensor) {
  auto owner = std::make_unique<Export<Managed>>(Export<Managed>{tensor.detached(), tensor.layout()});
  const DeviceChoice device = parse_device(tensor.engine().context()->device().id);
  owner->managed.dl_tensor = {.data = tensor.expose(),
                              .device = {device.backend == Backend::cuda ? kDLCUDA : kDLCPU, device.ordinal},
                              .ndim = tensor.rank(),
                              .dtype = dlpack_type_of(tensor.type()),
                              .shape = &owner->layout.shape[0],
                              .strides = &owner->layout.strides[0],
                              .byte_offset = 0};
  owner->managed.manager_ctx = owner.get();
  owner->managed.deleter = end_export<Managed>;
  return &owner.release()->managed;
}

/// Another library's memory. Its deleter is called once our queued work has finished with it.
template <class Managed>
struct Import {
  explicit Import(std::shared_ptr<Context> borrower) : context(std::move(borrower)) {}
  Import(const Import&) = delete;
  Import& operator=(const Import&) = delete;
  ~Import() {
    if (managed == nullptr || managed->deleter == nullptr) return;
    context->try_to_synchronize();
    managed->deleter(managed);
  }

  std::shared_ptr<Context> context;
  Managed* managed = nullptr;
};

std::string device_id(const DLDevice& device) {
  if (device.device_type == kDLCPU || device.device_type == kDLCUDAHost) return "cpu";
  if (device.device_type == kDLCUDA) return fmt::format("cuda:{}", device.device_id);
  return fmt::format("a device of DLPack type {}", static_cast<int>(device.device_type));
}

Type type_of(const DLDataType& type) {
  std::optional<Type> found;
  for_each_type([&](Type each, const char* /*name*/, auto /*element*/) {
    const DLDataType own = dlpack_type_of(each);
    if (own.code == type.code && own.bits == type.bits && own.lanes == type.lanes) found = each;
  });
  if (found) return *found;
  constexpr std::array names{"int", "uint", "float", "handle", "bfloat", "complex", "bool"};
  fail(Status::bad_argument, "the DLPack tensor holds {}{}{}; only float32, int64 and bool can be shared",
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

/// Copies an array that is not aligned to its elements, since the kernels need aligned loads.
Tensor aligned_copy(Engine& engine, const char* first, Layout layout, Type type) {
  engine.check_not_recording("copying a DLPack tensor that is not aligned");
  const auto [lowest, highest] = layout.extent();
  const Tensor span = Tensor::empty(engine, {highest + 1 - lowest}, type);
  engine.copy(span.output<void>(), first + (lowest * bytes_of(type)), span.size() * bytes_of(type));
  layout.offset = -lowest;
  return copy_of(span.alias(layout));
}

template <class Managed>
Tensor borrow(Engine& engine, Managed& managed, bool read_only) {
  const DLTensor& source = managed.dl_tensor;
  const std::string& own = engine.context()->device().id;
  require(device_id(source.device) == own, "the DLPack tensor is on {}, and the context is on {}",
          device_id(source.device), own);
  const Type type = type_of(source.dtype);
  const Layout layout = layout_of(source);
  const bool empty = layout.shape.product() == 0;
  require(source.data != nullptr || empty, "the DLPack tensor's data is NULL");
  char* first = empty ? nullptr : static_cast<char*>(source.data) + source.byte_offset;

  const auto imported = std::make_shared<Import<Managed>>(engine.context());
  Tensor tensor = reinterpret_cast<std::uintptr_t>(first) % bytes_of(type) != 0
                      ? aligned_copy(engine, first, layout, type)
                      : Tensor(std::make_shared<Storage>(Storage{.engine = engine.shared_from_this(),
                                                                 .memory = std::shared_ptr<void>(imported, first),
                                                                 .exposed = true,
                                                                 .read_only = read_only}),
                               layout, type);
  imported->managed = &managed;
  return tensor;
}

}  // namespace

DLManagedTensor* to_dlpack(const Tensor& tensor) {
  require(!tensor.storage().read_only,
          "the tensor is read-only, which only versioned DLPack can say; use that, or clone it");
  return start_export<DLManagedTensor>(tensor);
}

DLManagedTensorVersioned* to_versioned_dlpack(const Tensor& tensor) {
  auto* managed = start_export<DLManagedTensorVersioned>(tensor);
  managed->version = {1, 0};
  managed->flags = tensor.storage().read_only ? read_only_flag : 0;
  return managed;
}

Tensor from_dlpack(Engine& engine, DLManagedTensor& managed) { return borrow(engine, managed, false); }

Tensor from_dlpack(Engine& engine, DLManagedTensorVersioned& managed) {
  require(managed.version.major == 1, "the DLPack tensor has version {}.{}; only version 1 is known",
          managed.version.major, managed.version.minor);
  return borrow(engine, managed, (managed.flags & read_only_flag) != 0);
}

}  // namespace libgpu::tensor
