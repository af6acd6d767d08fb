#include "libgpu/io/array_file.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "libgpu/core/fail.hpp"
#include "libgpu/io/idx.hpp"
#include "libgpu/io/npy.hpp"
#include "libgpu/io/records.hpp"

namespace libgpu::io {
namespace {

/// The exact values of a table of integers of which float64 has rounded some. Those are found again in the text, as the
/// next run of digits that rounds to the same. Empty if the table has none, or has other numbers.
std::vector<Index> large_integers_of(const std::vector<double>& values, std::string_view text) {
  const auto is_large = [](double value) { return std::abs(value) >= 0x1p53; };
  if (std::ranges::none_of(values, is_large)) return {};
  std::vector<Index> integers;
  for (const double value : values) {
    if (value != std::trunc(value)) return {};
    Index& exact = integers.emplace_back(is_large(value) ? 0 : static_cast<Index>(value));
    while (static_cast<double>(exact) != value) {
      text.remove_prefix(std::min(text.find_first_of("-0123456789"), text.size()));
      if (text.empty()) return {};
      const char* end = std::from_chars(text.data(), text.data() + text.size(), exact).ptr;
      text.remove_prefix(std::max<std::size_t>(end - text.data(), 1));
    }
  }
  return integers;
}

}  // namespace

bool is_binary_array(const Input& input) { return is_npy(input) || is_safetensors(input) || is_idx(input); }

ArrayFile::ArrayFile(Input input, Header header) : input_(std::move(input)) { parse(header); }

ArrayFile::ArrayFile(InputFile file, Header header) {
  InputFile& open = open_.emplace(std::move(file));
  if (std::optional<Safetensors> content = open_safetensors(open)) {
    input_.name = open.name();
    content_ = std::move(*content);
    return;
  }
  input_ = open.read_whole();
  open_.reset();
  parse(header);
}

void ArrayFile::parse(Header header) {
  if (is_npy(input_)) {
    content_.arrays = {parse_npy(input_)};
  } else if (is_safetensors(input_)) {
    content_ = parse_safetensors(input_);
  } else if (is_idx(input_)) {
    content_.arrays = {parse_idx(input_)};
  } else {
    const Text text = decode_text({input_.name, std::move(input_.bytes)});
    Array<double> table = read_text_array<double>({input_.name, text.content}, header);
    warnings_ = std::move(table.warnings);
    integers_ = large_integers_of(table.values, text.content);
    if (integers_.empty()) table_ = std::move(table.values);
    const auto bytes = integers_.empty() ? std::as_bytes(std::span(table_)) : std::as_bytes(std::span(integers_));
    content_.arrays = {{.name = {},
                        .shape = table.shape,
                        .element = integers_.empty() ? Element::f64 : Element::i64,
                        .data = {reinterpret_cast<const char*>(bytes.data()), bytes.size()},
                        .from_text = true}};
  }
}

const StoredArray& ArrayFile::find(const std::optional<std::string>& wanted) const {
  const std::vector<StoredArray>& all = arrays();
  if (!wanted && all.size() == 1) return all[0];
  if (const auto found = std::ranges::find(all, wanted, &StoredArray::name); found != all.end()) return *found;
  if (all.size() == 1 && all[0].name.empty()) fail(Status::bad_file, "{}: its one array has no name", name());
  constexpr std::size_t most_listed = 8;
  std::string names;
  for (std::size_t i = 0; i < std::min(all.size(), most_listed); ++i)
    names += (i == 0 ? ": " : ", ") + io::quoted(all[i].name);
  fail(Status::bad_file, "{}: {}; it holds {} array{}{}{}", name(),
       wanted ? "there is no array named " + io::quoted(*wanted) : "one array must be named", all.size(),
       all.size() == 1 ? "" : "s", names, all.size() > most_listed ? " and more" : "");
}

}  // namespace libgpu::io
