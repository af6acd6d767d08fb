// The reading and printing of tensors, and gpucli tensor show.
#include "tensor.hpp"

#include <fmt/ranges.h>
#include <unistd.h>

#include "numbers.hpp"

namespace gpucli {
namespace {

const char* type_name(const Tensor& tensor) {
  return info_of(tensor).type == GPU_TENSOR_TYPE_INT64 ? "int64" : "float32";
}

template <class T>
void show_as(Session& session, const Tensor& tensor) {
  const gpu_tensor_info info = info_of(tensor);
  std::vector<T> values(info.size);
  check(gpu_tensor_get_values(tensor.get(), info.type, values.data(), info.size));
  show_values<T>(session, values, info.rank == 0 ? 1 : info.shape[info.rank - 1]);
}

struct Show {
  std::string path;

  std::vector<Option> options() {
    return {{"FILE", &path, ".npy, safetensors, IDX or a table; FILE:NAME picks one array of several"}};
  }

  void operator()(Session& session) const {
    const TensorSource source(session, path);
    const auto contents = filled<gpu_tensor_file_info>(gpu_tensor_file_get_info, source.file.get());
    if (!source.name && contents.count != 1) return list(session, source, std::span(contents.names, contents.count));
    const Tensor tensor = source.load(session, GPU_TENSOR_TYPE_AUTO);
    report_tensor(session, tensor);
    if (info_of(tensor).size > 0) summarise(session, tensor);
    if (!show_tensor(session, tensor)) session.line("values", "too many to print; `tensor apply slice` gives a part");
  }

  static void list(Session& session, const TensorSource& source, std::span<const char* const> names) {
    Json& tensors = session.json()["tensors"] = Json::array();
    for (const char* name : names) {
      const auto tensor = create<gpu_tensor>(gpu_tensor_file_get_tensor, source.file.get(), session.context(), name,
                                             GPU_TENSOR_TYPE_AUTO);
      tensors.push_back({{"name", name}, {"shape", shape_of(tensor)}, {"type", type_name(tensor)}});
      session.line(name, fmt::format("{} {}", shape_of(tensor), type_name(tensor)));
    }
    if (names.empty()) session.line("", "no tensors");
  }

  static void summarise(Session& session, const Tensor& tensor) {
    const auto over_all = [](auto reduce, const Tensor& values) {
      double value = 0;
      check(gpu_tensor_get_item(create<gpu_tensor>(reduce, values.get(), 0, nullptr, 0).get(), &value));
      return static_cast<float>(value);
    };
    for (const auto& [name, value] :
         {std::pair{"min", 0 - over_all(gpu_tensor_max, create<gpu_tensor>(gpu_tensor_neg, tensor.get()))},
          {"max", over_all(gpu_tensor_max, tensor)},
          {"mean", over_all(gpu_tensor_mean, tensor)}}) {
      session.json()[name] = json_value(value);
      session.detail(name, fmt::format("{}", value));
    }
  }
};

}  // namespace

TensorSource::TensorSource(Session& session, const std::string& argument) : path(argument) {
  // The file is the longest part before a colon that exists, so both it and the name may hold colons.
  const auto exists = [](const std::string& part) { return part == "-" || access(part.c_str(), F_OK) == 0; };
  while (!exists(path) && path.find(':') != std::string::npos) path.resize(path.rfind(':'));
  if (!exists(path)) path = argument;
  if (path != argument) name = argument.substr(path.size() + 1);
  file = create<gpu_tensor_file>(gpu_tensor_file_read, path.c_str());
  session.warn(filled<gpu_tensor_file_info>(gpu_tensor_file_get_info, file.get()).warnings);
}

Tensor TensorSource::load(Session& session, gpu_tensor_type type) const {
  return create<gpu_tensor>(gpu_tensor_file_get_tensor, file.get(), session.context(), name ? name->c_str() : nullptr,
                            type);
}

std::vector<std::int64_t> shape_of(const Tensor& tensor) {
  const gpu_tensor_info info = info_of(tensor);
  return {info.shape, info.shape + info.rank};
}

void report_tensor(Session& session, const Tensor& tensor) {
  session.json()["shape"] = shape_of(tensor);
  session.json()["type"] = type_name(tensor);
  session.detail("shape", fmt::format("{}", shape_of(tensor)));
  session.detail("type", type_name(tensor));
}

bool show_tensor(Session& session, const Tensor& tensor) {
  if (info_of(tensor).size > most_shown) return false;
  (info_of(tensor).type == GPU_TENSOR_TYPE_INT64 ? show_as<std::int64_t> : show_as<float>)(session, tensor);
  return true;
}

Command tensor_show_command() {
  return make_command<Show>("tensor", "show", "Print a file's tensor, or list its tensors",
                            "gpucli tensor show model.safetensors:0.weight");
}

}  // namespace gpucli
