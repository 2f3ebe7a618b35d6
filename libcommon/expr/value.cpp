#include "expr/value.hpp"

#include <algorithm>

#include "core/error.hpp"

namespace coldfield::expr {
namespace {

std::optional<Dimension> product_dimension(const Value& a, const Value& b, double power_of_b) {
  if (!a.dimension || !b.dimension) return std::nullopt;
  return *a.dimension * b.dimension->power(power_of_b);
}

// A bare number may stand for joules, but Hz and K need h and kB before they can be added to an energy.
std::optional<Dimension> sum_dimension(const Value& a, const Value& b) {
  const auto common = common_dimension(a, b);
  const auto needs_constant = [](const Value& term) {
    return term.dimension && needs_h_or_kb(*term.dimension);
  };
  if (!common && (needs_constant(a) || needs_constant(b))) {
    fail(
        "the terms of this sum have different units; give each its unit, and write energies as h*50Hz or "
        "kB*3nK");
  }
  return common;
}

Value complex_power(const Value& base, const Value& exponent) {
  const double n = exponent.re.is_constant() && exponent.is_real() ? exponent.re.value() : 0.5;
  if (n == floor(n) && fabs(n) <= 1024) {
    if (n == 0) return {1.0};
    if (n < 0) return Value{1.0} / complex_power(base, {-n});
    return fmod(n, 2) == 1 ? complex_power(base, {n - 1}) * base : complex_power(base * base, {n / 2});
  }
  // exp(exponent log(base)), on the principal branch
  const Value logarithm{0.5 * Expression::make(Op::log, {base.re * base.re + base.im * base.im}),
                        Expression::make(Op::atan2, {base.im, base.re})};
  const Value product = exponent * logarithm;
  const Expression size = Expression::make(Op::exp, {product.re});
  return {size * Expression::make(Op::cos, {product.im}), size * Expression::make(Op::sin, {product.im})};
}

}  // namespace

const Expression& Value::real(std::string_view use) const {
  if (!is_real()) fail(use, " must be real; take real(), imag() or abs() of it");
  return re;
}

std::optional<Dimension> common_dimension(const Value& a, const Value& b) {
  if (a.re.equals(0) && a.is_real()) return b.dimension;
  if ((b.re.equals(0) && b.is_real()) || a.dimension == b.dimension) return a.dimension;
  return std::nullopt;
}

Value operator+(const Value& a, const Value& b) {
  return {a.re + b.re, a.im + b.im, sum_dimension(a, b), std::min(a.pi_power, b.pi_power)};
}

Value operator-(const Value& a, const Value& b) {
  return {a.re - b.re, a.im - b.im, sum_dimension(a, b), std::min(a.pi_power, b.pi_power)};
}

Value operator-(const Value& a) { return {-a.re, a.is_real() ? a.im : -a.im, a.dimension, a.pi_power}; }

Value operator*(const Value& a, const Value& b) {
  const double pi_power = a.pi_power + b.pi_power;
  if (a.is_real() && b.is_real()) return {a.re * b.re, 0.0, product_dimension(a, b, 1), pi_power};
  return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re, product_dimension(a, b, 1), pi_power};
}

Value operator/(const Value& a, const Value& b) {
  const double pi_power = a.pi_power - b.pi_power;
  if (b.is_real())
    return {a.re / b.re, a.is_real() ? a.im : a.im / b.re, product_dimension(a, b, -1), pi_power};
  const Value numerator = a * Value{b.re, -b.im};
  const Expression size = b.re * b.re + b.im * b.im;
  return {numerator.re / size, numerator.im / size, product_dimension(a, b, -1), pi_power};
}

Value power(const Value& base, const Value& exponent) {
  Value result = base.is_real() && exponent.is_real()
                     ? Value{Expression::make(Op::power, {base.re, exponent.re})}
                     : complex_power(base, exponent);
  result.dimension = std::nullopt;
  result.pi_power = exponent.re.is_constant() ? base.pi_power * exponent.re.value() : 0;
  if (base.dimension == dimension::none) result.dimension = dimension::none;
  if (base.dimension && exponent.re.is_constant())
    result.dimension = base.dimension->power(exponent.re.value());
  return result;
}

}  // namespace coldfield::expr
