// The header's length in 64 bits, the header, and then the arrays, all little-endian and row-major.
#include "libgpu/io/safetensors.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <optional>

#include "libgpu/core/fail.hpp"
#include "libgpu/core/host_memory.hpp"
#include "libgpu/io/array.hpp"
#include "libgpu/io/json.hpp"
#include "libgpu/io/output.hpp"
#include "libgpu/io/records.hpp"

namespace libgpu::io {
namespace {

using Json = nlohmann::json;

constexpr std::size_t length_bytes = 8;
constexpr std::uint64_t longest_header = 100'000'000;  // The format's own limit.
constexpr const char* metadata_key = "__metadata__";

std::uint64_t header_length(const Input& input) {
  std::uint64_t length = 0;
  std::memcpy(&length, input.bytes.data(), length_bytes);
  return length;
}

[[noreturn]] void bad_header(const Input& input, const std::string& cause) {
  fail(Status::bad_file, "{}: the safetensors header is damaged: {}", input.name, cause);
}

std::optional<Element> element_named(const std::string& type) {
  constexpr std::array names{"F16", "BF16", "F32", "F64", "I8", "I16", "I32", "I64", "U8", "U16", "U32", "U64"};
  const auto* found = std::ranges::find(names, type == "BOOL" ? "U8" : type);
  if (found == names.end()) return std::nullopt;
  return static_cast<Element>(found - names.begin());
}

std::vector<Index> counts_of(const Input& input, const std::string& name, const Json& entry, const char* key) {
  const auto is_count = [](const Json& value) { return value.is_number_unsigned() && value.get<Index>() >= 0; };
  const auto list = entry.find(key);
  if (list == entry.end() || !list->is_array() || !std::all_of(list->begin(), list->end(), is_count)) {
    bad_header(input, fmt::format("{} has no valid {}", io::quoted(name), key));
  }
  return list->get<std::vector<Index>>();
}

/// `data` is all that follows the header.
StoredArray parse_entry(const Input& input, const std::string& name, const Json& entry, const FilePart& data) {
  if (!entry.contains("dtype") || !entry["dtype"].is_string()) bad_header(input, io::quoted(name) + " has no dtype");
  const std::string type = entry["dtype"];
  if (type.empty()) bad_header(input, io::quoted(name) + " has no dtype");
  const std::optional<Element> element = element_named(type);
  StoredArray array{.name = name,
                    .shape = counts_of(input, name, entry, "shape"),
                    .element = element.value_or(Element::f32),
                    .data = {},
                    .unreadable_type = element ? "" : type};
  const std::vector<Index> offsets = counts_of(input, name, entry, "data_offsets");
  if (offsets.size() != 2 || offsets[1] < offsets[0] ||
      (element && static_cast<double>(offsets[1] - offsets[0]) != array.promised_bytes())) {
    bad_header(input,
               fmt::format("the offsets of {} do not span its shape {}", io::quoted(name), format_shape(array.shape)));
  }
  if (offsets[1] > data.bytes) {
    fail(Status::bad_file, "{}: the file is cut short: {} ends at byte {} of the data, which has {}", input.name,
         io::quoted(name), offsets[1], data.bytes);
  }
  const FilePart part{.file = data.file, .offset = data.offset + offsets[0], .bytes = offsets[1] - offsets[0]};
  if (part.file != nullptr) {
    array.unread = part;
  } else {
    array.data = std::string_view(input.bytes).substr(part.offset, part.bytes);
  }
  return array;
}

/// With `open`, the input is only the start of that file, as far as the end of the header.
Safetensors parse(const Input& input, const InputFile* open) {
  const auto length = static_cast<Index>(header_length(input));
  const Index start = Index{length_bytes} + length;
  if (start > std::ssize(input.bytes)) bad_header(input, "the file is cut short");
  const Json header = parse_json(std::string_view(input.bytes).substr(length_bytes, length), input.name);
  if (!header.is_object()) bad_header(input, "it is not a JSON object");
  const Index size = open != nullptr ? open->size() : std::ssize(input.bytes);

  Safetensors file;
  for (const auto& [name, entry] : header.get_ref<const Json::object_t&>()) {
    if (name != metadata_key) {
      file.arrays.push_back(parse_entry(input, name, entry, {.file = open, .offset = start, .bytes = size - start}));
    } else if (entry.is_object()) {
      for (const auto& [key, value] : entry.get_ref<const Json::object_t&>()) {
        if (value.is_string()) file.metadata[key] = value;
      }
    }
  }
  return file;
}

Input start_of(const InputFile& file, std::uint64_t bytes) {
  Input start{.name = file.name(), .bytes = std::string(std::min<std::uint64_t>(bytes, file.size()), '\0')};
  file.read_part(0, std::ssize(start.bytes), start.bytes.data());
  return start;
}

bool is_wide(const ArrayToWrite& array) { return array.integers || array.doubles; }

Index bytes_to_write(const ArrayToWrite& array) { return count_elements(array.shape) * (is_wide(array) ? 8 : 4); }

}  // namespace

bool is_safetensors(const Input& input) {
  return input.bytes.size() > length_bytes && input.bytes[length_bytes] == '{' &&
         header_length(input) <= longest_header;
}

Safetensors parse_safetensors(const Input& input) {
  if (!is_safetensors(input)) fail(Status::bad_file, "{}: this is not a safetensors file", input.name);
  return parse(input, nullptr);
}

std::optional<Safetensors> open_safetensors(const InputFile& file) {
  if (file.size() == 0) return std::nullopt;
  const Input start = start_of(file, length_bytes + 1);
  if (!is_safetensors(start)) return std::nullopt;
  return parse(start_of(file, length_bytes + header_length(start)), &file);
}

void write_safetensors(const std::string& path, std::vector<ArrayToWrite> arrays, const Metadata& metadata) {
  // With the wider type first, every array is aligned and there is no gap, which the format forbids.
  std::ranges::stable_partition(arrays, is_wide);
  Json header = Json::object();
  Index offset = 0;
  for (const ArrayToWrite& array : arrays) {
    require(array.name != metadata_key, "{}: the name {} is the format's own", path, metadata_key);
    require(!header.contains(array.name), "{}: the name {} is given twice", path, io::quoted(array.name));
    const Index end = offset + bytes_to_write(array);
    header[array.name] = {{"dtype", array.integers ? "I64" : (array.doubles ? "F64" : "F32")},
                          {"shape", array.shape},
                          {"data_offsets", {offset, end}}};
    offset = end;
  }
  if (!metadata.empty()) header[metadata_key] = metadata;
  std::string text;
  try {
    text = header.dump();
  } catch (const Json::type_error&) {
    fail(Status::bad_argument, "{}: a name is not UTF-8", path);
  }
  text.resize(round_up(std::ssize(text), length_bytes), ' ');
  const std::uint64_t length = text.size();
  require(length <= longest_header, "{}: the names and metadata take more than the format's 100 MB", path);

  Output output(path);
  output.write({reinterpret_cast<const char*>(&length), length_bytes});
  output.write(text);
  for (const ArrayToWrite& array : arrays) {
    const Index bytes = bytes_to_write(array);
    require_host_memory(static_cast<double>(bytes), "writing " + path);
    std::vector<Index> values(ceil_div(bytes, sizeof(Index)));
    array.fetch(values.data());
    output.write({reinterpret_cast<const char*>(values.data()), static_cast<std::size_t>(bytes)});
  }
  output.commit();
}

}  // namespace libgpu::io
