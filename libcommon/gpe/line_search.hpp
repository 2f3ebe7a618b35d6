// The energy along psi + s p is a ratio of polynomials in s, so its minimum costs no further transform.
#pragma once

#include <cmath>

#include "device/sums.hpp"

namespace coldfield::gpe {

struct EnergyAlongLine {
  // Integrals over the grid, with a = |psi|^2, b = Re(conj(psi) p), c = |p|^2, and L the linear part of H.
  enum Entry : int { a, b, c, psi_l_psi, psi_l_p, p_l_p, aa, ab, ac, bb, bc, cc, count };
  using Integrals = Sums<count>;

  Integrals integral;
  double coupling;

  COLDFIELD_HD double norm(double s) const { return integral[a] + s * (2 * integral[b] + s * integral[c]); }
  // These are of the normalised state.
  COLDFIELD_HD double linear(double s) const {
    return (integral[psi_l_psi] + s * (2 * integral[psi_l_p] + s * integral[p_l_p])) / norm(s);
  }
  COLDFIELD_HD double interaction(double s) const {
    const double quartic =
        integral[aa] + s * (4 * integral[ab] + s * (middle() + s * (4 * integral[bc] + s * integral[cc])));
    return coupling / 2 * quartic / square(norm(s));
  }
  COLDFIELD_HD double slope(double s) const {
    const double mu = linear(s) + 2 * interaction(s);
    const double quartic =
        4 * integral[ab] + s * (2 * middle() + s * (12 * integral[bc] + 4 * s * integral[cc]));
    const double quadratic = integral[psi_l_p] + s * integral[p_l_p] - mu * (integral[b] + s * integral[c]);
    return (2 * quadratic + coupling / 2 * quartic / norm(s)) / norm(s);
  }

  // The first minimum downhill, so that a metastable state is not jumped over. It works on the slope, as
  // differences of the energy drown in rounding long before the residual is small.
  COLDFIELD_HD double first_minimum() const {
    if (!(integral[c] > 0)) return 0;
    const double unit = (slope(0) > 0 ? -1 : 1) * sqrt(integral[a] / integral[c]);
    const auto along = [&](double turn) { return slope(turn * unit) * unit; };
    double low = 0;
    double low_slope = along(0);
    double high = 1.0 / 512;
    double high_slope = along(high);
    while (high_slope < 0) {
      if (high >= longest_turn) return high * unit;
      low = high;
      low_slope = high_slope;
      high_slope = along(high *= 4);
    }
    double turn = low;
    for (int iteration = 0; iteration < 5 && low_slope < high_slope; ++iteration) {
      turn = low - low_slope * (high - low) / (high_slope - low_slope);
      const double found = along(turn);
      (found < 0 ? low : high) = turn;
      (found < 0 ? low_slope : high_slope) = found;
    }
    return turn * unit;
  }

 private:
  static constexpr double longest_turn = 0.5;  // the tangent of the angle
  COLDFIELD_HD double middle() const { return 4 * integral[bb] + 2 * integral[ac]; }
};

}  // namespace coldfield::gpe
