// OPB and WBO, the formats of the Pseudo-Boolean Competitions.
#include <algorithm>

#include "libgpu/io/limits.hpp"
#include "libgpu/optimize/formats/logic.hpp"
#include "libgpu/optimize/formats/readers.hpp"

namespace libgpu::optimize::formats {
namespace {

class OpbReader {
 public:
  explicit OpbReader(const io::Text& text)
      : in_(text, {.first_in_line = "*"}),
        draft_(text.name),
        factors_left_(16 * io::limits::declared_items(std::ssize(text.content))) {
    io::Scanner header(text, {});
    if (!header.accept("*") || !header.accept("#variable=")) return;
    declared_variables_ = header.declared_count(header.word(), "the number of variables");
    if (header.accept("#constraint="))
      declared_rows_ = header.integer(header.word(), "the number of constraints", 0, INT64_MAX);
  }

  ModelFile read() && {
    if (!in_.skip() && declared_variables_ == 0) in_.unexpected(in_.word(), "an objective or a constraint");
    std::optional<double> top;
    if (accept_keyword("soft")) {
      if (!in_.accept(";")) {
        top = read_number("the top cost");
        expect(";");
      }
    } else if (const bool maximize = accept_keyword("max"); maximize || accept_keyword("min")) {
      draft_.sense = maximize ? Sense::maximize : Sense::minimize;
      read_sum(Draft::objective);
      expect(";");
    }
    while (in_.skip()) read_row();
    if (std::ssize(draft_.rows) < declared_rows_) {
      in_.refuse("the file is cut short: it promises {} constraints, and has {}", declared_rows_, draft_.rows.size());
    }
    if (draft_.variables.empty()) draft_.number_variables(declared_variables_);
    if (!soft_rows_.empty()) charge_soft_rows(top);
    return std::move(draft_).finish("opb");
  }

 private:
  struct SoftRow {
    Index row = 0;
    double cost = 0;
    std::string_view place;
  };

  static bool in_word(char c) {
    return !io::is_white(c) && std::string_view(";<>=:[]*+-~,").find(c) == std::string_view::npos;
  }

  bool accept_keyword(std::string_view keyword) {
    io::Scanner ahead = in_;
    ahead.skip();
    if (!io::is_keyword(ahead.take_while(in_word), keyword) || !ahead.accept(":")) return false;
    in_ = ahead;
    return true;
  }

  void expect(std::string_view text) {
    if (!in_.accept(text)) in_.unexpected(in_.word(), fmt::format("`{}`", text));
  }

  double read_sign() {
    if (in_.accept("-")) return -1;
    in_.accept("+");
    return 1;
  }

  double read_number(std::string_view what) {
    const double sign = read_sign();
    in_.skip();
    char previous = ' ';
    const std::string_view digits = in_.take_while([&](char c) {
      const bool in_exponent = (previous == 'e' || previous == 'E') && (c == '+' || c == '-');
      previous = c;
      return in_word(c) || in_exponent;
    });
    const double value = in_.exact(digits.empty() ? in_.word() : digits, what);
    whole_ = whole_ && value == std::floor(value);
    return sign * value;
  }

  bool at_literal() {
    if (!in_.skip()) return false;
    const char next = static_cast<char>(in_.rest()[0] | 0x20);
    return in_.rest()[0] == '~' || in_.rest()[0] == '_' || (next >= 'a' && next <= 'z');
  }

  /// The variables x1 to xN of a header keep that order, wherever they first appear.
  Index read_variable() {
    if (!at_literal()) in_.unexpected(in_.word(), "a variable");
    const std::string_view name = in_.take_while(in_word);
    if (name.empty()) in_.unexpected(in_.word(), "a variable");
    if (draft_.variables.empty() && name[0] == 'x' && io::strict_integer(name.substr(1))) {
      draft_.number_variables(declared_variables_);
    }
    return draft_.variable(name, {});
  }

