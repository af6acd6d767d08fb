#include "libgpu/mlp/data/values.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <set>

#include "libgpu/io/records.hpp"

namespace libgpu::mlp {
namespace {

using io::DateOrder;

[[noreturn]] void refuse_cell(const Dataset& data, Index column, Index row, std::string_view cause) {
  fail(Status::bad_file, "{}: {} is {}, {}", data.place_of(row), data.title_of(column),
       io::quoted(data.columns[column].key(row)), cause);
}

/// The mark of 1,200 or 1.200 where neither the file nor the model shows one.
Decimal usual_mark(const Dataset& data, const Column& column) {
  if (column.shows_point || column.shows_comma) return Decimal::unknown;  // It shows both.
  const bool is_money = !column.unit.empty() && column.unit != "%";
  const bool is_english_money = column.unit == "$" || column.unit == "£";
  if (column.may_have_thousands && !(is_money && column.has_commas)) return Decimal::unknown;
  if (!column.has_commas)
    return data.usual_decimal == Decimal::point && (!is_money || is_english_money) ? Decimal::point : Decimal::unknown;
  // An amount of money has a thousands mark far more often than three decimals.
  if (is_money) return is_english_money || data.usual_decimal == Decimal::point ? Decimal::point : Decimal::unknown;
  return data.usual_decimal == Decimal::comma ? Decimal::comma : Decimal::unknown;
}

void check_unit(const Dataset& data, Index index, const Notation* trained) {
  const Column& column = data.columns[index];
  if (column.row_of_another_unit >= 0) {
    refuse_cell(
        data, index, column.row_of_another_unit,
        fmt::format(
            "but its other numbers are in {}; write all in one unit, or give --category-columns or --ignore-columns",
            column.unit));
  }
  if (trained == nullptr || trained->unit == column.unit || data.lines.empty()) return;
  const bool both_have_one = !trained->unit.empty() && !column.unit.empty();
  const auto counts = std::ranges::find_if(column.numbers, [](double value) { return std::abs(value) > 0; });
  if (counts == column.numbers.end() || !(both_have_one || trained->unit == "%" || column.unit == "%")) return;
  refuse_cell(data, index, counts - column.numbers.begin(),
              fmt::format("but the model was trained on {}; write it in the same way",
                          trained->unit.empty() ? "plain numbers" : "numbers in " + trained->unit));
}

/// A column's times when its dates are read in one order.
struct Reading {
  DateOrder order;
  std::vector<double> times;
  Index first_misfit = -1;  ///< The first row that is no date in this order.

