// Building and taking apart short strings.
#pragma once

#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace coldfield {

// The shortest text that reads back as the same double.
std::string exact(double value);
std::string rounded(double value, int digits);
// "1.5 GiB"
std::string readable_bytes(double bytes);

template <class T>
std::string to_text(const T& value) {
  if constexpr (std::is_same_v<T, char>) {
    return std::string(1, value);
  } else if constexpr (std::is_floating_point_v<T>) {
    return rounded(static_cast<double>(value), 6);
  } else if constexpr (std::is_integral_v<T>) {
    return std::to_string(value);
  } else {
    return std::string(value);
  }
}

// Joins strings and numbers. Floating-point numbers get six digits.
template <class... Parts>
std::string cat(const Parts&... parts) {
  std::string text;
  ((text += to_text(parts)), ...);
  return text;
}

template <class Range>
std::string join(const Range& items, std::string_view separator) {
  std::string text;
  std::string_view gap;
  for (const auto& item : items) {
    text += cat(gap, item);
    gap = separator;
  }
  return text;
}

std::string trim(std::string_view text);
std::string lower_case(std::string_view text);
// A letter, a digit or _.
bool is_name_character(char c);
// Splits at each separator outside parentheses and trims the pieces.
std::vector<std::string> split(std::string_view text, char separator);
// Reads a whole number such as "256" or "1e6".
long parse_integer(std::string_view text);  // NOLINT(google-runtime-int)
// Quotes a word for a POSIX shell, where it needs it.
std::string shell_quoted(std::string_view word);

}  // namespace coldfield
