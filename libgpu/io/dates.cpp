#include "libgpu/io/dates.hpp"

#include <algorithm>
#include <charconv>
#include <chrono>
#include <cmath>
#include <string>
#include <vector>

#include "libgpu/io/numbers.hpp"
#include "libgpu/io/text.hpp"

namespace libgpu::io {
namespace {

constexpr std::string_view digits = "0123456789";
constexpr std::string_view letters = "abcdefghijklmnopqrstuvwxyz";
constexpr double minute = 60;
constexpr double hour = 60 * minute;
constexpr double day = 24 * hour;
constexpr std::string_view no_year = "0004";

std::string_view take(std::string_view& text, std::string_view characters) {
  const std::string_view run = text.substr(0, text.find_first_not_of(characters));
  text.remove_prefix(run.size());
  return run;
}

bool consume(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

int value_of(std::string_view number) {
  int value = 0;
  std::from_chars(number.data(), number.data() + number.size(), value);
  return value;
}

/// Takes a zone such as z, utc, est, +01:00 or gmt-0500, if there is one, and returns its offset in seconds.
double take_zone(std::string_view& text) {
  constexpr std::array<std::pair<std::string_view, int>, 13> zones{{{"z", 0},
                                                                    {"utc", 0},
                                                                    {"gmt", 0},
                                                                    {"cet", 1},
                                                                    {"cest", 2},
                                                                    {"est", -5},
                                                                    {"edt", -4},
                                                                    {"cst", -6},
                                                                    {"cdt", -5},
                                                                    {"mst", -7},
                                                                    {"mdt", -6},
                                                                    {"pst", -8},
                                                                    {"pdt", -7}}};
  double offset = 0;
  std::string_view rest = text;
  const auto* named = std::ranges::find(zones, take(rest, letters), &std::pair<std::string_view, int>::first);
  if (named != zones.end()) {
    offset = named->second * hour;
    text = rest;
  }
  rest = text;
  const double sign = consume(rest, "-") ? -1 : 1;
  if (sign > 0 && !consume(rest, "+")) return offset;
  const std::string_view number = take(rest, digits);
  if (number.empty() || number.size() == 3 || number.size() > 4) return offset;
  const std::string_view minutes = number.size() == 2 && consume(rest, ":")
                                       ? take(rest, digits)
                                       : number.substr(std::min<std::size_t>(2, number.size()));
  text = rest;
  return offset + (sign * ((value_of(number.substr(0, 2)) * hour) + (value_of(minutes) * minute)));
}

/// Takes H:MM, with any seconds, AM or PM, and zone. Returns the seconds since midnight in UTC, or NaN.
double take_time(std::string_view& text) {
  const std::string_view hour_digits = take(text, digits);
  consume(text, ":");
  const std::string_view minutes = take(text, digits);
  const std::string_view seconds = consume(text, ":") ? take(text, digits) : "00";
  double fraction = 0;
  if (text.size() > 1 && (text[0] == '.' || text[0] == ',') && digits.find(text[1]) != std::string_view::npos) {
    text.remove_prefix(1);
    fraction = parse_number("0." + std::string(take(text, digits))).value_or(0);
  }
  take(text, " ");
  int hours = value_of(hour_digits);
  const bool afternoon = consume(text, "pm") || consume(text, "p.m");
  if (afternoon || consume(text, "am") || consume(text, "a.m")) {
    if (hours > 12) return NAN;
    hours = (hours % 12) + (afternoon ? 12 : 0);
  }
  take(text, ". ");
  if (hour_digits.empty() || hour_digits.size() > 2 || minutes.size() != 2 || seconds.size() != 2 || hours > 24 ||
      value_of(minutes) > 59 || value_of(seconds) > 60) {
    return NAN;
  }
  return (hours * hour) + (value_of(minutes) * minute) + value_of(seconds) + fraction - take_zone(text);
}

/// NaN if there is no such day.
double start_of(std::string_view year, int month, std::string_view day_of_month) {
  namespace chrono = std::chrono;
  if ((year.size() != 2 && year.size() != 4) || day_of_month.size() > 2 || month > 12) return NAN;
  int full_year = value_of(year);
  if (year.size() == 2) full_year += full_year < 50 ? 2000 : 1900;
  const chrono::year_month_day date{chrono::year(full_year), chrono::month(month), chrono::day(value_of(day_of_month))};
  return date.ok() ? static_cast<double>(chrono::sys_days(date).time_since_epoch().count()) * day : NAN;
}

/// The parts of a date without its time.
struct Fields {
  std::vector<std::string_view> numbers;
  std::string separators;  ///< The first character after each number but the last.
  int month = 0;           ///< From 1, if it is named.
};

std::optional<Fields> fields_of(std::string_view text) {
  constexpr std::array<std::string_view, 12> months{"january",   "february", "march",    "april",
                                                    "may",       "june",     "july",     "august",
                                                    "september", "october",  "november", "december"};
  constexpr std::array<std::string_view, 7> weekdays{"monday", "tuesday",  "wednesday", "thursday",
                                                     "friday", "saturday", "sunday"};
  constexpr std::array<std::string_view, 7> fillers{"st", "nd", "rd", "th", "of", "at", "t"};
  Fields fields;
  char separator = 0;
  while (!text.empty()) {
    if (const std::string_view number = take(text, digits); !number.empty()) {
      if (!fields.numbers.empty()) fields.separators += separator;
      fields.numbers.push_back(number);
      separator = text.empty() ? ' ' : text[0];
    } else if (const std::string_view word = take(text, letters); !word.empty()) {
      const auto abbreviates = [&](std::string_view name) { return word.size() >= 3 && name.starts_with(word); };
      const auto* month = std::ranges::find_if(months, abbreviates);
      if (month != months.end() && fields.month == 0) {
        fields.month = static_cast<int>(month - months.begin()) + 1;
      } else if (std::ranges::none_of(weekdays, abbreviates) && std::ranges::count(fillers, word) == 0) {
        return std::nullopt;
      }
    } else if (consume(text, "年") || consume(text, "月") || consume(text, "日")) {
      separator = '/';
    } else if (take(text, " ,./-'").empty()) {
      return std::nullopt;
    }
  }
  return fields;
}

Date in_every_order(double seconds) { return {.readings = {seconds, seconds, seconds}}; }

Date numeric_date(const Fields& fields) {
  const std::vector<std::string_view>& n = fields.numbers;
  const char separator = fields.separators[0];
  if (separator != fields.separators[1] || std::string_view("/-.").find(separator) == std::string_view::npos ||
      n[1].size() > 2)
    return in_every_order(NAN);
  if (n[0].size() == 4) return in_every_order(start_of(n[0], value_of(n[1]), n[2]));
  // 1.2.10 is a version, and 1-2-10 a code.
  const bool is_short = n[2].size() == 2;
  if (n[0].size() > 2 || (is_short && separator != '/' && n[0].size() + n[1].size() < 4)) return in_every_order(NAN);
  return {.readings = {start_of(n[2], value_of(n[1]), n[0]), start_of(n[2], value_of(n[0]), n[1]),
                       start_of(n[0], value_of(n[1]), n[2])},
          .has_short_year = is_short};
}

bool is_year(std::string_view text) { return text.size() == 4 && text >= "1800" && text < "2200"; }

/// The start of a quarter such as 2024q2, 2024-q2, q2 2024 or 2q2024, or NaN.
double start_of_quarter(std::string_view text) {
  std::string_view before = take(text, digits);
  take(text, " -/");
  if (!consume(text, "q")) return NAN;
  if (before.empty()) before = take(text, digits);
  take(text, " -/,");
  const std::string_view after = take(text, digits);
  const auto [year, quarter] = is_year(before) ? std::pair(before, after) : std::pair(after, before);
  if (!text.empty() || !is_year(year) || quarter.size() != 1 || quarter < "1" || quarter > "4") return NAN;
  return start_of(year, (3 * value_of(quarter)) - 2, "1");
}

/// A month's name with one short number, which is a day or a year. Excel writes Jan-24 for a year, and 28-May for a
/// day.
Date month_and_number(std::string_view text, int month, std::string_view number) {
  // Without a separator it is a name, as the genes SEPT2 and MARCH1 are.
  if (text.find_first_of(" -/.'") == std::string_view::npos) return in_every_order(NAN);
  const double as_day = start_of(no_year, month, number);
  const double as_year = start_of(number, month, "1");
  const bool ends_with_year = text.ends_with(number) && !text.ends_with(" " + std::string(number));
  return {.readings = {as_day, as_day, as_year},
          .has_short_year = true,
          .usual_order = ends_with_year ? DateOrder::ymd : DateOrder::dmy};
}

Date date_of(std::string_view text, const Fields& fields) {
  const std::vector<std::string_view>& n = fields.numbers;
  if (fields.month != 0) {
    if (n.size() == 1 && is_year(n[0])) return in_every_order(start_of(n[0], fields.month, "1"));
    if (n.size() == 1 && n[0].size() <= 2) return month_and_number(text, fields.month, n[0]);
    if (n.size() != 2) return in_every_order(NAN);
    if (n[0].size() == 4) return in_every_order(start_of(n[0], fields.month, n[1]));
    Date date = in_every_order(start_of(n[1], fields.month, n[0]));
    date.has_short_year = n[1].size() == 2;
    return date;
  }
  if (n.size() == 3) return numeric_date(fields);
  if (n.size() == 2 && (fields.separators == "-" || fields.separators == "/")) {
    if (is_year(n[0]) && n[1].size() <= 2) return in_every_order(start_of(n[0], value_of(n[1]), "1"));
    if (is_year(n[1]) && n[0].size() <= 2) return in_every_order(start_of(n[1], value_of(n[0]), "1"));
  }
  if (n.size() == 1 && n[0].size() == 8 && is_year(n[0].substr(0, 4)))
    return in_every_order(start_of(n[0].substr(0, 4), value_of(n[0].substr(4, 2)), n[0].substr(6)));
  return in_every_order(NAN);
}

}  // namespace

bool lacks_year(double seconds) {
  const double start = start_of(no_year, 1, "1");
  return seconds >= start - day && seconds < start + (367 * day);  // A zone may move a time by up to a day.
}

std::optional<Date> parse_date(std::string_view text) {
  constexpr std::size_t longest = 64;
  if (text.size() > longest || text.find_first_of(digits) == std::string_view::npos) return std::nullopt;
  std::string plain = fold(text);
  if (const double quarter = start_of_quarter(plain); !std::isnan(quarter)) return in_every_order(quarter);
  // Apache writes [28/May/2024:11:23:25 +0000], with a colon after the year.
  if (plain.starts_with('[') && plain.ends_with(']')) plain = plain.substr(1, plain.size() - 2);
  if (const std::size_t colon = plain.find(':'); colon != std::string::npos && colon > 4 &&
                                                 is_year(std::string_view(plain).substr(colon - 4, 4)) &&
                                                 plain.find_last_not_of(digits, colon - 1) == colon - 5)
    plain[colon] = ' ';
  // The basic format of ISO 8601, 20240102T103000, has no colons.
  if (plain.size() >= 15 && plain.find_first_not_of(digits) == 8 && plain[8] == 't' &&
      plain.find_first_not_of(digits, 9) >= 15)
    plain.insert(13, ":").insert(11, ":");

  double time = 0;
  if (const std::size_t colon = plain.find(':'); colon != std::string_view::npos && colon > 0) {
    const std::size_t start = plain.find_last_not_of(digits, colon - 1) + 1;
    std::string_view rest = std::string_view(plain).substr(start);
    time = take_time(rest);
    if (start == 0 && rest.empty()) return std::isnan(time) ? std::nullopt : std::optional(in_every_order(time));
    plain = plain.substr(0, start) + " " + std::string(rest);
  }
  const std::optional<Fields> fields = fields_of(plain);
  if (!fields) return std::nullopt;
  Date date = date_of(plain, *fields);
  // A time of day goes with a day, as in syslog's May 28 11:23:25.
  if (date.usual_order != DateOrder::unknown && text.find(':') != std::string_view::npos) date.readings.back() = NAN;
  for (double& reading : date.readings) reading += time;
  return std::ranges::all_of(date.readings, [](double value) { return std::isnan(value); }) ? std::nullopt
                                                                                            : std::optional(date);
}

}  // namespace libgpu::io
