// The terms that a reader has collected, and the steps that several formats share.
#pragma once

#include <string>
#include <vector>

#include "libgpu/io/records.hpp"
#include "libgpu/ising/formats/problem_file.hpp"

namespace libgpu::ising {

struct TermList {
  explicit TermList(std::string file) : name(std::move(file)) {}

  std::string name;
  Index variables = 0;
  std::vector<Term> terms;
  std::vector<std::string> warnings;

  /// Reads a header's number of variables, and refuses one that cannot fit.
  void read_size(const io::Records& header, Index field);
  /// The same for a file without a header, whose `record` shows that there are `count` variables at least.
  void grow_to(const io::Records& record, Index count);
  /// Reads the variables in `field` and the next, numbered from `base`, and refuses one that is out of range.
  void add(const io::Records& record, Index field, Index base, double weight);
  void warn(std::string_view message);

  [[nodiscard]] Index loops() const;
  /// If every pair is listed in both directions with one weight, keeps one direction and returns true.
  bool drop_mirror_images();
  /// Doubles what is off the diagonal: an entry of one triangle of a symmetric Q counts twice in x'Qx.
  void count_pairs_twice();

  /// Terms count once. An Ising file of terms has dimod's signs, E = sum J s s + sum h s.
  Problem finish(Kind kind, Sense sense) &&;
  Problem finish(Kind kind, const ReadOptions& options) && {
    return std::move(*this).finish(kind, options.sense.value_or(usual_sense(kind)));
  }
};

}  // namespace libgpu::ising
