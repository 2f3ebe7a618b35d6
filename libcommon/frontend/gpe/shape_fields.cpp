#include "frontend/gpe/shape_fields.hpp"

#include <algorithm>
#include <span>

#include "core/error.hpp"
#include "core/grid.hpp"
#include "expr/parser.hpp"
#include "expr/quantity.hpp"

namespace coldfield::frontend {

ShapeFields::ShapeFields(std::string option, const std::string& text, const std::vector<std::string>& names,
                         expr::Scope scope, const std::vector<std::string>& center, std::size_t per_axis)
    : option_(std::move(option)), scope_(std::move(scope)) {
  for (std::size_t axis = 0; axis < center.size(); ++axis)
    values_[axis_names[static_cast<int>(axis)]] = center[axis];
  std::vector<std::string> in_order;
  for (const std::string& item : split(text, ',')) {
    const auto sign = item.find('=');
    const std::string name = lower_case(trim(item.substr(0, sign)));
    const bool named = sign != std::string::npos &&
                       name.find_first_not_of("abcdefghijklmnopqrstuvwxyz_") == std::string::npos;
    if (named && std::ranges::count(names, name) == 0)
      fail(option_, " has no field '", name, "' here; it takes ", join(names, ", "));
    if (named)
      values_[name] = trim(item.substr(sign + 1));
    else
      in_order.push_back(item);
  }
  // The centre is given by name only, so that a list made for another grid is not misread.
  const auto room = static_cast<std::size_t>(std::ranges::find(names, "x") - names.begin());
  if (per_axis > 0 && !in_order.empty())
    in_order = expr::list_items(option_, join(in_order, ","), static_cast<int>(per_axis));
  if (in_order.size() > room)
    fail(option_, " has ", in_order.size(), " values, but here it takes ",
         join(std::span(names).first(room), ","));
  for (std::size_t i = 0; i < in_order.size(); ++i) values_.emplace(names[i], in_order[i]);
}

const std::string& ShapeFields::text(const std::string& name) const {
  if (!has(name)) fail(option_, " needs a value for ", name, "; see --help");
  return values_.at(name);
}

std::string ShapeFields::formula(const std::string& name, const Dimension& dimension,
                                 const std::string& fallback) const {
  if (!has(name) && !fallback.empty()) return fallback;
  const std::string& given = text(name);
  return in_context(cat(option_, " ", name), [&] {
    if (expr::parse(given, scope_).re.varies_in_space())
      fail("'", given, "' may depend on t, but not on position");
    return expr::checked_formula(given, dimension, scope_);
  });
}

std::string ShapeFields::size(const std::string& name, const std::string& fallback) const {
  const std::string checked = formula(name, dimension::length, fallback);
  const expr::Expression value = expr::parse(checked, scope_).re;
  if (value.is_constant() && !(value.value() > 0))
    fail(option_, " ", name, " must be positive, not ", text(name));
  return checked;
}

bool ShapeFields::is_zero(const std::string& name) const { return text(name) == "0"; }

std::string ShapeFields::offset(int axis) const {
  const std::string name = axis_names[axis];
  return has(name) ? cat("(", name, "-", formula(name, dimension::length), ")") : name;
}

std::string ShapeFields::radial_offset() const { return cat("hypot(", offset(0), ",", offset(1), ")"); }

std::vector<std::string> axis_fields(const std::string& prefix, int dims,
                                     const std::vector<std::string>& more) {
  std::vector<std::string> names;
  for (int axis = 0; axis < dims; ++axis) names.push_back(prefix + axis_names[axis]);
  names.insert(names.end(), more.begin(), more.end());
  return names;
}

std::string literal(double value, const Dimension& dimension, const Units& units) {
  return cat("(", exact(value * units.scale(dimension)), ")");
}

}  // namespace coldfield::frontend
