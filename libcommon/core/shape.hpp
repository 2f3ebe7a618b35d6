// The index space (member, z, y, x), x fastest. Axes that a grid lacks have one point.
#pragma once

#include "core/portable.hpp"

namespace coldfield {

// Three values, in x, y, z order.
template <class T>
struct Triple {
  T x;
  T y;
  T z;

  COLDFIELD_HD constexpr T operator[](int axis) const { return axis == 0 ? x : axis == 1 ? y : z; }
  COLDFIELD_HD constexpr T& operator[](int axis) { return axis == 0 ? x : axis == 1 ? y : z; }
  bool operator==(const Triple&) const = default;
};

struct Point {
  Triple<Index> at;
  Index member;
  Index index;  // into the whole array
};

struct Shape {
  Triple<Index> points{1, 1, 1};
  Index members = 1;

  COLDFIELD_HD constexpr Index member_size() const { return points.x * points.y * points.z; }
  COLDFIELD_HD constexpr Index size() const { return member_size() * members; }
  COLDFIELD_HD constexpr Index stride(int axis) const {
    return axis == 0 ? 1 : axis == 1 ? points.x : points.x * points.y;
  }
  COLDFIELD_HD constexpr Index lines(int axis) const { return size() / points[axis]; }

  COLDFIELD_HD constexpr Point point(Index index) const {
    const Index row = index / points.x;
    const Index plane = row / points.y;
    const Index member = plane / points.z;
    return {{index - row * points.x, row - plane * points.y, plane - member * points.z}, member, index};
  }
  // The index of the first point of a line along `axis`. Lines are numbered in memory order.
  COLDFIELD_HD constexpr Index line_start(int axis, Index line) const {
    const Index step = stride(axis);
    return line / step * step * points[axis] + line % step;
  }
  bool operator==(const Shape&) const = default;
};

// The signed wave number of entry m of an n-point transform: 0, 1, ..., -2, -1.
template <class Integer>
COLDFIELD_HD constexpr Integer signed_mode(Integer m, Integer n) {
  return 2 * m < n ? m : m - n;
}

}  // namespace coldfield
