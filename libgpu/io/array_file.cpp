#include "libgpu/io/array_file.hpp"

#include <algorithm>

#include "libgpu/core/fail.hpp"
#include "libgpu/io/idx.hpp"
#include "libgpu/io/npy.hpp"
#include "libgpu/io/records.hpp"

namespace libgpu::io {

bool is_binary_array(const Input& input) { return is_npy(input) || is_safetensors(input) || is_idx(input); }

ArrayFile::ArrayFile(Input input) : input_(std::move(input)) {
  if (is_npy(input_)) {
    content_.arrays = {parse_npy(input_)};
  } else if (is_safetensors(input_)) {
    content_ = parse_safetensors(input_);
  } else if (is_idx(input_)) {
    content_.arrays = {parse_idx(input_)};
  } else {
    Array<double> table = read_text_array<double>({input_.name, std::move(input_.bytes)});
    table_ = std::move(table.values);
    warnings_ = std::move(table.warnings);
    content_.arrays = {{.name = {},
                        .shape = table.shape,
                        .element = Element::f64,
                        .data = {reinterpret_cast<const char*>(table_.data()), table_.size() * sizeof(double)}}};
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
