// Option values with units, such as `25um` or `50Hz*min(t/5ms, 1)`.
#pragma once

#include <string>
#include <vector>

#include "expr/scope.hpp"

namespace coldfield::expr {

// Turns an option's value, of the dimension that is due, into a parenthesised formula in the files' units. In
// SI, a length, time or frequency needs its unit; a frequency becomes angular; and an energy may be given in
// Hz (times h) or K (times kB).
std::string in_file_units(const std::string& text, const Dimension& dimension, const Scope& scope);
// For what a user has just typed. See unit_slips.hpp.
void refuse_unit_slips(const std::string& text, const Dimension& dimension, const Scope& scope);
// Both of those.
std::string checked_formula(const std::string& text, const Dimension& dimension, const Scope& scope);

// Turns an expression in the files' units, with that dimension, into kernel units: its arguments too.
Expression in_kernel_units(const Expression& expression, const Dimension& dimension, const Units& units);

// A finite constant, in kernel units. Errors name `option`.
double parse_quantity(const std::string& option, const std::string& text, const Dimension& dimension,
                      const Scope& scope);
// A list of them. With `count` > 0 it must have that many, or one that stands for all.
std::vector<double> parse_quantities(const std::string& option, const std::string& text,
                                     const Dimension& dimension, const Scope& scope, int count = 0);
// The items of such a list, as text.
std::vector<std::string> list_items(const std::string& option, const std::string& text, int count);

// A constant in SI base units, for tools that have no grid: "2e-6", "2um" and "pi/4" all read.
double parse_number(const std::string& option, const std::string& text, const Dimension& dimension = {});
std::vector<double> parse_numbers(const std::string& option, const std::string& text,
                                  const Dimension& dimension = {});

}  // namespace coldfield::expr