  /// A negated literal is 1 - x, so a product with k of them is 2^k terms.
  void add_product(Index row, double weight) {
    constexpr std::size_t most_negated = 20;
    if (negated_.size() > most_negated) in_.refuse("a product has more than {} negated literals", most_negated);
    const std::size_t kept = plain_.size();
    const Index subsets = Index{1} << negated_.size();
    factors_left_ -= subsets * static_cast<Index>(kept + negated_.size());
    if (factors_left_ < 0)
      in_.refuse("the products of negated literals multiply out beyond the limit for a file of this size");
    for (Index subset = 0; subset < subsets; ++subset) {
      plain_.resize(kept);
      for (std::size_t i = 0; i < negated_.size(); ++i) {
        if ((subset >> i & 1) != 0) plain_.push_back(negated_[i]);
      }
      draft_.add_term(row, plain_, (plain_.size() - kept) % 2 == 0 ? weight : -weight);
    }
  }

  void read_sum(Index row) {
    while (in_.skip() && std::string_view(";<>=").find(in_.rest()[0]) == std::string_view::npos) {
      double weight = read_sign();
      if (!at_literal()) weight *= read_number("a coefficient");
      plain_.clear();
      negated_.clear();
      while (in_.accept("*") || at_literal()) {
        std::vector<Index>& literals = in_.accept("~") ? negated_ : plain_;
        literals.push_back(read_variable());
      }
      add_product(row, weight);
    }
  }

  void read_row() {
    const Index row = draft_.add_row({});
    const std::string_view place = in_.rest();
    if (in_.accept("[")) {
      soft_rows_.push_back({row, read_number("a cost"), place});
      if (soft_rows_.back().cost <= 0) in_.refuse("a cost must be above 0");
      expect("]");
    }
    read_sum(row);
    const bool at_least = in_.accept(">=");
    const bool at_most = !at_least && in_.accept("<=");
    if (!at_least && !at_most && !in_.accept("=")) in_.unexpected(in_.word(), ">=, <= or =");
    const double bound = read_number("the right-hand side");
    if (!at_most) draft_.rows[row].lower = bound;
    if (!at_least) draft_.rows[row].upper = bound;
    expect(";");
  }

  /// A row of WBO costs the same by however much it is missed. That is a soft constraint if it can only be missed by 1.
  /// Any other gets a variable that lifts it, and so do all if their costs together can reach the forbidden `top`.
  void charge_soft_rows(std::optional<double> top) {
    double total = 0;
    for (const SoftRow& soft : soft_rows_) total += soft.cost;
    if (top && !whole_) in_.refuse_at(soft_rows_[0].place, "a file with a top cost must hold whole numbers only");
    const bool limited = top.value_or(HUGE_VAL) <= total;
    const Index budget = limited ? draft_.add_row({.upper = *top - 1}) : 0;
    const std::vector<Interval> ranges = draft_.row_ranges();
    Logic logic;
    for (const auto& [row, cost, place] : soft_rows_) {
      Draft::Row& bounds = draft_.rows[row];
      if (!limited && whole_ && std::max(bounds.lower - ranges[row].low, ranges[row].high - bounds.upper) <= 1) {
        bounds.weight = cost;
        continue;
      }
      const Index lifted = draft_.extra_variable(fmt::format("c{}_off", row));
      logic.indicators.push_back({row, lifted, false, place});
      draft_.add_term(Draft::objective, {lifted}, cost);
      if (limited) draft_.add_term(budget, {lifted}, cost);
    }
    logic.add_to(draft_, in_);
    if (logic.indicators.empty()) return;
    draft_.warn(
        fmt::format("{} binary variables named cN_off were added, for soft constraints", logic.indicators.size()));
  }

  io::Scanner in_;
  Draft draft_;
  Index factors_left_;
  Index declared_variables_ = 0;
  Index declared_rows_ = 0;
  bool whole_ = true;  ///< Whether every number so far is an integer.
  std::vector<Index> plain_;
  std::vector<Index> negated_;
  std::vector<SoftRow> soft_rows_;
};

}  // namespace

ModelFile read_opb(const io::Text& text) { return OpbReader(text).read(); }

}  // namespace libgpu::optimize::formats
