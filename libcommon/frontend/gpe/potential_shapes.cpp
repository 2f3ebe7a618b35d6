#include <algorithm>

#include "core/error.hpp"
#include "frontend/gpe/shape_fields.hpp"
#include "frontend/gpe/shapes.hpp"

namespace coldfield::frontend {
namespace {

std::vector<std::string> with_center(std::vector<std::string> names, int dims,
                                     const std::vector<std::string>& named = {}) {
  const auto rest = axis_fields("", dims, named);
  names.insert(names.end(), rest.begin(), rest.end());
  return names;
}

}  // namespace

Term harmonic_trap(const ShapeContext& context, const std::string& text) {
  const int dims = context.grid.dims;
  const auto names = with_center(axis_fields("w", dims), dims);
  const ShapeFields fields("--harmonic", text, names, context.scope, context.center, dims);
  std::vector<std::string> parts;
  for (int axis = 0; axis < dims; ++axis) {
    parts.push_back(
        cat("mass/2*", fields.formula(names[axis], dimension::frequency), "^2*", fields.offset(axis), "^2"));
  }
  return context.term("V", "--harmonic", text, join(parts, " + "));
}

Term torus_trap(const ShapeContext& context, const std::string& text) {
  context.require_dims("--torus", 2);
  const int dims = context.grid.dims;
  std::vector<std::string> names{"radius", "radial", "axial", "tilt"};
  names.resize(dims == 3 ? 4 : 2);
  const ShapeFields fields("--torus", text, with_center(names, dims), context.scope, context.center);
  const std::string radial = fields.formula("radial", dimension::frequency);
  const std::string across = cat("(", radial, "*(", fields.radial_offset(), "-", fields.size("radius"), "))");
  if (dims == 2) return context.term("V", "--torus", text, cat("mass/2*", across, "^2"));
  const std::string along =
      cat("(", fields.formula("axial", dimension::frequency, radial), "*", fields.offset(2), ")");
  return context.term("V", "--torus", text,
                      cat("mass/2*(", across, "^2 + ", along, "^2 + 2*",
                          fields.formula("tilt", dimension::none, "0"), "*", across, "*", along, ")"));
}

Term box_trap(const ShapeContext& context, const std::string& text) {
  const Grid& grid = context.grid;
  const auto names = with_center(axis_fields("l", grid.dims), grid.dims, {"height", "edge"});
  const ShapeFields fields("--box", text, names, context.scope, context.center, grid.dims);
  std::string inside = "1";
  double highest = 0;
  for (int axis = 0; axis < grid.dims; ++axis) {
    if (fields.is_zero(names[axis])) continue;
    const std::string depth = cat("(", fields.size(names[axis]), "/2-abs(", fields.offset(axis), "))");
    inside += fields.has("edge") ? cat("*(1+tanh(", depth, "/", fields.size("edge"), "))/2")
                                 : cat("*(", depth, ">0)");
    highest = std::max(highest, square(grid.max_wave_number(axis)) / 2);
  }
  // By default the wall stops every wave that the grid can hold.
  const std::string height =
      fields.formula("height", dimension::energy, literal(highest, dimension::energy, grid.units));
  return context.term("V", "--box", text, cat(height, "*(1-", inside, ")"));
}

Term optical_lattice(const ShapeContext& context, const std::string& text) {
  const int dims = context.grid.dims;
  // The depth comes first, then one spacing for all axes or one for each.
  std::vector<std::string> items = split(text, ',');
  const ShapeFields depth("--lattice", items.front(), {"depth"}, context.scope);
  if (items.size() < 2) fail("--lattice needs a depth and a spacing, as in --lattice 10,1.5");
  items.erase(items.begin());
  const auto names = with_center(axis_fields("d", dims), dims);
  const ShapeFields fields("--lattice", join(items, ","), names, context.scope, context.center, dims);
  std::string sum = "0";
  for (int axis = 0; axis < dims; ++axis) {
    if (!fields.is_zero(names[axis]))
      sum += cat("+sin(pi/", fields.size(names[axis]), "*", fields.offset(axis), ")^2");
  }
  return context.term("V", "--lattice", text, cat(depth.formula("depth", dimension::energy), "*(", sum, ")"));
}

Term gaussian_beam(const ShapeContext& context, const std::string& text) {
  const int dims = context.grid.dims;
  const ShapeFields fields("--beam", text, with_center({"peak", "waist"}, dims, {"along", "wavelength"}),
                           context.scope, context.center);
  const std::string along = fields.has("along") ? lower_case(fields.text("along")) : "z";
  if (along != "x" && along != "y" && along != "z") fail("--beam along must be x, y or z, not '", along, "'");
  const std::string waist = fields.size("waist");
  std::string across = "0";
  std::string spread = "1";  // (w(z)/w0)^2
  for (int axis = 0; axis < dims; ++axis) {
    if (along != axis_names[axis]) {
      across += cat("+", fields.offset(axis), "^2");
    } else if (fields.has("wavelength")) {
      spread = cat("(1+(", fields.size("wavelength"), "/(pi*", waist, "^2)*", fields.offset(axis), ")^2)");
    }
  }
  return context.term("V", "--beam", text,
                      cat(fields.formula("peak", dimension::energy), "/", spread, "*exp(-2/", waist, "^2*(",
                          across, ")/", spread, ")"));
}

}  // namespace coldfield::frontend
