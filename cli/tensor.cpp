// The reading and printing of tensors, and gpucli tensor show.
#include "tensor.hpp"

#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>

#include "numbers.hpp"

namespace gpucli {
namespace {

const char* type_name(const Tensor& tensor) {
  return info_of(tensor).type == GPU_TENSOR_TYPE_INT64 ? "int64" : "float32";
}

template <class T>
std::vector<T> values_of(const Tensor& tensor) {
  const gpu_tensor_info info = info_of(tensor);
  std::vector<T> values(info.size);
  check(gpu_tensor_get_values(tensor.get(), info.type, values.data(), info.size));
  return values;
}

template <class T>
void show_as(Session& session, const Tensor& tensor) {
  const gpu_tensor_info info = info_of(tensor);
  show_values<T>(session, values_of<T>(tensor), info.rank == 0 ? 1 : info.shape[info.rank - 1]);
}

struct Show {
  std::string path;
  std::string type;
  HeaderFlag header;

  std::vector<Option> options() {
    return {{"FILE", &path, ".npy, safetensors, IDX or a table; FILE:NAME picks one array of several"},
            {"--type", &type, "Read it as this type; float32 may round integers (default: by its values)", type_words},
            header.option()};
  }

  void operator()(Session& session) const {
    const TensorSource source(session, path, header);
    const auto contents = filled<gpu_tensor_file_info>(gpu_tensor_file_get_info, source.file.get());
    if (!source.name && contents.count != 1) return list(session, source, std::span(contents.names, contents.count));
    const Tensor tensor = source.load(session, source.type_for(type));
    report_tensor(session, tensor);
    if (info_of(tensor).size > 0) summarise(session, tensor);
    if (!show_tensor(session, tensor)) session.line("values", "too many to print; `tensor apply slice` gives a part");
  }

  static void list(Session& session, const TensorSource& source, std::span<const char* const> names) {
    Json& tensors = session.json()["tensors"] = Json::array();
    for (const char* name : names) {
      const auto array = filled<gpu_tensor_file_array>(gpu_tensor_file_get_array, source.file.get(), name);
      const std::vector shape(array.shape, array.shape + array.rank);
      const bool readable = array.readable != 0;
      tensors.push_back({{"name", name}, {"shape", shape}, {"type", array.stored_type}, {"readable", readable}});
      session.line(name, fmt::format("{} {}{}", shape, array.stored_type, readable ? "" : ", which cannot be read"));
    }
    if (names.empty()) session.line("", "no tensors");
  }

  static void summarise(Session& session, const Tensor& tensor) {
    const auto over_all = [](auto reduce, const Tensor& values) {
      double value = 0;
      check(gpu_tensor_get_item(create<gpu_tensor>(reduce, values.get(), 0, nullptr, 0).get(), &value));
      return static_cast<float>(value);
    };
    const auto report = [&](const char* name, auto value) {
      session.json()[name] = json_value(value);
      session.detail(name, fmt::format("{}", value));
    };
    if (info_of(tensor).type == GPU_TENSOR_TYPE_INT64) {
      const std::vector<std::int64_t> values = values_of<std::int64_t>(tensor);
      long double sum = 0;
      for (const std::int64_t value : values) sum += value;
      report("min", std::ranges::min(values));
      report("max", std::ranges::max(values));
      return report("mean", static_cast<double>(sum / values.size()));
    }
    report("min", 0 - over_all(gpu_tensor_max, create<gpu_tensor>(gpu_tensor_neg, tensor.get())));
    report("max", over_all(gpu_tensor_max, tensor));
    report("mean", over_all(gpu_tensor_mean, tensor));
  }
};

}  // namespace

TensorSource::TensorSource(Session& session, const std::string& argument, const HeaderFlag& flag) : path(argument) {
  // The file is the longest part before a colon that exists, so both it and the name may hold colons.
  const auto exists = [](const std::string& part) { return part == "-" || access(part.c_str(), F_OK) == 0; };
  while (!exists(path) && path.find(':') != std::string::npos) path.resize(path.rfind(':'));
  if (!exists(path)) path = argument;
  if (path != argument) name = argument.substr(path.size() + 1);
  gpu_array_header header = GPU_ARRAY_HEADER_AUTO;
  flag.apply_to(header);
  file = create<gpu_tensor_file>(gpu_tensor_file_read_with_header, path.c_str(), header);
  session.warn(filled<gpu_tensor_file_info>(gpu_tensor_file_get_info, file.get()).warnings);
}

Tensor TensorSource::load(Session& session, gpu_tensor_type type) const {
  return create<gpu_tensor>(gpu_tensor_file_get_tensor, file.get(), session.context(), array_name(), type);
}

gpu_tensor_file_array TensorSource::array() const {
  return filled<gpu_tensor_file_array>(gpu_tensor_file_get_array, file.get(), array_name());
}

std::vector<double> TensorSource::doubles() const {
  const gpu_tensor_file_array stored = array();
  std::int64_t count = stored.readable;
  for (const std::int64_t length : std::span(stored.shape, stored.rank)) count *= length;
  std::vector<double> values(count);
  check(gpu_tensor_file_get_float64(file.get(), array_name(), values.data(), count));
  return values;
}

gpu_tensor_type TensorSource::type_for(const std::string& flag) const {
  if (flag == "float32") return GPU_TENSOR_TYPE_FLOAT32;
  return flag == "int64" || array().of_integers != 0 ? GPU_TENSOR_TYPE_INT64 : GPU_TENSOR_TYPE_AUTO;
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
