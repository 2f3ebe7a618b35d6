// What a piece of a formula stands for: a complex expression, with its SI dimension where that is known.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/units.hpp"
#include "expr/expression.hpp"

namespace coldfield::expr {

struct Value {
  Expression re;
  Expression im;
  // Empty once unlike dimensions were added, as when a bare number stands for joules.
  std::optional<Dimension> dimension = dimension::none;
  double pi_power = 0;  // of the name pi among its factors; NaN with hbar or h, whose formulas have their own

  bool is_real() const { return im.equals(0); }
  // Fails, naming `use`, if it is complex.
  const Expression& real(std::string_view use) const;
};

Value operator+(const Value& a, const Value& b);
Value operator-(const Value& a, const Value& b);
Value operator*(const Value& a, const Value& b);
Value operator/(const Value& a, const Value& b);
Value operator-(const Value& a);
Value power(const Value& base, const Value& exponent);
// Whether it holds a temperature or a frequency that no constant has turned into an energy.
constexpr bool needs_h_or_kb(const Dimension& of) {
  return of.kelvin > 0 || (of.kilogram == 0 && of.second == -1);
}
// The dimension of a sum of, or a choice between, a and b.
std::optional<Dimension> common_dimension(const Value& a, const Value& b);

}  // namespace coldfield::expr
