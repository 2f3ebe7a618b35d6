#include "expr/program.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <map>
#include <unordered_map>
#include <unordered_set>

#include "core/error.hpp"

namespace coldfield::expr {
namespace {

bool has_jumps(const Expression& expression, std::unordered_set<const void*>& seen) {
  if (!seen.insert(expression.identity()).second) return false;
  return expression.op() >= Op::floor ||
         std::ranges::any_of(expression.operands(), [&](const auto& part) { return has_jumps(part, seen); });
}

class Builder {
 public:
  Builder(Program& program, const Expression& root) : program_(program) {
    std::unordered_set<const void*> seen;
    program.has_jumps = has_jumps(root, seen);
    if (const int result = visit(root); result < 0) emit({Op::constant, {result, result, result}, 0});
  }

 private:
  int constant(double value) {
    const auto [entry, added] = constants_.emplace(std::bit_cast<std::uint64_t>(value), constants_.size());
    if (added) program_.constants.push_back(value);
    return ~entry->second;
  }

  int emit(const Instruction& instruction) {
    const auto& [a, b, c] = instruction.operands;
    const auto [entry, added] =
        emitted_.emplace(std::array{static_cast<int>(instruction.op), a, b, c}, emitted_.size());
    if (added) program_.instructions.push_back(instruction);
    if (entry->second >= Program::max_instructions) {
      fail("the formula has over ", Program::max_instructions, " operations; import an array instead");
    }
    return entry->second;
  }

  int visit(const Expression& part) {
    if (part.is_constant()) return constant(part.value());
    if (const auto found = visited_.find(part.identity()); found != visited_.end()) return found->second;
    Instruction instruction{part.op(), {0, 0, 0}, part.dependencies()};
    const auto& operands = part.operands();
    if (part.op() == Op::array) {
      instruction.operands.x = static_cast<int>(program_.arrays.size());
      program_.arrays.push_back(part.array());
    } else if (part.op() == Op::divide && operands[1].is_constant() && !program_.has_jumps) {
      // With jumps, this last-digit change could move an edge by a whole point.
      const int numerator = visit(operands[0]);
      instruction = {
          Op::multiply, {numerator, constant(1 / operands[1].value()), numerator}, part.dependencies()};
    } else if (!operands.empty()) {
      // Unused operands repeat the first, so that interpreters can load all three.
      for (int k = 0; k < 3; ++k) instruction.operands[k] = visit(operands[k < std::ssize(operands) ? k : 0]);
    }
    return visited_[part.identity()] = emit(instruction);
  }

  Program& program_;
  std::map<std::uint64_t, int> constants_;
  std::map<std::array<int, 4>, int> emitted_;
  std::unordered_map<const void*, int> visited_;
};

}  // namespace

Program::Program(const Expression& expression) { Builder(*this, expression); }

int Program::cost_per_point(int axis) const {
  int cost = 0;
  for (const Instruction& instruction : instructions) {
    const Op op = instruction.op;
    const bool cheap =
        (op <= Op::negate && op != Op::divide) || op >= Op::floor || (op >= Op::abs && op <= Op::max);
    if ((instruction.dependencies & bit(coordinate(axis))) != 0) cost += cheap ? 1 : 20;
  }
  return cost;
}

std::string Program::source(const std::string& name, std::size_t first_constant,
                            std::size_t first_array) const {
  // Parts that are the same everywhere keep double precision, as t grows large. So does everything if
  // products of the constants, such as SI ones, could leave the range of a float.
  const bool moderate =
      std::ranges::all_of(constants, [](double c) { return c == 0 || fabs(log10(fabs(c))) < 6; });
  const auto operand = [&](int k) {
    return k < 0 ? cat("constants[", first_constant + ~k, "]") : cat("r", k);
  };
  std::string text = cat("COLDFIELD_HD Real ", name, "(const expr::Leaves<Real>& at) const {\n");
  for (std::size_t i = 0; i < instructions.size(); ++i) {
    const auto& [op, operands, dependencies] = instructions[i];
    const char* type = moderate && (dependencies & position_bits) != 0 ? "Real" : "double";
    text += cat("  const ", type, " r", i, " = ");
    switch (op) {
      case Op::x: text += "at.position.x;\n"; break;
      case Op::y: text += "at.position.y;\n"; break;
      case Op::z: text += "at.position.z;\n"; break;
      case Op::t: text += "at.time;\n"; break;
      case Op::member: text += "at.member;\n"; break;
      case Op::array: text += cat("arrays[", first_array + operands.x, "][at.index];\n"); break;
      default:
        text += cat("expr::apply<", type, ">(expr::Op(", static_cast<int>(op), "), ", operand(operands.x),
                    ", ", operand(operands.y), ", ", operand(operands.z), ");\n");
    }
  }
  return cat(text, "  return r", instructions.size() - 1, ";\n}\n");
}

}  // namespace coldfield::expr
