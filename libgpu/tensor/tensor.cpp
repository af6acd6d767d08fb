#include "libgpu/tensor/tensor.hpp"

#include "libgpu/core/fail.hpp"

namespace libgpu::tensor {

struct Tensor::State {
  std::shared_ptr<Storage> storage;
  Layout layout;
  Type type;
  History history;
  bool whole = false;
};

Tensor::Tensor(std::shared_ptr<Storage> storage, const Layout& layout, Type type)
    : state_(std::make_shared<State>(State{std::move(storage), layout, type, {}})) {}

Tensor Tensor::empty(Engine& engine, const Dims& shape, Type type) {
  const Layout layout = Layout::contiguous(shape);
  Tensor tensor(engine.allocate(shape.product() * bytes_of(type)), layout, type);
  tensor.state_->whole = true;
  return tensor;
}

Tensor Tensor::successor() const {
  // A recording reads the tensors from before it again in each replay.
  const bool is_needed = engine().tape && !engine().tape->made.contains(storage().serial);
  if (!is_sole_owner() || is_needed) return empty(engine(), shape(), type());
  Tensor tensor(engine().storage_in(storage().memory), Layout::contiguous(shape()), type());
  tensor.state_->whole = true;
  return tensor;
}

const Layout& Tensor::layout() const { return state_->layout; }
Type Tensor::type() const { return state_->type; }
Storage& Tensor::storage() const { return *state_->storage; }
History& Tensor::history() const { return state_->history; }

void* Tensor::address() const {
  char* first = static_cast<char*>(storage().memory.get());
  return size() == 0 ? first : first + (layout().offset * bytes_of(type()));
}

void* Tensor::use(bool writes) const {
  if (writes) storage().note_write();
  if (Tape* tape = engine().tape.get()) {
    if (const auto made = tape->made.find(storage().serial); made != tape->made.end()) {
      ++made->second.uses;
    } else {
      tape->memory.insert(storage().memory);
    }
    if (writes) tape->written.insert(state_->storage);
  }
  return address();
}

void* Tensor::expose() const {
  engine().check_not_recording("sharing a tensor's memory");
  engine().flush();
  storage().exposed = true;
  return address();
}

Tensor Tensor::alias(const Layout& layout) const {
  Tensor tensor(state_->storage, layout, type());
  tensor.state_->whole = state_->whole && tensor.size() == size() && layout.is_contiguous();
  return tensor;
}

bool Tensor::overlaps(const Tensor& other) const {
  // Two DLPack imports of one array are separate storages, so exposed storages are compared by address.
  if (&storage() != &other.storage() && !(storage().exposed && other.storage().exposed)) return false;
  if (size() == 0 || other.size() == 0) return false;
  const auto bytes = [](const Tensor& tensor) {
    const auto [lowest, highest] = tensor.layout().extent();
    const auto first = reinterpret_cast<std::intptr_t>(tensor.storage().memory.get());
    return std::pair{first + (lowest * bytes_of(tensor.type())), first + ((highest + 1) * bytes_of(tensor.type()))};
  };
  const auto [begin, end] = bytes(*this);
  const auto [other_begin, other_end] = bytes(other);
  return begin < other_end && other_begin < end;
}

bool Tensor::is_within(Index low, Index high) const {
  const Storage& own = storage();
  return !own.exposed && own.bounds && own.bounds->first >= low && own.bounds->second <= high;
}

bool Tensor::is_whole() const { return state_->whole; }

bool Tensor::is_sole_owner() const {
  return state_->whole && state_.use_count() == 1 && state_->storage.use_count() == 1 && !storage().exposed;
}

void check_same_context(const char* operation, const Tensor& a, const Tensor& b) {
  if (&a.engine() == &b.engine()) return;
  const std::string& first = a.engine().context()->device().id;
  const std::string& second = b.engine().context()->device().id;
  fail(Status::bad_argument, "{}: the tensor of shape {} is on {}, and that of shape {} is on {}{}", operation,
       a.shape().text(), first, b.shape().text(), second, first == second ? " in another context" : "");
}

}  // namespace libgpu::tensor
