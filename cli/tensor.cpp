// The reading and printing of tensors, and gpucli tensor show.
#include "tensor.hpp"

#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>

#include "numbers.hpp"

namespace gpucli {
namespace {

const char* type_name(const Tensor& tensor) {
  return tensor.is_float32() ? "float32" : (tensor.is_int64() ? "int64" : "bool");
}

template <class T>
void show_as(Session& session, const Tensor& tensor) {
  show_values<T>(session, tensor.values<T>(), tensor.shape().empty() ? 1 : tensor.shape().back());
}

/// The file is the longest part before a colon that exists, so both it and the array's name may hold colons.
std::string file_of(const std::string& argument) {
  const auto exists = [](const std::string& part) { return part == "-" || access(part.c_str(), F_OK) == 0; };
  std::string path = argument;
  while (!exists(path) && path.find(':') != std::string::npos) path.resize(path.rfind(':'));
  return exists(path) ? path : argument;
}

gpu::TensorFile read_file(const std::string& path, const HeaderFlag& header) {
  if (header.chosen.empty() || header.chosen == "auto") return gpu::TensorFile(path);
  return gpu::TensorFile(path, header.chosen == "yes");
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
    if (!source.name && source.file.info().count != 1) return list(session, source.file);
    session.expect_tensors({source.array()});
    const Tensor tensor = source.load(session, source.type_for(type));
    report_tensor(session, tensor);
    if (tensor.info().size > 0) summarise(session, tensor);
    if (!show_tensor(session, tensor)) session.line("values", "too many to print; `tensor apply slice` gives a part");
  }

  static void list(Session& session, const gpu::TensorFile& file) {
    const gpu::Strings names = file.names();
    Json& tensors = session.json()["tensors"] = Json::array();
    for (const std::string& name : names) {
      const gpu_tensor_file_array array = file.array(name);
      const std::vector shape(array.shape, array.shape + array.rank);
      const bool readable = array.readable != 0;
      tensors.push_back({{"name", name}, {"shape", shape}, {"type", array.stored_type}, {"readable", readable}});
      session.line(name, fmt::format("{} {}{}", shape, array.stored_type, readable ? "" : ", which cannot be read"));
    }
    if (names.empty()) session.line("", "no tensors");
  }

  static void summarise(Session& session, const Tensor& tensor) {
    const auto report = [&](const char* name, auto value) {
      session.json()[name] = json_value(value);
      session.detail(name, fmt::format("{}", value));
    };
    if (tensor.is_int64()) {
      const std::vector<std::int64_t> values = tensor.values<std::int64_t>();
      long double sum = 0;
      for (const std::int64_t value : values) sum += value;
      report("min", std::ranges::min(values));
      report("max", std::ranges::max(values));
      return report("mean", static_cast<double>(sum / values.size()));
    }
    report("min", static_cast<float>(tensor.min().item()));
    report("max", static_cast<float>(tensor.max().item()));
    report("mean", static_cast<float>(tensor.mean().item()));
  }
};

}  // namespace

TensorSource::TensorSource(Session& session, const std::string& argument, const HeaderFlag& flag)
    : path(file_of(argument)), file(read_file(path, flag)) {
  if (path != argument) name = argument.substr(path.size() + 1);
  session.warn(file.info().warnings);
}

Tensor TensorSource::load(Session& session, gpu::Type type) const {
  return name ? file.tensor(session.context(), *name, type) : file.only_tensor(session.context(), type);
}

gpu::Type TensorSource::type_for(const std::string& flag) const {
  if (flag == "float32") return gpu::Type::float32;
  return flag == "int64" || array().of_integers != 0 ? gpu::Type::int64 : gpu::Type::automatic;
}

void report_tensor(Session& session, const Tensor& tensor) {
  session.json()["shape"] = tensor.shape();
  session.json()["type"] = type_name(tensor);
  session.detail("shape", fmt::format("{}", tensor.shape()));
  session.detail("type", type_name(tensor));
}

bool show_tensor(Session& session, const Tensor& tensor) {
  if (tensor.info().size > most_shown) return false;
  (tensor.is_float32() ? show_as<float> : show_as<std::int64_t>)(session, tensor);
  return true;
}

Command tensor_show_command() {
  return make_command<Show>("tensor", "show", "Print a file's tensor, or list its tensors",
                            "gpucli tensor show model.safetensors:0.weight");
}

}  // namespace gpucli
