// The functions that formulas may call, built from the operations.
#pragma once

#include <string>
#include <vector>

#include "expr/value.hpp"

namespace coldfield::expr {

bool is_function(const std::string& name);
// Fails on an unknown name or a wrong number of arguments.
Value call(const std::string& name, const std::vector<Value>& arguments);

}  // namespace coldfield::expr
