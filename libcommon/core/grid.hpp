// A periodic box of one to three dimensions, with x_i = -L/2 + i L/N.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "core/shape.hpp"
#include "core/units.hpp"

namespace coldfield {

constexpr Triple<const char*> axis_names{"x", "y", "z"};

// The part of a grid that kernels use, in kernel units. An axis that it lacks has one point, at 0.
struct Box {
  int dims = 0;
  Triple<Index> points{1, 1, 1};
  Triple<double> length{0, 0, 0};

  COLDFIELD_HD double spacing(int axis) const { return length[axis] / static_cast<double>(points[axis]); }
  COLDFIELD_HD double position(int axis, Index i) const {
    return (static_cast<double>(i) - 0.5 * static_cast<double>(points[axis])) * spacing(axis);
  }
  COLDFIELD_HD Triple<double> position(const Triple<Index>& at) const {
    return {position(0, at.x), position(1, at.y), position(2, at.z)};
  }
  COLDFIELD_HD double mode_spacing(int axis) const { return axis < dims ? 2 * pi / length[axis] : 0; }
  // In the order of a transform's output.
  COLDFIELD_HD double wave_number(int axis, Index m) const {
    return static_cast<double>(signed_mode(m, points[axis])) * mode_spacing(axis);
  }
  COLDFIELD_HD double max_wave_number(int axis) const { return axis < dims ? pi / spacing(axis) : 0; }
  // k^2/2 of the longest wave that fits the box, and of the corner of the spectrum.
  double least_kinetic_energy() const {
    return square(2 * pi / std::max({length.x, length.y, length.z})) / 2;
  }
  double greatest_kinetic_energy() const {
    return (square(max_wave_number(0)) + square(max_wave_number(1)) + square(max_wave_number(2))) / 2;
  }
  COLDFIELD_HD double cell_volume() const {
    return spacing(0) * (dims > 1 ? spacing(1) : 1) * (dims > 2 ? spacing(2) : 1);
  }
  COLDFIELD_HD Shape shape(Index members = 1) const { return {points, members}; }
  COLDFIELD_HD Index size() const { return shape().size(); }
};

struct Grid : Box {
  static constexpr Index max_axis_points = Index{1} << 26;
  static constexpr Index max_points = Index{1} << 40;

  Units units;

  Grid() = default;
  // `lengths` are in kernel units. Checks the limits above.
  Grid(const std::vector<Index>& counts, const std::vector<double>& lengths, Units units = {});

  // Slowest axis first, as in the files.
  std::vector<Index> extents() const;
  // "256 x 192 points on 24 x 18"
  std::string describe() const;
  bool matches(const Grid& other) const;
};

// The least even count from `points` up with no prime factor above 5.
Index next_fast_size(Index points);
// The same box with about half the points, on each axis that keeps `least_points` or more.
Box halved(const Box& fine, Index least_points);

}  // namespace coldfield
