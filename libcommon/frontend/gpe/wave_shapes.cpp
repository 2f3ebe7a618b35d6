#include <algorithm>
#include <cstdlib>

#include "core/error.hpp"
#include "expr/quantity.hpp"
#include "frontend/gpe/shape_fields.hpp"
#include "frontend/gpe/shapes.hpp"

namespace coldfield::frontend {
namespace {

// ((x + i sgn(l) y)/unit)^|l|. A user's parameter may have taken the name i.
std::string winding_factor(const ShapeContext& context, const ShapeFields& fields, int winding,
                           const std::string& unit) {
  context.require_dims("--winding", 2);
  return cat("(complex(", fields.offset(0), ",", winding < 0 ? "-" : "", fields.offset(1), ")/", unit, ")^",
             std::abs(winding));
}

}  // namespace

std::string gaussian_cloud(const ShapeContext& context, const std::string& text, int winding) {
  const int dims = context.grid.dims;
  const auto names = axis_fields("s", dims);
  const ShapeFields fields("--gaussian", text, names, context.scope, context.center, dims);
  std::string exponent = "0";
  for (int axis = 0; axis < dims; ++axis)
    exponent += cat("-(", fields.offset(axis), "/", fields.size(names[axis]), ")^2/2");
  return cat(winding == 0 ? "1" : winding_factor(context, fields, winding, fields.size("sx")), "*exp(",
             exponent, ")");
}

std::string torus_cloud(const ShapeContext& context, const std::string& text) {
  context.require_dims("--torus", 2);
  std::vector<std::string> names{"radius", "radial", "axial"};
  names.resize(context.grid.dims);
  const ShapeFields fields("--torus", text, names, context.scope, context.center);
  const std::string radial = fields.size("radial");
  const std::string along =
      context.grid.dims == 3 ? cat("-(", fields.offset(2), "/", fields.size("axial", radial), ")^2/2") : "";
  return cat("exp(-((", fields.radial_offset(), "-", fields.size("radius"), ")/", radial, ")^2/2", along,
             ")");
}

std::string central_vortex(const ShapeContext& context, int winding) {
  const Grid& grid = context.grid;
  const ShapeFields fields("--winding", "0", {"unused"}, context.scope, context.center);
  const std::string core =
      literal(2 * std::max(grid.spacing(0), grid.spacing(1)), dimension::length, grid.units);
  return winding_factor(context, fields, winding, cat("hypot(", fields.radial_offset(), ",", core, ")"));
}

std::string plane_wave(const ShapeContext& context, const std::string& momentum) {
  const Grid& grid = context.grid;
  const auto values =
      expr::parse_quantities("--momentum", momentum, dimension::momentum, context.scope, grid.dims);
  std::string phase = "0";
  for (int axis = 0; axis < grid.dims; ++axis) {
    if (std::abs(values[axis]) >= grid.max_wave_number(axis)) {
      fail("--momentum along ", axis_names[axis], " is beyond the grid's largest, ",
           grid.units.show(grid.max_wave_number(axis), dimension::momentum), "; use more points");
    }
    phase += cat("+", literal(values[axis], dimension::momentum, grid.units), "/hbar*", axis_names[axis]);
  }
  return cat("exp(complex(0,", phase, "))");
}

}  // namespace coldfield::frontend
