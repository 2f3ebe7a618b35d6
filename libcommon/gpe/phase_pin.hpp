// Holding the phase: psi = f u, with u fixed and f real.
#pragma once

#include <cmath>

#include "core/complex.hpp"
#include "core/shape.hpp"

namespace coldfield::gpe {

// u at a point. It is 0 on a node, which holds the node there. A dark soliton's node needs that even when
// it lies between points, or it slides away as f changes sign at one point after another: it is held at the
// nearer point. A vortex is held by the phase around it.
COLDFIELD_HD Complex pinned_phase(const Complex* psi, const Shape& shape, const Point& point) {
  const Complex here = psi[point.index];
  bool between_opposites = false;
  bool nearest_to_a_node = false;
  bool locally_real = true;
  for (int axis = 0; axis < 3; ++axis) {
    const Index n = shape.points[axis];
    const auto neighbour = [&](Index offset) {
      return psi[point.index + ((point.at[axis] + offset) % n - point.at[axis]) * shape.stride(axis)];
    };
    between_opposites = between_opposites || real_dot(neighbour(1), neighbour(n - 1)) < 0;
    for (int side = 0; side < 2; ++side) {
      const Complex other = neighbour(side == 0 ? 1 : n - 1);
      const Complex product = conj(here) * other;
      const bool nearer = side == 0 ? abs2(here) <= abs2(other) : abs2(here) < abs2(other);
      nearest_to_a_node = nearest_to_a_node || (product.re < 0 && nearer);
      locally_real = locally_real && fabs(product.im) <= 1e-6 * fabs(product.re);
    }
  }
  const double size = hypot(here.re, here.im);
  if (size < 1e-300) return {between_opposites ? 0.0 : 1.0, 0};
  return here * (nearest_to_a_node && locally_real ? 0 : 1 / size);
}

}  // namespace coldfield::gpe
