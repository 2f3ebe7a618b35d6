#include "core/grid.hpp"

#include <cmath>
#include <utility>

#include "core/error.hpp"

namespace coldfield {

Grid::Grid(const std::vector<Index>& counts, const std::vector<double>& lengths, Units units)
    : units(std::move(units)) {
  dims = static_cast<int>(counts.size());
  if (dims < 1 || dims > 3) fail("a grid has 1 to 3 axes, not ", dims);
  if (lengths.size() != counts.size()) fail(dims, " point counts need as many lengths, not ", lengths.size());
  double total = 1;
  for (int axis = 0; axis < dims; ++axis) {
    points[axis] = counts[axis];
    length[axis] = lengths[axis];
    if (points[axis] < 2 || points[axis] > max_axis_points) {
      fail("the ", axis_names[axis], " axis has ", points[axis], " points; use 2 to ", max_axis_points);
    }
    if (!(length[axis] >= 1e-30 && length[axis] <= 1e30)) {
      fail("the ", axis_names[axis], " length must be positive and within 1e-30 to 1e30, not ", length[axis]);
    }
    total *= static_cast<double>(points[axis]);
  }
  if (total > static_cast<double>(max_points)) {
    fail("one state on this grid needs ", readable_bytes(16 * total), "; use at most 2^40 points");
  }
}

std::vector<Index> Grid::extents() const {
  std::vector<Index> extents;
  for (int axis = dims - 1; axis >= 0; --axis) extents.push_back(points[axis]);
  return extents;
}

std::string Grid::describe() const {
  std::vector<Index> counts;
  std::vector<double> lengths;
  for (int axis = 0; axis < dims; ++axis) {
    counts.push_back(points[axis]);
    lengths.push_back(length[axis] * units.scale(dimension::length));
  }
  const std::string atom = units.species.empty() ? cat(units.mass, " kg") : units.species;
  return cat(join(counts, " x "), " points on ", join(lengths, " x "), units.is_si() ? " m, " + atom : "");
}

bool Grid::matches(const Grid& other) const {
  const auto close = [](double a, double b) { return std::abs(a - b) <= 1e-12 * std::abs(a); };
  return dims == other.dims && points == other.points && close(length.x, other.length.x) &&
         close(length.y, other.length.y) && close(length.z, other.length.z) &&
         close(units.mass, other.units.mass);
}

Index next_fast_size(Index points) {
  for (Index candidate = points < 2 ? 2 : points + points % 2;; candidate += 2) {
    Index rest = candidate;
    for (const Index factor : {2, 3, 5}) {
      while (rest % factor == 0) rest /= factor;
    }
    if (rest == 1) return candidate;
  }
}

Box halved(const Box& fine, Index least_points) {
  Box box = fine;
  for (int axis = 0; axis < box.dims; ++axis) {
    if (box.points[axis] >= 2 * least_points) box.points[axis] = next_fast_size(box.points[axis] / 2);
  }
  return box;
}

}  // namespace coldfield
