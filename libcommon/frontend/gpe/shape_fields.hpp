#pragma once

#include <map>
#include <string>
#include <vector>

#include "expr/scope.hpp"

namespace coldfield::frontend {

// The value of a shape's option, such as "5,2,x=sin(t)": fields in their order, or by name.
// Each may be a formula in t and the parameters, and comes back as text for the shape's own formula.
class ShapeFields {
 public:
  // The first `per_axis` names take one value for all, or one each. `center` is the default of x, y and z.
  ShapeFields(std::string option, const std::string& text, const std::vector<std::string>& names,
              expr::Scope scope, const std::vector<std::string>& center = {}, std::size_t per_axis = 0);

  bool has(const std::string& name) const { return values_.contains(name); }
  // As it was typed.
  const std::string& text(const std::string& name) const;
  // In the files' units. Without a fallback it is required.
  std::string formula(const std::string& name, const Dimension& dimension,
                      const std::string& fallback = "") const;
  // The same for a size, which is an error if it is a constant that is not positive.
  std::string size(const std::string& name, const std::string& fallback = "") const;
  bool is_zero(const std::string& name) const;
  // "(x-(0.5))": an axis's coordinate from the shape's centre.
  std::string offset(int axis) const;
  // The same for the distance from the shape's z axis.
  std::string radial_offset() const;

 private:
  std::string option_;
  expr::Scope scope_;
  std::map<std::string, std::string> values_;
};

// prefix + x, y, z for each axis of a grid, then `more`.
std::vector<std::string> axis_fields(const std::string& prefix, int dims,
                                     const std::vector<std::string>& more = {});

// A kernel value as formula text in the files' units.
std::string literal(double value, const Dimension& dimension, const Units& units);

}  // namespace coldfield::frontend
