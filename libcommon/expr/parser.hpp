// Reads formulas. docs/expressions.md gives the language. An error points at its column.
#pragma once

#include <string>
#include <vector>

#include "expr/scope.hpp"

namespace coldfield::expr {

constexpr std::size_t max_formula_length = 100000;
constexpr int max_nesting = 200;

// "name = formula; ...; formula". Definitions may also open any pair of parentheses.
Value parse(const std::string& text, const Scope& scope);
// The same for what a user has just typed. In SI it also refuses the slips of unit_slips.hpp.
Value parse_typed(const std::string& text, const Scope& scope);
// "name = formula; ...", added to the scope. Returns the names.
std::vector<std::string> parse_definitions(const std::string& text, Scope& scope);

}  // namespace coldfield::expr
