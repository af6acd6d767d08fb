// How samples become a network's inputs and classes. All of it is learnt from the training rows alone.
#pragma once

#include "libgpu/core/context.hpp"
#include "libgpu/mlp/data/dataset.hpp"
#include "libgpu/mlp/data/values.hpp"
#include "libgpu/mlp/examples.hpp"
#include "libgpu/mlp/settings.hpp"

namespace libgpu::mlp {

/// What a feature takes from its column. A column of dates gives several features: the seconds since 1970, and parts of
/// the calendar in UTC as categories.
enum class Part : std::uint8_t { value, time, weekday, month, hour };

/// A category is one-hot encoded, with an input for each level. A number is one standardised input, (value - mean) *
/// scale.
struct Feature {
  std::string name;
  Index column = 0;  ///< In the training data.
  std::vector<std::string> levels;
  double mean = 0;
  double scale = 1;
  double missing = 0;  ///< The value that is imputed for a missing cell.
  Part part = Part::value;
  Notation notation = {};

  [[nodiscard]] Index inputs() const { return greater_of(std::ssize(levels), 1); }
};

struct Encoding {
  std::vector<Feature> features;
  std::vector<std::string> classes;
  Index columns = 0;  ///< The training data's columns, including those that are not features.
  std::optional<Index> label_column;
  std::string label_name;

  /// The identity encoding: numbers are not scaled, and classes are counted from 0.
  static Encoding plain(Index inputs, Index classes);
  [[nodiscard]] Index inputs() const;
  /// The columns that its features read, in ascending order.
  [[nodiscard]] std::vector<Index> columns_read() const;
};

struct Labels {
  const Column* values = nullptr;  ///< Null if there are none.
  std::optional<Index> column;     ///< Where they are among the features.
};

// label_column.cpp

/// Returns the labels that the user gave, or else the table's likeliest label column.
Labels find_labels(const Dataset& data);
/// The rows with a label among the first `limit`, or among all if that is 0. It throws if there are none.
Rows labelled_rows(const Dataset& data, const Labels& labels, Index limit, Warnings& warnings);
/// The class names in order: numbers by value, and then words. It refuses labels that are a continuous quantity.
std::vector<std::string> learn_classes(const Dataset& data, const Labels& labels, const Rows& rows, Warnings& warnings);

// learn_encoding.cpp

Encoding learn_encoding(const Context& context, const Dataset& data, const Labels& labels, const Rows& rows,
                        Scaling scaling, Warnings& warnings);

// scales.cpp

/// Sets the mean, the scale and the value for a gap of each feature that is a number. `values` has one for each.
void learn_scales(const Context& context, const std::vector<Feature*>& features, const std::vector<Values>& values,
                  const Rows& rows, Scaling scaling);

// binding.cpp

/// Where some data has an encoding's features and labels.
struct Binding {
  std::vector<Index> columns;  ///< For each feature.
  Labels labels;
};

/// Matches the columns by name where both sides have names, and otherwise by position.
Binding bind_data(const Encoding& encoding, const Dataset& data);
/// The binding of the data that the encoding was learnt from.
Binding bind_as_learnt(const Encoding& encoding, const Labels& labels);

// encode.cpp

/// Stands for a row in which every cell is missing.
constexpr Index empty_row = -1;

/// Reads the features' columns once, and then turns any rows into inputs. It borrows the encoding and the data.
class Encoder {
 public:
  Encoder(const Encoding& encoding, const Dataset& data, const Binding& binding);

  /// The examples are sparse if they would otherwise be large and mostly zeros.
  [[nodiscard]] Examples encode(const Context& context, std::span<const Index> rows, Warnings& warnings) const;

 private:
  struct Number {
    const Feature* feature;
    Index input;
    Values values;
  };
  struct Category {
    Index first_input;
    Index column;
    std::vector<std::int32_t> levels;  ///< Of each row, or no_label or unknown_class.
  };

  /// Calls set(input, value) for each input of the row that a feature sets, and for the bias.
  template <class Set>
  void for_each_input(Index row, const Set& set) const;

  const Dataset& data_;
  Index width_ = 0;
  std::vector<Number> numbers_;
  std::vector<Category> categories_;
};

/// The level of a part of the calendar, such as "Mon", "Jan" or "13".
std::string calendar_level(Part part, double seconds);

constexpr std::int32_t no_label = -1;
constexpr std::int32_t unknown_class = -2;
std::vector<std::int32_t> classes_of(const Encoding& encoding, const Dataset& data, const Labels& labels,
                                     const Rows& rows, Warnings& warnings);

}  // namespace libgpu::mlp
