// Holding the phase: psi = f u with u fixed and f real.
#pragma once

#include <cmath>

#include "core/complex.hpp"
#include "core/shape.hpp"

namespace coldfield::gpe {

// u is 0 at a node that lies on a grid point. Beside a node between points it is stored doubled, and f may
// not go negative there, or the node would slide away by changing the sign of one point after another.
struct PhasePin {
  const Complex* phase;  // null if the phase is free

  COLDFIELD_HD static Complex phase_at(const Complex* psi, const Shape& shape, const Point& point) {
    const Complex here = psi[point.index];
    bool node = false;
    bool beside_node = false;
    for (int axis = 0; axis < 3; ++axis) {
      const Index n = shape.points[axis];
      const auto neighbour = [&](Index offset) {
        return psi[point.index + ((point.at[axis] + offset) % n - point.at[axis]) * shape.stride(axis)];
      };
      node = node || real_dot(neighbour(1), neighbour(n - 1)) < 0;
      beside_node = beside_node || real_dot(here, neighbour(1)) < 0 || real_dot(here, neighbour(n - 1)) < 0;
    }
    const double size = hypot(here.re, here.im);
    if (size < 1e-300) return {node ? 0.0 : 1.0, 0};
    return here * ((beside_node ? 2 : 1) / size);
  }

  // The part of a change of psi that the pin allows.
  COLDFIELD_HD Complex allowed(Index i, Complex psi, Complex change) const {
    if (phase == nullptr) return change;
    const bool guarded = abs2(phase[i]) > 2;
    const double along = real_dot(phase[i], change) * (guarded ? 0.25 : 1);
    return guarded && along < 0 && real_dot(phase[i], psi) <= 0 ? Complex{0, 0} : phase[i] * along;
  }

  COLDFIELD_HD Complex clamped(Index i, Complex psi) const { return allowed(i, {0, 0}, psi); }
};

}  // namespace coldfield::gpe
