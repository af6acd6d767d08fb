// How samples become a network's inputs and outputs. All of it is learnt from the training rows alone.
#pragma once

#include <algorithm>

#include "libgpu/core/context.hpp"
#include "libgpu/mlp/data/dataset.hpp"
#include "libgpu/mlp/data/values.hpp"
#include "libgpu/mlp/settings.hpp"

namespace libgpu::mlp {

/// What a feature takes from its column. A column of dates gives several features: the seconds since 1970, and parts of
/// the calendar in UTC as categories. Free text gives its words.
enum class Part : std::uint8_t { value, time, weekday, month, hour, words };

/// For a single network, a category is one-hot encoded, with an input for each level, and a number is one standardised
/// input, (value - mean) * scale. An ensemble embeds them; see ensemble/member.hpp.
struct Feature {
  std::string name;
  Index column = 0;                 ///< In the training data.
  std::vector<std::string> levels;  ///< A category's values, or a text's vocabulary.
  double mean = 0;
  double scale = 1;
  double missing = 0;  ///< The value that is imputed for a missing cell.
  Part part = Part::value;
  Notation notation = {};
  std::vector<double> knots = {};  ///< The rising quantiles of a number that is embedded. There are none, or several.

  [[nodiscard]] bool reads_times() const { return part != Part::value && part != Part::words; }
  [[nodiscard]] Index inputs() const { return greater_of(std::ssize(levels), 1); }

  // These take a number, or NaN for a gap.

  [[nodiscard]] double scaled(double value) const;
  /// Scaled and smoothly clipped, as in RealMLP (Holzmüller and others, 2024), so that it is never beyond 3 in size.
  [[nodiscard]] float clipped(double value) const;
  /// The number of the knot at or below it, plus its share of the way to the next. A gap comes after the last knot.
  [[nodiscard]] float place_of(double value) const;
};

/// A number to predict. Networks learn it as (value - mean) / deviation.
struct Target {
  double mean = 0;
  double deviation = 1;
  Notation notation = {};

  [[nodiscard]] double value_of(float output) const { return mean + (output * deviation); }
};

struct Encoding {
  std::vector<Feature> features;
  std::vector<std::string> classes;  ///< It has either these or targets.
  std::vector<Target> targets;
  Index columns = 0;                     ///< The training data's columns, including those that are not features.
  Rows label_columns;                    ///< Empty if the labels were given apart.
  std::vector<std::string> label_names;  ///< One for each target, or one for the classes. A name may be empty.
  std::optional<Index> weight_column;
  bool has_pixels = false;  ///< Its numbers share one scale. Files do not keep this, since only planning needs it.

  /// The identity encoding: numbers are not scaled, and classes are counted from 0.
  static Encoding plain(Index inputs, Index classes);
  [[nodiscard]] bool is_regression() const { return !targets.empty(); }
  /// Whether each feature is a plain number, in the order of the columns.
  [[nodiscard]] bool takes_only_numbers() const;
  [[nodiscard]] Index inputs() const;
  [[nodiscard]] Index outputs() const { return std::ssize(classes) + std::ssize(targets); }
  /// The columns that its features read, in ascending order.
  [[nodiscard]] std::vector<Index> columns_read() const;
};

struct Labels {
  std::vector<const Column*> values;  ///< Empty if there are none.
  Rows columns;                       ///< Where they are in the table, unless they were given apart.

  static Labels in(const Dataset& table, const Rows& columns);
  [[nodiscard]] bool holds(Index column) const { return std::ranges::count(columns, column) > 0; }
};

// label_column.cpp

/// Returns the labels that the user gave, or else the table's likeliest label column for such a problem.
Labels find_labels(const Dataset& data, Problem problem);
/// The last row with a label, if that is the sum of all others, as below a spreadsheet. It counts as having no label.
std::optional<Index> row_of_totals(const Dataset& data, const Labels& labels, Warnings& warnings);
/// The rows with all labels among the first `limit`, or among all if that is 0. It throws if there are none.
Rows labelled_rows(const Dataset& data, const Labels& labels, Index limit, Warnings& warnings);
/// Settles settings.problem, if that is automatic, from the labels of these rows.
Problem problem_of(const Labels& labels, const Rows& rows, const Settings& settings);
/// The class names in order: numbers by value, and then words. Unless the user asked for classes, it refuses labels
/// that name each row.
std::vector<std::string> learn_classes(const Dataset& data, const Labels& labels, const Rows& rows, bool asked,
                                       Warnings& warnings);

// learn_encoding.cpp

Encoding learn_encoding(const Context& context, const Dataset& data, const Labels& labels, const Rows& rows,
                        Problem problem, const Settings& settings, Warnings& warnings);

// scales.cpp

/// Sets the mean, the scale and the value for a gap of each feature that is a number. `values` has one for each.
/// Returns whether they share one scale, as pixels do.
bool learn_scales(const Context& context, const std::vector<Feature*>& features, const std::vector<Values>& values,
                  const Rows& rows, Scaling scaling);

// quantiles.cpp

/// Replaces those by the median and the interquartile range, which outliers do not move, and sets the knots.
void learn_quantiles(const Context& context, const std::vector<Feature*>& features, const std::vector<Values>& values,
                     const Rows& rows);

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

}  // namespace libgpu::mlp
