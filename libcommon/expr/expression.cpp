#include "expr/expression.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <unordered_map>

#include "core/error.hpp"

namespace coldfield::expr {

struct Expression::Node {
  Op op = Op::constant;
  double value = 0;
  unsigned dependencies = 0;
  int depth = 0;
  std::vector<Expression> operands;
  std::shared_ptr<const Array> array;
};

namespace {

// By repeated squaring, which is faster than pow and defined for a negative base.
Expression integer_power(const Expression& base, int exponent) {
  if (exponent < 0) return 1.0 / integer_power(base, -exponent);
  if (exponent == 0) return 1.0;
  if (exponent % 2 == 1) return integer_power(base, exponent - 1) * base;
  if (base.op() == Op::sqrt) return integer_power(base.operands()[0], exponent / 2);
  return integer_power(base * base, exponent / 2);
}

std::optional<Expression> simplified_product(const Expression& a, const Expression& b) {
  if (b.is_constant()) return b * a;
  if (!a.is_constant()) return std::nullopt;
  if (a.equals(0)) return a;
  if (a.equals(1)) return b;
  if (b.op() == Op::multiply && b.operands()[0].is_constant()) return a * b.operands()[0] * b.operands()[1];
  return std::nullopt;
}

// At least one operand is not a constant.
std::optional<Expression> simplified(Op op, const std::vector<Expression>& operands) {
  const Expression& a = operands.front();
  const Expression& b = operands.back();
  if (op == Op::multiply) return simplified_product(a, b);
  if (op == Op::add && a.equals(0)) return b;
  if ((op == Op::add || op == Op::subtract) && b.equals(0)) return a;
  if (op == Op::subtract && a.equals(0)) return -b;
  if (op == Op::divide && (b.equals(1) || a.equals(0))) return a;
  if (op == Op::select && a.is_constant()) return operands[a.equals(0) ? 2 : 1];
  if (op == Op::power && b.equals(0.5)) return Expression::make(Op::sqrt, {a});
  if (op == Op::power && b.is_constant() && fabs(b.value()) <= 64 && b.value() == floor(b.value())) {
    return integer_power(a, static_cast<int>(b.value()));
  }
  return std::nullopt;
}

}  // namespace

Expression::Expression(double constant) : node_(std::make_shared<Node>(Node{.value = constant})) {}

Expression::Expression(Op leaf)
    : node_(std::make_shared<Node>(Node{.op = leaf, .dependencies = bit(leaf)})) {}

Expression::Expression(std::shared_ptr<const Array> array)
    : node_(std::make_shared<Node>(Node{
          .op = Op::array, .dependencies = bit(Op::array) | position_bits, .array = std::move(array)})) {}

Expression Expression::make(Op op, const std::vector<Expression>& operands) {
  if (std::ranges::all_of(operands, &Expression::is_constant)) {
    std::array<double, 3> values{};
    std::ranges::transform(operands, values.begin(), &Expression::value);
    return apply(op, values[0], values[1], values[2]);
  }
  if (const auto simpler = simplified(op, operands)) return *simpler;
  Node node{.op = op, .operands = operands};
  for (const Expression& operand : operands) {
    node.dependencies |= operand.dependencies();
    node.depth = std::max(node.depth, operand.node_->depth + 1);
  }
  if (node.depth > max_depth)
    fail("the formula chains over ", max_depth, " operations; import an array instead");
  Expression made;
  made.node_ = std::make_shared<Node>(std::move(node));
  return made;
}

Op Expression::op() const { return node_->op; }
const std::vector<Expression>& Expression::operands() const { return node_->operands; }
double Expression::value() const { return node_->value; }
const std::shared_ptr<const Array>& Expression::array() const { return node_->array; }
unsigned Expression::dependencies() const { return node_->dependencies; }

Expression Expression::substitute(Op leaf, const Expression& replacement) const {
  std::unordered_map<const void*, Expression> done;
  const auto visit = [&](const auto& self, const Expression& part) -> Expression {
    if (part.op() == leaf) return replacement;
    if (!part.depends_on(leaf) || part.operands().empty()) return part;
    if (const auto found = done.find(part.identity()); found != done.end()) return found->second;
    std::vector<Expression> operands;
    for (const Expression& operand : part.operands()) operands.push_back(self(self, operand));
    return done[part.identity()] = make(part.op(), operands);
  };
  return visit(visit, *this);
}

double Expression::at(double time, double member) const {
  return substitute(Op::t, time).substitute(Op::member, member).value();
}

}  // namespace coldfield::expr
