// exp(i angle) without branches or tables, so that it vectorises on the CPU and stays short on the GPU.
#pragma once

#include "core/complex.hpp"

namespace coldfield {

constexpr double quarter_turns_per_radian = 2 / pi;

namespace detail {

template <class To, class From>
COLDFIELD_HD To same_bits(From from) {
#ifdef __CUDA_ARCH__
  To to;
  memcpy(&to, &from, sizeof(To));
  return to;
#else
  return __builtin_bit_cast(To, from);
#endif
}

// (c + i s) i^quadrant
template <class Real, class Bits>
COLDFIELD_HD ComplexOf<Real> turned(Real c, Real s, Bits quadrant) {
  constexpr int to_sign = 8 * sizeof(Bits) - 2;
  const bool odd = (quadrant & 1) != 0;
  const Bits re = same_bits<Bits>(odd ? s : c) ^ (((quadrant + 1) & 2) << to_sign);
  const Bits im = same_bits<Bits>(odd ? c : s) ^ ((quadrant & 2) << to_sign);
  return {same_bits<Real>(re), same_bits<Real>(im)};
}

}  // namespace detail

// exp(i u pi/2) for |u| < 2^51. The polynomials are Chebyshev fits on |r| <= 1/2, good to 5e-18.
COLDFIELD_HD Complex quarter_turn_phase(double u) {
  constexpr double rounder = 0x1.8p52;  // adding it leaves round(u) in the low bits
  const double shifted = u + rounder;
  const double r = u - (shifted - rounder);
  const double q = r * r;
  double s = 5.633933781537854e-08 * q - 3.59864335298231e-06;
  s = (s * q + 0.0001604411507421909) * q - 0.004681754132340976;
  s = ((s * q + 0.07969262624604301) * q - 0.6459640975062443) * q + 1.5707963267948966;
  double c = -6.329396344967424e-09 * q + 4.710678405505227e-07;
  c = (c * q - 2.5202039028029178e-05) * q + 0.0009192602745468447;
  c = ((c * q - 0.020863480763340773) * q + 0.2536695079010478) * q - 1.2337005501361697;
  return detail::turned(c * q + 1, s * r,
                        detail::same_bits<unsigned long>(shifted));  // NOLINT(google-runtime-int)
}

// The same in single precision, good to 5e-9 before rounding. Past 2^22 the angle has no digits left.
COLDFIELD_HD ComplexOf<float> quarter_turn_phase(float angle) {
  constexpr float rounder = 0x1.8p23F;
  const float u = angle * angle > 0x1p44F ? 0 : angle;
  const float shifted = u + rounder;
  const float r = u - (shifted - rounder);
  const float q = r * r;
  const float s = ((-0.0046021492F * q + 0.079680218F) * q - 0.64596348F) * q + 1.5707963F;
  const float c = ((0.00090673990F * q - 0.020861528F) * q + 0.25366941F) * q - 1.2337005F;
  return detail::turned(c * q + 1, s * r, detail::same_bits<unsigned>(shifted));
}

// exp(i angle)
template <class Real>
COLDFIELD_HD ComplexOf<Real> unit_phase(Real angle) {
  return quarter_turn_phase(angle * static_cast<Real>(quarter_turns_per_radian));
}

}  // namespace coldfield
