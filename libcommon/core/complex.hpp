// A complex number for both devices. Its layout is that of FFTW, cuFFT and the files.
#pragma once

#include "core/portable.hpp"

namespace coldfield {

template <class Real>
struct alignas(2 * sizeof(Real)) ComplexOf {
  Real re;
  Real im;

  template <class Other>
  COLDFIELD_HD constexpr ComplexOf<Other> as() const {
    return {static_cast<Other>(re), static_cast<Other>(im)};
  }
  COLDFIELD_HD constexpr ComplexOf operator-() const { return {-re, -im}; }
  COLDFIELD_HD constexpr ComplexOf operator+(ComplexOf b) const { return {re + b.re, im + b.im}; }
  COLDFIELD_HD constexpr ComplexOf operator-(ComplexOf b) const { return {re - b.re, im - b.im}; }
  COLDFIELD_HD constexpr ComplexOf operator*(Real b) const { return {re * b, im * b}; }
  COLDFIELD_HD constexpr ComplexOf operator*(ComplexOf b) const {
    return {re * b.re - im * b.im, re * b.im + im * b.re};
  }
  COLDFIELD_HD constexpr ComplexOf& operator+=(ComplexOf b) { return *this = *this + b; }
};

using Complex = ComplexOf<double>;

template <class Real>
COLDFIELD_HD constexpr ComplexOf<Real> conj(ComplexOf<Real> a) {
  return {a.re, -a.im};
}

template <class Real>
COLDFIELD_HD constexpr ComplexOf<Real> times_i(ComplexOf<Real> a) {
  return {-a.im, a.re};
}

// a b + c, in two fused operations where the processor has them.
template <class Real>
COLDFIELD_HD ComplexOf<Real> multiply_add(ComplexOf<Real> a, Real b, ComplexOf<Real> c) {
#ifdef __CUDA_ARCH__
  return {fma(a.re, b, c.re), fma(a.im, b, c.im)};
#else
  return a * b + c;
#endif
}

// |a|^2
template <class Real>
COLDFIELD_HD constexpr Real abs2(ComplexOf<Real> a) {
  return a.re * a.re + a.im * a.im;
}

// Re(conj(a) b)
template <class Real>
COLDFIELD_HD constexpr Real real_dot(ComplexOf<Real> a, ComplexOf<Real> b) {
  return a.re * b.re + a.im * b.im;
}

}  // namespace coldfield
