// The recurrence behind real spherical harmonics, for numbers and for formulas alike.
//
// On the unit sphere, Y_lm = N_lm G_lm(z) Re or Im (x + i y)^m, where G is the m-th derivative of the
// Legendre polynomial P_l, scaled to G(1) = 1. The usual three-term recurrence in z loses l^2 ulps near a
// pole. This one carries D_l = G_l - G_{l-1} in u = 1 - |z|, and loses none:
//   (l + m + 1) D_{l+1} = (l - m) D_l - (2l + 1) u G_l,   G_{l+1} = G_l + D_{l+1},   G_m = 1.
#pragma once

#include <vector>

#include "core/portable.hpp"

namespace coldfield {

// N_lm grows as 1.62^l, and leaves the range of a double near l = 1470.
constexpr int max_legendre_degree = 1200;

struct LegendreStep {
  double norm;  // N_lm, with the sqrt2 of a real harmonic for m > 0
  double carry;
  double drive;

  // From l to l + 1. `source` is u G. `factor` is the sign of z, or r times that for r^l Y_lm.
  template <class Real>
  COLDFIELD_HD void advance(const Real& factor, const Real& source, Real& value, Real& difference) const {
    difference = factor * (carry * difference - drive * source);
    value = factor * value + difference;
  }
};

// The steps for l = m..lmax. The Condon-Shortley sign is (-1)^m.
std::vector<LegendreStep> legendre_steps(int m, int lmax, bool condon_shortley);

// 1 - |z|/r without cancellation, from x^2 + y^2, |z| and r.
template <class Real>
COLDFIELD_HD Real polar_distance(const Real& in_plane, const Real& height, const Real& radius) {
  return in_plane / (in_plane + height * (height + radius));
}

// From (x + i y)^m to (x + i y)^(m+1).
template <class Real>
COLDFIELD_HD void raise_order(const Real& x, const Real& y, Real& re, Real& im) {
  const Real next = x * re - y * im;
  im = x * im + y * re;
  re = next;
}

}  // namespace coldfield
