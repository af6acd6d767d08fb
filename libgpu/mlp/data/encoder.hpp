// Turns rows of data into the inputs of a network or of an ensemble.
#pragma once

#include "libgpu/mlp/data/encoding.hpp"
#include "libgpu/mlp/data/words.hpp"
#include "libgpu/mlp/examples.hpp"

namespace libgpu::mlp {

/// Samples for an ensemble, whose members look up their own embeddings.
struct Fields {
  Index rows = 0;
  /// A row has each number, scaled and clipped; then the place of each embedded number among its knots, which may be a
  /// fraction; and then each category's level. The place after the last knot or level stands for a gap.
  std::vector<float> cells;
  Bags bags;  ///< For each row, the words of each text.

  auto tied() { return std::tie(rows, cells, bags); }
};

/// Reads the features' columns once, and then turns any rows into inputs. It borrows the encoding and the data.
class Encoder {
 public:
  Encoder(const Encoding& encoding, const Dataset& data, const Binding& binding);

  /// The examples are sparse if they would otherwise be large and mostly zeros.
  [[nodiscard]] Examples encode(const Context& context, std::span<const Index> rows, Warnings& warnings) const;
  [[nodiscard]] Fields encode_fields(const Context& context, std::span<const Index> rows, Warnings& warnings) const;
  /// An encoder of these rows alone, in which the training data's `column` takes its cells from the `others`.
  [[nodiscard]] Encoder mixed(const Rows& rows, Index column, const Rows& others) const;

 private:
  struct Number {
    const Feature* feature;
    Index input;
    Values values;

    [[nodiscard]] double at(Index row) const { return row == empty_row ? NAN : values[row]; }
  };
  struct Category {
    const Feature* feature;
    Index first_input;
    Index column;
    std::vector<std::int32_t> levels;  ///< Of each row, or no_label or unknown_class.
  };

  struct Text {
    const Feature* feature;
    Bags bags;
  };

  Encoder(const Dataset& data, Index width) : data_(data), width_(width) {}
  /// Calls set(input, value) for each input of the row that a feature sets, and for the bias.
  template <class Set>
  void for_each_input(Index row, const Set& set) const;
  void warn_of_new_levels(std::span<const Index> rows, Warnings& warnings) const;

  const Dataset& data_;
  Index width_ = 0;
  std::vector<Number> numbers_;
  std::vector<Category> categories_;
  std::vector<Text> texts_;
};

/// The level of a part of the calendar, such as "Mon", "Jan" or "13".
std::string calendar_level(Part part, double seconds);

}  // namespace libgpu::mlp
