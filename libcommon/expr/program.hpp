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

  bool has_jumps = false;  // whether it holds a comparison or a rounding

  explicit Program(const Expression& expression);

  // About how many multiplications each point of a line along `axis` costs.
  int cost_per_point(int axis) const;

  // CUDA source of the member function `Real name(const expr::Leaves&) const`, for a class with the arrays
  // `constants` and `arrays`, in which this program's start at the given places. So the source, and with it
  // the compiled kernel, is the same for all values. No text of the user's goes into it.
  std::string source(const std::string& name, std::size_t first_constant, std::size_t first_array) const;
};

}  // namespace coldfield::expr