  [[nodiscard]] double span() const {
    double lowest = HUGE_VAL;
    double highest = -HUGE_VAL;
    for (const double time : times) {
      lowest = std::fmin(lowest, time);
      highest = std::fmax(highest, time);
    }
    return highest - lowest;
  }
};

/// The first row in which two readings differ, or -1.
Index first_difference(const Reading& a, const Reading& b) {
  const auto at = std::ranges::mismatch(a.times, b.times, [](double x, double y) {
                    return x == y || (std::isnan(x) && std::isnan(y));
                  }).in1;
  return at == a.times.end() ? -1 : at - a.times.begin();
}

double start_of(int year) {
  namespace chrono = std::chrono;
  return static_cast<double>(
      chrono::sys_seconds(chrono::sys_days(chrono::year(year) / 1 / 1)).time_since_epoch().count());
}

/// Decides whether the numbers in dates such as Jan-24 and 28-May are days or years. They are what `usual` says, unless
/// the column looks like the other: years that reach 30 as days do, or days that make an unbroken series of months.
DateOrder days_or_years(const Dataset& data, Index index, DateOrder usual, DateOrder trained,
                        const std::vector<Reading>& readings) {
  const Reading& years = readings.back();
  if (years.first_misfit >= 0) return DateOrder::dmy;
  if (readings.front().first_misfit >= 0 || data.date_order == DateOrder::ymd) return DateOrder::ymd;
  if (trained != DateOrder::unknown) return trained;
  std::set<double> months;
  std::ranges::copy_if(years.times, std::inserter(months, months.end()), [](double time) { return !std::isnan(time); });
  constexpr double month = 365.25 * 86400 / 12;
  const bool reaches_thirty = *months.rbegin() >= start_of(2030);
  const bool is_series = months.size() > 12 && years.span() < month * (static_cast<double>(months.size()) - 0.5);
  if (usual == DateOrder::ymd ? !reaches_thirty : reaches_thirty || !is_series) return usual;
  if (data.date_order == DateOrder::unknown) {
    refuse_cell(data, index, std::ranges::find(years.times, *months.rbegin()) - years.times.begin(),
                "whose number could be a day or a year; give --date-order dmy for a day, or ymd for a year");
  }
  return data.date_order;
}

/// Two-digit years are read as 1950 to 2049, so a column with years on both sides of that boundary is ambiguous.
void check_century(const Dataset& data, Index index, const Reading& reading, const Rows& short_years) {
  const auto late = std::ranges::find_if(short_years, [&](Index row) { return reading.times[row] >= start_of(2040); });
  if (late != short_years.end() &&
      std::ranges::any_of(short_years, [&](Index row) { return reading.times[row] < start_of(1970); }))
    refuse_cell(data, index, *late,
                "whose century is not clear; write the years with four digits, or give --ignore-columns");
}

/// Narrows the date orders to the one that the user, the column or the model determines, or to several that agree.
void choose_order(const Dataset& data, Index index, DateOrder given, DateOrder trained,
                  std::vector<Reading>& readings) {
  const auto keep_only = [&](DateOrder order) {
    std::erase_if(readings, [&](const Reading& each) { return each.order != order; });
  };
  if (given != DateOrder::unknown) keep_only(given);
  const Index furthest = std::ranges::max_element(readings, {}, &Reading::first_misfit)->first_misfit;
  std::erase_if(readings, [](const Reading& each) { return each.first_misfit >= 0; });
  if (readings.empty()) {
    refuse_cell(data, index, furthest,
                data.date_order == DateOrder::unknown
                    ? "whose day and month are in another order than in the rows above"
                    : "which is no date in the order of --date-order");
  }
  if (std::ranges::count(readings, trained, &Reading::order) > 0) keep_only(trained);
  // Most dates such as 15/01/24 can also be read with the year first, but their days then spread them over decades.
  if (readings.size() > 1 && readings.back().order == DateOrder::ymd && readings.back().span() > readings[0].span())
    readings.pop_back();
  for (const Reading& other : readings) {
    if (const Index row = first_difference(readings[0], other); row >= 0)
      refuse_cell(data, index, row,
                  "and no row shows the order of its day, month and year; give --date-order dmy, mdy or ymd");
  }
}

}  // namespace

Values::Values(const Dataset& data, Index column) : stride_(data.is_table() ? 1 : data.width) {
  if (data.is_table()) {
    wide_ = data.columns[column].numbers.data();
  } else if (const auto* floats = std::get_if<std::vector<float>>(&data.matrix)) {
    narrow_ = floats->data() + column;
  } else {
    wide_ = std::get<std::vector<double>>(data.matrix).data() + column;
  }
}

Values::Values(std::vector<double> own) : own_(std::make_shared<const std::vector<double>>(std::move(own))) {
  wide_ = own_->data();
}

Values numbers_of(const Dataset& data, Index index, const Notation* trained) {
  if (!data.is_table()) return {data, index};
  const Column& column = data.columns[index];
  if (column.holds_times)
    fail(Status::bad_file, "{}: {} holds times, but the model takes a number there", data.name, data.title_of(index));
  check_unit(data, index, trained);
  Decimal mark = column.mark;
  if (mark == Decimal::unknown && trained != nullptr) mark = trained->decimal;
  if (mark == Decimal::unknown) mark = usual_mark(data, column);
  if (mark == Decimal::unknown && !column.ambiguous.empty())
    refuse_cell(data, index, column.ambiguous[0].first,
                "which could have decimals or thousands; give --decimal point or comma");

  Values values(data, index);
  if ((mark == Decimal::comma && !column.ambiguous.empty()) || column.count(Column::Cell::word) > 0) {
    std::vector<double> numbers = column.numbers;
    for (const auto& [row, by_comma] : column.ambiguous)
      numbers[row] = mark == Decimal::comma ? by_comma : numbers[row];
    for (Index row = 0; row < column.size(); ++row) {
      if (!column.is_word(row) || marks_a_gap(column.key(row))) continue;
      const std::string word = io::fold(column.key(row));
      if (word != "true" && word != "false") refuse_cell(data, index, row, "but the model takes a number there");
      numbers[row] = word == "true" ? 1 : 0;
    }
    values = Values(std::move(numbers));
  }
  // A point that merely shows in 2.5 is not kept, since new data with 1,200 may come from another locale.
  const bool keeps_mark = column.has_commas || column.needed_the_given_mark;
  values.notation = {.unit = column.unit, .decimal = keeps_mark ? mark : Decimal::unknown};
  return values;
}

Values times_of(const Dataset& data, Index index, const Notation* trained) {
  Column spare;
  const Column& column = data.column(index, spare);
  if (column.holds_times) return {data, index};
  std::vector<Reading> readings;
  for (const DateOrder order : {DateOrder::dmy, DateOrder::mdy, DateOrder::ymd})
    readings.push_back({.order = order, .times = std::vector<double>(data.rows, NAN)});
  Rows short_years;
  bool order_matters = false;
  DateOrder usual = DateOrder::unknown;
  for (Index row = 0; row < data.rows; ++row) {
    const std::string text = column.key(row);
    if (text.empty() || marks_a_gap(text)) continue;
    const std::optional<io::Date> date = io::parse_date(text);
    if (!date) {
      fail(Status::bad_file, "{}: {} is {}, but the model takes a date or a time there", data.place_of(row),
           data.title_of(index), io::quoted(text));
    }
    if (usual == DateOrder::unknown) usual = date->usual_order;
    if (date->has_short_year) short_years.push_back(row);
    for (Reading& reading : readings) {
      reading.times[row] = date->seconds(reading.order);
      order_matters = order_matters || reading.times[row] != date->seconds(DateOrder::dmy);
      if (std::isnan(reading.times[row]) && reading.first_misfit < 0) reading.first_misfit = row;
    }
  }
  const DateOrder known = trained == nullptr ? DateOrder::unknown : trained->date_order;
  const DateOrder given =
      usual == DateOrder::unknown ? data.date_order : days_or_years(data, index, usual, known, readings);
  choose_order(data, index, given, known, readings);
  check_century(data, index, readings[0], short_years);
  Values values(std::move(readings[0].times));
  if (order_matters) values.notation.date_order = readings[0].order;
  return values;
}

}  // namespace libgpu::mlp
