#include "expr/quantity.hpp"

#include "core/error.hpp"
#include "expr/parser.hpp"
#include "expr/unit_slips.hpp"

namespace coldfield::expr {
namespace {

// An example of a value, for the dimensions that must show their unit.
const char* example_with_unit(const Dimension& of) {
  if (of == dimension::length) return "a length, such as 25um or 100a0";
  if (of == dimension::time) return "a time, such as 5ms";
  return of == dimension::frequency ? "a frequency, such as 50Hz" : nullptr;
}

double finite_constant(const Expression& expression, const std::string& text) {
  if (!expression.is_constant()) fail("'", text, "' must not depend on position or time");
  if (!isfinite(expression.value())) fail("'", text, "' is not a finite number");
  return expression.value();
}

}  // namespace

std::string in_file_units(const std::string& text, const Dimension& dimension, const Scope& scope) {
  const Value value = parse(text, scope);
  const Expression& real = value.real(cat("'", text, "'"));
  const std::string formula =
      cat("(", split(text, ';').back().empty() ? text.substr(0, text.rfind(';')) : text, ")");
  if (!scope.units().is_si() || real.equals(0)) return formula;
  if (const char* example = example_with_unit(dimension);
      example != nullptr && value.dimension != dimension) {
    fail("on an SI grid, '", text, "' must have the unit of ", example);
  }
  if (dimension == dimension::frequency) return cat("(2*pi*", formula, ")");
  if (dimension == dimension::energy) {
    if (value.dimension == dimension::frequency) return cat("(2*pi*hbar*", formula, ")");
    if (value.dimension == dimension::temperature) return cat("(kB*", formula, ")");
    if (value.dimension && needs_h_or_kb(*value.dimension)) {
      fail("'", text, "' is not an energy; give each length its unit, or write h*50Hz or kB*3nK");
    }
  }
  return formula;
}

void refuse_unit_slips(const std::string& text, const Dimension& dimension, const Scope& scope) {
  if (scope.units().is_si()) refuse_wrong_size(text, parse_typed(text, scope), dimension);
}

std::string checked_formula(const std::string& text, const Dimension& dimension, const Scope& scope) {
  const std::string formula = in_file_units(text, dimension, scope);
  refuse_unit_slips(text, dimension, scope);
  return formula;
}

Expression in_kernel_units(const Expression& expression, const Dimension& dimension, const Units& units) {
  if (!units.is_si()) return expression;
  Expression scaled = expression.substitute(Op::t, units.scale(dimension::time) * Expression(Op::t));
  for (const Op axis : {Op::x, Op::y, Op::z}) {
    scaled = scaled.substitute(axis, units.scale(dimension::length) * Expression(axis));
  }
  return 1 / units.scale(dimension) * scaled;
}

double parse_quantity(const std::string& option, const std::string& text, const Dimension& dimension,
                      const Scope& scope) {
  return in_context(option, [&] {
    const Value value = parse(checked_formula(text, dimension, scope), scope);
    if (dimension == dimension::none && value.dimension.value_or(dimension) != dimension)
      fail("'", text, "' must be a pure number; remove its unit");
    return finite_constant(value.re, text) / scope.units().scale(dimension);
  });
}

std::vector<std::string> list_items(const std::string& option, const std::string& text, int count) {
  std::vector<std::string> items = split(text, ',');
  if (count > 0 && items.size() == 1) items.resize(count, std::string(items.front()));
  if (count > 0 && std::ssize(items) != count) {
    fail(option, " has ", items.size(), " values, but ", count, count == 1 ? " is" : " are", " needed here");
  }
  return items;
}

std::vector<double> parse_quantities(const std::string& option, const std::string& text,
                                     const Dimension& dimension, const Scope& scope, int count) {
  std::vector<double> values;
  for (const std::string& item : list_items(option, text, count)) {
    values.push_back(parse_quantity(option, item, dimension, scope));
  }
  return values;
}

double parse_number(const std::string& option, const std::string& text, const Dimension& dimension) {
  return in_context(option, [&] {
    const Value value = parse(text, Scope(0, Units{.mass = 1}));
    if (value.dimension != dimension::none && value.dimension != dimension) {
      fail("'", text, "' has the wrong unit; remove it or correct it");
    }
    return finite_constant(value.real(cat("'", text, "'")), text);
  });
}

std::vector<double> parse_numbers(const std::string& option, const std::string& text,
                                  const Dimension& dimension) {
  std::vector<double> values;
  for (const std::string& item : split(text, ',')) values.push_back(parse_number(option, item, dimension));
  return values;
}

}  // namespace coldfield::expr
