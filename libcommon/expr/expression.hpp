#pragma once

#include <memory>
#include <vector>

#include "core/shape.hpp"
#include "device/buffer.hpp"
#include "expr/operations.hpp"

namespace coldfield::expr {

// Imported values, one for each point of a grid, on the host.
struct Array {
  Triple<Index> points;
  Buffer<double> values;
};

// The bit of a leaf in a set of dependencies.
constexpr unsigned bit(Op leaf) { return 1U << static_cast<unsigned>(leaf); }
constexpr unsigned position_bits = bit(Op::x) | bit(Op::y) | bit(Op::z);
constexpr Op coordinate(int axis) { return static_cast<Op>(static_cast<int>(Op::x) + axis); }

// A real function of x, y, z and t. It is immutable, cheap to copy, and folds constants as it is built.
class Expression {
 public:
  static constexpr int max_depth = 4000;

  Expression(double constant = 0);  // NOLINT(google-explicit-constructor)
  explicit Expression(Op leaf);
  explicit Expression(std::shared_ptr<const Array> array);
  static Expression make(Op op, const std::vector<Expression>& operands);

  Op op() const;
  const std::vector<Expression>& operands() const;
  double value() const;  // of a constant
  const std::shared_ptr<const Array>& array() const;
  const void* identity() const { return node_.get(); }

  // The leaves below it. An array counts as depending on all three coordinates.
  unsigned dependencies() const;
  bool depends_on(Op leaf) const { return (dependencies() & bit(leaf)) != 0; }
  bool varies_in_space() const { return (dependencies() & position_bits) != 0; }
  bool is_constant() const { return op() == Op::constant; }
  bool equals(double constant) const { return is_constant() && value() == constant; }

  Expression substitute(Op leaf, const Expression& replacement) const;
  // The value of an expression that does not vary in space.
  double at(double time, double member = 0) const;

 private:
  struct Node;
  std::shared_ptr<const Node> node_;
};

inline Expression operator+(const Expression& a, const Expression& b) {
  return Expression::make(Op::add, {a, b});
}
inline Expression operator-(const Expression& a, const Expression& b) {
  return Expression::make(Op::subtract, {a, b});
}
inline Expression operator*(const Expression& a, const Expression& b) {
  return Expression::make(Op::multiply, {a, b});
}
inline Expression operator/(const Expression& a, const Expression& b) {
  return Expression::make(Op::divide, {a, b});
}
inline Expression operator-(const Expression& a) { return Expression::make(Op::negate, {a}); }

}  // namespace coldfield::expr
