#include "libgpu/mlp/data/files.hpp"

#include <algorithm>
#include <filesystem>

#include "libgpu/io/array.hpp"
#include "libgpu/io/array_file.hpp"

namespace libgpu::mlp {
namespace {

namespace fs = std::filesystem;

std::optional<std::string> existing(const std::string& path) {
  std::error_code unknown;
  // Some archives unpack each file into a folder of its own name.
  for (const std::string& candidate : {path, path + ".gz", path + "/" + fs::path(path).filename().string()}) {
    if (fs::is_regular_file(candidate, unknown)) return candidate;
  }
  return std::nullopt;
}

/// The labels that go with a file of samples, by the conventions of their names.
std::optional<std::string> labels_beside(const std::string& path) {
  std::string name = fs::path(path).filename();
  if (name.ends_with(".gz")) name.resize(name.size() - 3);
  const auto replaced = [&](std::size_t at, std::size_t length, const char* text) {
    return existing(fs::path(path).replace_filename(std::string(name).replace(at, length, text)));
  };
  if (name.starts_with("X_") || name.starts_with("x_")) return replaced(0, 1, "y");
  const std::size_t at = std::min(name.find("images-idx3"), name.find("images.idx3"));
  if (at == std::string::npos) return std::nullopt;
  const auto dashed = replaced(at, std::string_view("images-idx3").size(), "labels-idx1");
  return dashed ? dashed : replaced(at, std::string_view("images.idx3").size(), "labels.idx1");
}

std::optional<std::string> samples_in(const std::string& folder, const std::string& part) {
  for (const std::string& name :
       {part + "-images-idx3-ubyte", part + "-images.idx3-ubyte", "X_" + part + ".bin", "X_" + part + ".npy"}) {
    if (auto path = existing(fs::path(folder) / name)) return path;
  }
  return std::nullopt;
}

bool is_raw(const io::Input& input) {
  return (input.name.ends_with(".bin") || input.name.ends_with(".bin.gz")) && !io::is_binary_array(input);
}

template <class T>
std::vector<T> raw_values(const io::Input& input, io::Element element) {
  if (input.bytes.size() % 4 != 0)
    fail(Status::bad_file, "{}: the file is cut short: {} bytes are no whole number of values", input.name,
         input.bytes.size());
  return io::StoredArray{.name = {}, .shape = {std::ssize(input.bytes) / 4}, .element = element, .data = input.bytes}
      .decode<T>(input.name);
}

/// Labels are a vector, or one-hot rows.
std::vector<double> labels_in(const std::string& name, io::Array<double> array) {
  const Index rows = array.shape.empty() ? 1 : array.shape[0];
  if (std::ssize(array.values) == rows || rows == 1) return std::move(array.values);
  const Index width = std::ssize(array.values) / rows;
  std::vector<double> labels;
  for (Index row = 0; row < rows; ++row) {
    const std::span cells = std::span(array.values).subspan(row * width, width);
    if (std::ranges::count(cells, 1) != 1 || std::ranges::count(cells, 0) != width - 1) {
      fail(Status::bad_file, "{}: its shape is {}, and row {} is not one-hot; labels are one for each sample", name,
           io::format_shape(array.shape), row);
    }
    labels.push_back(static_cast<double>(std::ranges::find(cells, 1) - cells.begin()));
  }
  return labels;
}

Column read_labels(const std::string& path, Index expected) {
  io::Input input = io::read_input(path);
  if (is_raw(input)) {
    std::vector<double> labels = raw_values<double>(input, io::Element::i32);
    bool is_wider = labels.size() >= 32;
    for (std::size_t i = 1; i < labels.size(); i += 2) is_wider = is_wider && labels[i] == 0;
    if (is_wider || std::ranges::any_of(labels, [](double label) { return std::abs(label) >= 0x1p24; })) {
      fail(Status::bad_file, "{}: raw labels must be int32, and these look like another type", path);
    }
    return Column(std::move(labels));
  }
  if (io::is_binary_array(input)) return Column(labels_in(path, io::read_array<double>(std::move(input))));
  return read_text_labels(io::decode_text(std::move(input)), expected);
}

/// The file has no header, so the number of labels gives its shape.
Dataset raw_dataset(const io::Input& input, const std::optional<std::string>& labels_path) {
  if (!labels_path)
    fail(Status::bad_file, "{}: raw float32 has no shape of its own, so it needs its labels; give --labels",
         input.name);
  std::vector<float> values = raw_values<float>(input, io::Element::f32);
  Column labels = read_labels(*labels_path, -1);
  const Index rows = std::ssize(labels.numbers);
  const Index count = std::ssize(values);
  if (rows == 0 || count % rows != 0) {
    fail(Status::bad_file, "{}: its {} values do not divide among the {} labels of {}; one of the two is cut short",
         input.name, count, rows, *labels_path);
  }
  Dataset data = matrix_dataset(input.name, rows, count / rows, std::move(values));
  data.labels = std::move(labels);
  constexpr Index mnist_width = Index{28} * 28;
  if (data.width != mnist_width) {
    warn(data.warnings, "{}: by the number of labels, it was read as {} samples of {} float32 values", input.name, rows,
         data.width);
  }
  return data;
}

Dataset array_dataset(io::Input input) {
  const io::ArrayFile file(std::move(input));
  const std::string& name = file.name();
  if (file.arrays().size() > 1)
    fail(Status::bad_file, "{}: it holds {} arrays, and a file of one is needed here", name, file.arrays().size());
  const io::StoredArray& array = file.find(std::nullopt);
  if (array.shape.empty()) fail(Status::bad_file, "{}: it holds one number, and no samples", name);
  const bool fits_float32 = array.element == io::Element::f32 || io::bytes_of(array.element) <= 2;
  Dataset data = matrix_dataset(name, array.shape[0], io::count_elements(std::span(array.shape).subspan(1)),
                                fits_float32 ? Matrix(array.decode<float>(name)) : Matrix(array.decode<double>(name)));
  data.images = array.shape.size() > 2;
  return data;
}

Dataset read_samples(const std::string& path, const ReadOptions& options) {
  io::Input input = io::read_input(path);
  const bool raw = is_raw(input);
  const bool table = !raw && !io::is_binary_array(input);
  require(table || (!options.label_column && !options.weight_column && options.category_columns.empty() &&
                    options.ignored_columns.empty() && options.kept_columns.empty()),
          "{}: columns can be picked only in a table; an array's labels are in a file of their own (--labels)",
          input.name);
  require(!options.label_column || !options.labels_path, "both a label column and a file of labels were given");
  const auto labels_path = options.labels_path || table ? options.labels_path : labels_beside(path);
  if (raw) return raw_dataset(input, labels_path);
  Dataset data =
      table ? read_table_dataset(io::decode_text(std::move(input)), options) : array_dataset(std::move(input));
  if (labels_path) attach_labels(data, read_labels(*labels_path, data.rows), *labels_path);
  return data;
}

}  // namespace

Dataset read_dataset(const std::string& path, const ReadOptions& options) {
  std::error_code unknown;
  if (!fs::is_directory(path, unknown)) return read_samples(path, options);
  const auto training = samples_in(path, "train");
  const auto test = samples_in(path, "t10k") ? samples_in(path, "t10k") : samples_in(path, "test");
  const auto chosen = options.test_part && test ? test : training;
  if (!chosen) {
    fail(Status::bad_file,
         "{}: the folder holds no train-images-idx3-ubyte, X_train.bin or X_train.npy, plain or gzipped", path);
  }
  ReadOptions paired = options;
  const fs::path file(*chosen);
  if (!paired.labels_path && file.filename() == file.parent_path().filename())
    paired.labels_path = labels_beside(file.parent_path());
  Dataset data = read_samples(*chosen, paired);
  data.has_test_part = test && !options.test_part;
  return data;
}

}  // namespace libgpu::mlp
