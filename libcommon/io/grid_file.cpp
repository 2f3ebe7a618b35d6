#include "io/grid_file.hpp"

#include <algorithm>

#include "core/error.hpp"

namespace coldfield::io {

void write_grid(const Group& root, const Grid& grid) {
  const double metres = grid.units.scale(dimension::length);
  std::vector<Index> points;
  std::vector<double> lengths;
  for (int axis = 0; axis < grid.dims; ++axis) {
    points.push_back(grid.points[axis]);
    lengths.push_back(grid.length[axis] * metres);
    std::vector<double> positions(grid.points[axis]);
    std::vector<double> wave_numbers(grid.points[axis]);
    for (Index i = 0; i < grid.points[axis]; ++i) {
      positions[i] = grid.position(axis, i) * metres;
      wave_numbers[i] = grid.wave_number(axis, i) / metres;
    }
    root.write(axis_names[axis], positions, grid.units.label(dimension::length)).make_scale();
    root.write(cat("k", axis_names[axis]), wave_numbers, grid.units.label(dimension::length.power(-1)))
        .make_scale();
  }
  root.set_integers("grid_points", points);
  root.set_numbers("grid_length", lengths);
  root.set_text("unit_system", grid.units.is_si() ? "SI" : "dimensionless");
  if (grid.units.is_si()) {
    root.set_number("mass", grid.units.mass);
    root.set_text("species", grid.units.species);
  }
}

bool has_grid(const Group& root) {
  return root.has_attribute("coldfield_format") && root.has_attribute("grid_points");
}

Grid read_grid(const Group& root) {
  if (!has_grid(root)) fail("'", root.file(), "' holds no grid; make one with gen-grid");
  Units units;
  if (root.text("unit_system") == "SI") units = {root.number("mass"), root.text("species")};
  std::vector<Index> points;
  for (const double count : root.numbers("grid_points")) points.push_back(parse_integer(exact(count)));
  std::vector<double> lengths = root.numbers("grid_length");
  for (double& length : lengths) length /= units.scale(dimension::length);
  return in_context(root.file(), [&] { return Grid(points, lengths, units); });
}

void require_grid(const Group& root, const Grid& grid, const std::string& owner) {
  const Grid found = read_grid(root);
  if (!found.matches(grid)) {
    fail("the grids do not match: '", root.file(), "' has ", found.describe(), ", but '", owner, "' has ",
         grid.describe(), "; make both from the same grid file");
  }
}

void attach_axes(const Group& root, const Dataset& dataset, int dims) {
  const int last = static_cast<int>(dataset.extents().size()) - 1;
  for (int axis = 0; axis < dims; ++axis) dataset.attach_scale(last - axis, root.dataset(axis_names[axis]));
}

void require_shape(const Dataset& dataset, const Grid& grid) {
  Extents found = dataset.extents();
  std::erase(found, 1);
  if (found == grid.extents()) return;
  std::ranges::reverse(found);
  fail(dataset.name(), " has the shape (", join(dataset.extents(), ", "), "), but the grid needs (",
       join(grid.extents(), ", "), ")",
       found == grid.extents() ? "; transpose it, as x is the last axis" : "; use a grid of its size");
}

}  // namespace coldfield::io
