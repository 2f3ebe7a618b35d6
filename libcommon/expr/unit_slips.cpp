#include "expr/unit_slips.hpp"

#include <cmath>
#include <set>

#include "core/error.hpp"

namespace coldfield::expr {
namespace {

constexpr double most_bare_metres = 0.01;
// Of a function's argument, over a millimetre.
constexpr double least_change = 0.02;
constexpr double most_bare_joules = 1e-15;  // 7e7 K

// The ray from the origin lies along no likely lattice's rows.
double on_ray(Expression expression, double place, double time) {
  constexpr Triple<double> direction{1, 0.6180339887, 0.2360679775};
  for (int axis = 0; axis < 3; ++axis)
    expression = expression.substitute(coordinate(axis), place * direction[axis]);
  return expression.at(time);
}

}  // namespace

void refuse_bare_length(const Value& a, const Value& b) {
  for (const auto& [length, number] : {std::pair{a, b}, {b, a}}) {
    if (length.dimension != dimension::length || number.dimension != dimension::none ||
        !number.re.is_constant() || std::abs(number.re.value()) < most_bare_metres)
      continue;
    // x/5e-6 only looks like a length.
    if (const double size = std::abs(on_ray(length.re, 1e-6, 1)); size > 0 && size < 1e-3)
      fail("beside a length, ", number.re.value(), " would be in metres; give its unit, as in ",
           number.re.value(), "um");
  }
}

void refuse_flat_argument(const std::string& function, const Value& argument) {
  static const std::set<std::string> of_pure_numbers{"cos",  "cosh", "erf",  "erfc", "exp", "j0",  "j1",
                                                     "sech", "sin",  "sinc", "sinh", "tan", "tanh"};
  if (argument.dimension == dimension::none || !of_pure_numbers.contains(lower_case(function))) return;
  double change = 0;
  for (const Expression& part : {argument.re, argument.im}) {
    for (const double time : {0.0, 1.0}) {
      for (const double place : {-1e-3, 1e-5, 1e-3})
        change += std::abs(on_ray(part, place, time) - on_ray(part, 0, time)) / 4;
    }
  }
  if (change > 0 && change < least_change)
    fail("positions are in metres, so this ", function,
         " is flat over the cloud; divide by a length, as in x/5um");
}

void refuse_wrong_size(const std::string& text, const Value& value, const Dimension& due) {
  if (due != dimension::frequency && due != dimension::energy) return;
  if (value.dimension == dimension::frequency && value.pi_power == 1 && !value.re.varies_in_space())
    fail("'", text,
         "' has a factor of pi, but this option takes cycles a second, and brings its own 2 pi; "
         "divide the value by 2*pi, as in 50Hz for 2*pi*50Hz");
  if (due != dimension::energy || !value.dimension || value.dimension->kilogram != 0 ||
      needs_h_or_kb(*value.dimension))
    return;
  for (const double time : {0.0, 1e-3}) {
    if (const double joules = std::abs(on_ray(value.re, 1e-6, time)); joules > most_bare_joules)
      fail("'", text, "' would be ", rounded(joules, 4),
           " J; give the energy a unit such as Hz or nK, and each length its own");
  }
}

}  // namespace coldfield::expr
