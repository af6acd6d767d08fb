// Dates and times as people and programs write them, whatever the process's locale.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace libgpu::io {

/// The order of the fields of a date such as 01/02/03. The values are those of gpu_mlp_date_order.
enum class DateOrder : std::uint8_t { unknown, dmy, mdy, ymd };

struct Date {
  /// The seconds since 1970 in UTC when the text is read in an order, or NaN if that gives no date. Text that can be
  /// read in one way only, such as 2024-01-02, has the same value in every order.
  [[nodiscard]] double seconds(DateOrder order) const { return readings[static_cast<int>(order) - 1]; }

  std::array<double, 3> readings;
  bool has_short_year = false;  ///< Two digits, which stand for 1950 to 2049.
  /// For a month with one number, as in Jan-24 or 28-May, the order that Excel means: ymd takes the number as a year,
  /// and the other orders take it as a day.
  DateOrder usual_order = DateOrder::unknown;
};

/// Whether a time is that of a date without a year. Such dates are put in the year 4, a leap year that no data has.
bool lacks_year(double seconds);

/// Reads ISO 8601, RFC 2822 and asctime forms; numeric dates with slashes, dashes or points; English month names; a
/// year with a month or a quarter; a day with a month; and Apache's log format. A time of day, with AM or PM and a
/// zone, may go with the date or stand alone, when it is on 1 January 1970. A time without a zone is taken as UTC.
/// Eight digits are YYYYMMDD.
std::optional<Date> parse_date(std::string_view text);

}  // namespace libgpu::io
