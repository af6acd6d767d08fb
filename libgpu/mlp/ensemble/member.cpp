#include "libgpu/mlp/ensemble/member.hpp"

namespace libgpu::mlp {

Schema::Schema(const Encoding& encoding) : outputs(encoding.outputs()) {
  const auto add = [&](Table table, Index rows) { starts[table].push_back(starts[table].back() + rows); };
  for (const Feature& feature : encoding.features) {
    if (feature.part == Part::words) {
      add(word_table, std::ssize(feature.levels));
    } else if (!feature.levels.empty()) {
      add(category_table, std::ssize(feature.levels) + 1);
    } else {
      ++numbers;
      if (!feature.knots.empty()) add(knot_table, std::ssize(feature.knots) + 1);
    }
  }
}

Layout::Layout(const Schema& schema, const Shape& its_shape) : shape(its_shape) {
  Index inputs = schema.numbers;
  for (const Table table : all_tables) inputs += schema.fields(table) * shape.embeddings[table];
  topology.widths.assign(shape.depth + 2, shape.width);
  topology.widths.front() = inputs;
  topology.widths.back() = schema.outputs;
  offsets[0] = topology.size();
  for (const Table table : all_tables)
    offsets[table + 1] = offsets[table] + (schema.starts[table].back() * shape.embeddings[table]);
}

void gather_inputs(const Schema& schema, const Layout& layout, const float* weights, const Fields& fields, Index row,
                   float* inputs) {
  using Lanes = Pack<float, embedding_lanes>;
  std::copy_n(fields.cells.data() + (row * schema.cells()), schema.numbers, inputs);
  std::fill(inputs + schema.numbers, inputs + layout.topology.widths[0], 0.0F);
  for_each_embedding(schema, layout, fields, row, [&](Table table, Index at, Index input, float factor) {
    for (Index i = 0; i < layout.shape.embeddings[table]; i += embedding_lanes) {
      const Lanes sum{Lanes::load(inputs + input + i).lanes + (factor * Lanes::load(weights + at + i).lanes)};
      sum.store(inputs + input + i);
    }
  });
}

}  // namespace libgpu::mlp
