#pragma once

#include <memory>
#include <string>
#include <vector>

#include "expr/expression.hpp"

namespace coldfield::expr {

struct Instruction {
  Op op;
  // Earlier instructions, or constant number ~operand if negative. An array's first is its number.
  Triple<int> operands;
  unsigned dependencies;
};

// An expression as a straight list of instructions, with common parts computed once.
struct Program {
  static constexpr int max_instructions = 20000;

  std::vector<Instruction> instructions;  // the last gives the result
  std::vector<double> constants;
  std::vector<std::shared_ptr<const Array>> arrays;

  explicit Program(const Expression& expression);

  // About how many multiplications each point of a line along `axis` costs.
  int cost_per_point(int axis) const;

  // CUDA source of `Real name(double x, double y, double z, double t, double member, const double* c)`,
  // for a program with no arrays. Constant k is c[first_constant + k], so that the source, and with it the
  // compiled kernel, is the same for all values. No text of the user's goes into it.
  std::string source(const std::string& name, int first_constant) const;
};

}  // namespace coldfield::expr
