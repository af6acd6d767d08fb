// Files of a size line `n m` and then m lines `i j w`, numbered from 1: G-set, rudy, Biq Mac, MQLib, .qs and
// OR-Library.
#include <algorithm>

#include "libgpu/ising/formats/readers.hpp"
#include "libgpu/ising/formats/term_list.hpp"

namespace libgpu::ising {
namespace {

/// Reads the instance whose size line the cursor is on, and stops on its last entry.
void read_instance(io::Records& records, TermList& list) {
  if (!records.valid()) records.refuse("the file ends where a size line `n m` should be");
  if (records.size() != 2)
    records.refuse("a size line `n m` was expected, but this line has {} values", records.size());
  list.read_size(records, 0);
  const Index entries = records.count(1, "the number of entries");
  const Index header_line = records.line();
  list.terms.clear();
  list.terms.reserve(std::min(entries, records.most_remaining()));

  Index fields = 0;
  for (Index entry = 0; entry < entries; ++entry) {
    if (!records.next()) {
      records.refuse("the file is cut short: line {} promises {} entries, and it ends after {}{}", header_line, entries,
                     entry, fields == 2 ? "; if that line is an edge, pass --format edges" : "");
    }
    if (fields == 0) fields = records.size() == 2 ? 2 : 3;  // A graph may have no weights at all.
    if (records.size() != fields) {
      records.refuse("`i j{}` was expected, but this line has {} values", fields == 3 ? " weight" : "", records.size());
    }
    list.add(records, 0, 1, fields == 3 ? records.finite(2, "the weight") : 1);
  }
}

void read_one_of_several(io::Records& records, TermList& list, Index wanted) {
  if (!records.valid() || records.size() != 1) records.refuse("an OR-Library file starts with its number of instances");
  const Index instances = records.count(0, "the number of instances");
  if (wanted == 0 && instances > 1) {
    records.refuse("this file holds {} instances; choose one with --instance, from 1 to {}", instances, instances);
  }
  wanted = std::max<Index>(wanted, 1);
  if (wanted > instances) records.refuse("there is no instance {}: this file holds {}", wanted, instances);
  for (Index instance = 0; instance < wanted; ++instance) {
    records.next();
    read_instance(records, list);
  }
  if (wanted == instances && records.next()) records.refuse("there is more here after the last instance");
}

}  // namespace

Problem read_sized(const io::Text& text, const ReadOptions& options, Format format) {
  TermList list(text.name);
  io::Records records = first_numbers(text, list.warnings);
  if (format == Format::orlib) {
    read_one_of_several(records, list, options.instance);
  } else {
    read_instance(records, list);
    if (records.next()) {
      records.refuse(
          "there are more entries than the {} that the size line promises; if that line is an edge, pass "
          "--format edges",
          list.terms.size());
    }
  }

  const bool graph =
      format == Format::gset || (list.loops() == 0 && (format == Format::sized || format == Format::mqlib));
  if (format == Format::sized && !graph && !options.kind) {
    fail(Status::bad_file,
         "{}: it has diagonal entries, and nothing says what they mean; pass --format biqmac for a QUBO to minimise, "
         "--format mqlib for one to maximise, or --problem",
         text.name);
  }
  const Kind kind = options.kind.value_or(graph ? Kind::maxcut : Kind::qubo);
  if (list.drop_mirror_images()) list.warn("every pair is listed in both directions, and was taken once");
  if (kind == Kind::qubo) list.count_pairs_twice();

  const bool maximised = format == Format::orlib || (format == Format::mqlib && kind == Kind::qubo);
  const Sense sense = options.sense.value_or(maximised ? Sense::maximize : usual_sense(kind));
  Problem problem = std::move(list).finish(kind, sense);
  if (format == Format::sized) problem.format = kind == Kind::qubo ? "biqmac" : "gset";
  return problem;
}

}  // namespace libgpu::ising
