// A bare number is in SI base units. These refuse the formulas in which nobody can have meant that. They
// judge only what a user has just typed: the terms of a file always open.
#pragma once

#include <string>

#include "expr/value.hpp"

namespace coldfield::expr {

// The two sides of a sum or a comparison, as in x - 3.
void refuse_bare_length(const Value& a, const Value& b);
// As in sin(x).
void refuse_flat_argument(const std::string& function, const Value& argument);
// 2*pi*50Hz where the option brings its own 2 pi, and 500 for an energy.
void refuse_wrong_size(const std::string& text, const Value& value, const Dimension& due);

}  // namespace coldfield::expr
