// One network of an ensemble: tables of embeddings under ReLU layers. docs/formats.md states what it computes.
#pragma once

#include <array>

#include "libgpu/mlp/data/encoder.hpp"
#include "libgpu/mlp/step_rule.hpp"

namespace libgpu::mlp {

inline constexpr std::array all_tables{knot_table, category_table, word_table};

/// What an ensemble needs to know of an encoding.
struct Schema {
  Schema() = default;
  explicit Schema(const Encoding& encoding);

  [[nodiscard]] Index fields(Table table) const { return std::ssize(starts[table]) - 1; }
  [[nodiscard]] Index cells() const { return numbers + fields(knot_table) + fields(category_table); }
  auto tied() { return std::tie(numbers, outputs, starts); }

  Index numbers = 0;
  Index outputs = 0;
  /// For each table, the first row of each of its fields, and the end of the last.
  std::array<std::vector<Index>, table_count> starts{{{0}, {0}, {0}}};
};

struct Shape {
  Index width;  ///< Of each hidden layer.
  Index depth;
  std::array<Index, table_count> embeddings;  ///< The width of each table. It may be 0.

  bool operator==(const Shape&) const = default;
};

/// A member's weights are its layers, as in State, followed by its tables.
struct Layout {
  Layout() = default;
  Layout(const Schema& schema, const Shape& shape);

  [[nodiscard]] Index size() const { return offsets.back(); }

  Shape shape{};
  Topology topology;
  std::array<Index, table_count + 1> offsets{};
};

/// Calls visit(table, at, input, factor) for each row of embeddings that a sample reads. The row starts at weights[at],
/// and `factor` times it is added to the inputs from `input` on.
template <class Visit>
void for_each_embedding(const Schema& schema, const Layout& layout, const Fields& fields, Index row,
                        const Visit& visit) {
  const float* cell = fields.cells.data() + (row * schema.cells()) + schema.numbers;
  Index input = schema.numbers;
  const auto for_each_field = [&](Table table, const auto& body) {
    const Index width = layout.shape.embeddings[table];
    for (Index field = 0; field < schema.fields(table) && width > 0; ++field, input += width) {
      const Index first = layout.offsets[table] + (schema.starts[table][field] * width);
      body(field, [&](Index place, float factor) { visit(table, first + (place * width), input, factor); });
    }
  };
  for_each_field(knot_table, [&](Index field, const auto& read) {
    const auto below = static_cast<Index>(cell[field]);
    const float share = cell[field] - static_cast<float>(below);
    read(below, 1 - share);
    if (share > 0) read(below + 1, share);
  });
  cell += schema.fields(knot_table);
  for_each_field(category_table, [&](Index field, const auto& read) { read(static_cast<Index>(cell[field]), 1.0F); });
  for_each_field(word_table, [&](Index field, const auto& read) {
    const std::span bag = fields.bags[(row * schema.fields(word_table)) + field];
    const float factor = 1 / std::sqrt(static_cast<float>(std::max<std::size_t>(bag.size(), 1)));
    for (const std::int32_t word : bag) read(word, factor);
  });
}

/// A table's width is a multiple of this, so that its rows are whole vectors.
constexpr Index embedding_lanes = 4;

/// Writes the inputs of a member's first layer, without the 1 that follows them.
void gather_inputs(const Schema& schema, const Layout& layout, const float* weights, const Fields& fields, Index row,
                   float* inputs);

struct Member {
  Layout layout;
  double share = 0;  ///< Its part in the ensemble's answer.
  std::vector<float> weights;
};

}  // namespace libgpu::mlp
