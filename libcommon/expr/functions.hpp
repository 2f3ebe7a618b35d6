// The functions that formulas may call, built from the operations.
#pragma once

#include <string>
#include <vector>

#include "expr/scope.hpp"

namespace coldfield::expr {

bool is_function(const std::string& name);
// Fails on an unknown name or a wrong number of arguments. Ylm(l, m) takes its direction from the scope.
Value call(const std::string& name, std::vector<Value> arguments, const Scope& scope);

}  // namespace coldfield::expr
