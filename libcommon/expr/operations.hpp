// What each operation of a formula means: for constant folding, both interpreters and generated kernels.
#pragma once

#ifndef __CUDACC_RTC__
#include <math.h>  // NOLINT(modernize-deprecated-headers): it has the global float overloads, as CUDA does

#include <cmath>
#endif

#include "core/phase.hpp"
#include "core/shape.hpp"

namespace coldfield::expr {

// clang-format off
enum class Op : unsigned char {
  constant, x, y, z, t, member, array,  // leaves; `member` is the scanned parameter of an ensemble
  add, subtract, multiply, divide, negate, power, sqrt, cbrt, abs, min, max,
  exp, log, sin, cos, tan, asin, acos, atan, atan2, sinh, cosh, tanh, asinh, acosh, atanh,
  erf, erfc, gamma, bessel_j, bessel_y, bessel_i0, bessel_i1,
  floor, round, less, less_equal, equal, select,  // from `floor` on, results jump
  count
};
// clang-format on

// The inputs of a formula in a generated kernel.
template <class Real>
struct Leaves {
  Triple<Real> position;
  double time;
  double member;
  Index index;  // of the point in an imported array
};

COLDFIELD_HD double bessel_i(int order, double a) {
#ifdef __CUDA_ARCH__
  return order == 0 ? cyl_bessel_i0(a) : cyl_bessel_i1(a);
#else
  // I_0 is even and I_1 odd. The library throws on arguments whose results overflow anyway.
  const double size = fabs(a) < 750 ? std::cyl_bessel_i(order, fabs(a)) : fabs(a) * HUGE_VAL;
  return order == 0 ? size : copysign(size, a);
#endif
}

// The libraries' exp branches, which keeps a thread's points from overlapping and a loop from vectorising.
// This is 2^n (1 + r + r^2 P(r)), with P a Chebyshev fit on |r| <= ln(2)/2. Below 3e-308 it gives 0.
COLDFIELD_HD double exponential(double a) {
  constexpr double rounder = 0x1.8p52;
  const double shifted = a * 1.4426950408889634 + rounder;
  const double n = shifted - rounder;
  const double r = (a - n * 0x1.62e42fefa38p-1) - n * 0x1.ef35793c7673p-45;
  double p = (2.510038319586702e-08 * r + 2.7620085455018414e-07) * r + 2.7557268464831627e-06;
  p = ((p * r + 2.4801521302241082e-05) * r + 0.00019841269863050506) * r + 0.001388888891720967;
  p = ((p * r + 0.008333333333330063) * r + 0.041666666666624136) * r + 0.16666666666666669;
  p = ((p * r + 0.5000000000000001) * r + 1) * r + 1;
  const auto power = coldfield::detail::same_bits<double>(
      (coldfield::detail::same_bits<unsigned long>(shifted) + 1023) << 52);
  return a < -708 ? 0 : a > 709.4 ? a * 1e308 : p * power;
}

COLDFIELD_HD float exponential(float a) { return expf(a); }

// For n >= 0. CUDA's jn gives NaN at zero, so small arguments take the series.
COLDFIELD_HD double bessel_j(int n, double a) {
  const double sign = a < 0 && n % 2 == 1 ? -1 : 1;
  if (!(fabs(a) < 1e-3)) return sign * jn(n, fabs(a));
  const double q = a * a / 4;
  double leading = 1;
  for (int k = 1; k <= n; ++k) leading *= a / (2 * k);
  return leading * (1 - q / (n + 1) * (1 - q / (2 * n + 4)));
}

template <class Real>
COLDFIELD_HD Real apply(Op op, Real a, Real b, Real c) {
  switch (op) {
    case Op::add: return a + b;
    case Op::subtract: return a - b;
    case Op::multiply: return a * b;
    case Op::divide: return a / b;
    case Op::negate: return -a;
    case Op::power: return pow(a, b);
    case Op::sqrt: return sqrt(a);
    case Op::cbrt: return cbrt(a);
    case Op::abs: return fabs(a);
    case Op::min: return a < b || isnan(a) ? a : b;
    case Op::max: return a > b || isnan(a) ? a : b;
    case Op::exp: return exponential(a);
    case Op::log: return log(a);
    case Op::sin: return unit_phase(a).im;
    case Op::cos: return unit_phase(a).re;
    case Op::tan: return tan(a);
    case Op::asin: return asin(a);
    case Op::acos: return acos(a);
    case Op::atan: return atan(a);
    case Op::atan2: return atan2(a, b);
    case Op::sinh: return sinh(a);
    case Op::cosh: return cosh(a);
    case Op::tanh: return tanh(a);
    case Op::asinh: return asinh(a);
    case Op::acosh: return acosh(a);
    case Op::atanh: return atanh(a);
    case Op::erf: return erf(a);
    case Op::erfc: return erfc(a);
    case Op::gamma: return tgamma(a);
    case Op::bessel_j: return static_cast<Real>(bessel_j(static_cast<int>(a), b));
    case Op::bessel_y: return static_cast<Real>(yn(static_cast<int>(a), static_cast<double>(b)));
    case Op::bessel_i0: return static_cast<Real>(bessel_i(0, a));
    case Op::bessel_i1: return static_cast<Real>(bessel_i(1, a));
    case Op::floor: return floor(a);
    case Op::round: return round(a);
    case Op::less: return a < b ? Real{1} : Real{0};
    case Op::less_equal: return a <= b ? Real{1} : Real{0};
    case Op::equal: return a == b ? Real{1} : Real{0};
    case Op::select: return a != 0 ? b : c;
    default: return a;
  }
}

}  // namespace coldfield::expr
