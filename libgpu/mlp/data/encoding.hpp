// How samples become a network's inputs and classes. All of it is learnt from the training rows alone.
#pragma once

#include "libgpu/core/context.hpp"
#include "libgpu/mlp/data/dataset.hpp"
#include "libgpu/mlp/network.hpp"
#include "libgpu/mlp/settings.hpp"

namespace libgpu::mlp {

/// A category has an input for each level, of which its own is 1. A number has one, (value - mean) * scale.
struct Feature {
  std::string name;
  Index column = 0;  ///< In the training data.
  std::vector<std::string> levels;
  double mean = 0;
  double scale = 1;
  double missing = 0;  ///< The value that fills a gap.

  [[nodiscard]] Index inputs() const { return greater_of(std::ssize(levels), 1); }
};

struct Encoding {
  std::vector<Feature> features;
  std::vector<std::string> classes;
  Index columns = 0;  ///< Of the training data, with those that are no feature.
  std::optional<Index> label_column;
  std::string label_name;

  /// Numbers as they are, and classes counted from 0.
  static Encoding plain(Index inputs, Index classes);
  [[nodiscard]] Index inputs() const;
};

struct Labels {
  const Column* values = nullptr;  ///< Null if there are none.
  std::optional<Index> column;     ///< Where they are among the features.
};

// label_column.cpp

/// Those that the user gave, or else the likeliest column of a table.
Labels find_labels(const Dataset& data, Warnings& warnings);
/// Of the first `limit` rows, or with 0 of all. Refuses data without any.
Rows labelled_rows(const Dataset& data, const Labels& labels, Index limit, Warnings& warnings);

// learn_encoding.cpp

Encoding learn_encoding(const Context& context, const Dataset& data, const Labels& labels, const Rows& rows,
                        Scaling scaling, Warnings& warnings);

// binding.cpp

/// Where some data has an encoding's features and labels.
struct Binding {
  std::vector<Index> columns;
  Labels labels;
};

/// By name where both sides have names, and otherwise by position.
Binding bind_data(const Encoding& encoding, const Dataset& data, Warnings& warnings);
/// For the data that the encoding was learnt from.
Binding bind_as_learnt(const Encoding& encoding, const Labels& labels);

// encode.cpp

Examples encode(const Context& context, const Encoding& encoding, const Dataset& data, const Binding& binding,
                std::span<const Index> rows, Warnings& warnings);

constexpr std::int32_t no_label = -1;
constexpr std::int32_t unknown_class = -2;
std::vector<std::int32_t> classes_of(const Encoding& encoding, const Dataset& data, const Labels& labels,
                                     const Rows& rows, Warnings& warnings);

}  // namespace libgpu::mlp
