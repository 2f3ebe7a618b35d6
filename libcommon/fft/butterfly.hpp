// Discrete Fourier transforms of up to 32 points, in registers.
#pragma once

#include "core/complex.hpp"

// NOLINTBEGIN(*-avoid-c-arrays): NVRTC has no std::array
namespace coldfield::fft {

constexpr int max_radix = 32;

namespace detail {

// A sum of two doubles. Device code has no long double, and a root that is an ulp off leaks norm each step.
struct Wide {
  double high;
  double low;

  COLDFIELD_HD static constexpr Wide sum(double a, double b) {
    const double total = a + b;
    const double part = total - a;
    return {total, (a - (total - part)) + (b - part)};
  }
  COLDFIELD_HD static constexpr double upper_half(double a) {
    return a * 134217729.0 - (a * 134217729.0 - a);
  }
  COLDFIELD_HD constexpr Wide operator+(Wide b) const {
    const Wide total = sum(high, b.high);
    return sum(total.high, total.low + low + b.low);
  }
  COLDFIELD_HD constexpr Wide operator*(Wide b) const {
    const double a1 = upper_half(high);
    const double b1 = upper_half(b.high);
    const double rest = a1 * (b.high - b1) + (high - a1) * b.high + high * b.low + low * b.high;
    return sum(a1 * b1, rest);
  }
  COLDFIELD_HD constexpr Wide operator/(double b) const {
    const double quotient = high / b;
    return sum(quotient, (*this + Wide{quotient, 0} * Wide{-b, 0}).high / b);
  }
};

// cos and sin of 2 pi k/R, correctly rounded, from their Taylor series.
template <int R>
struct Roots {
  double cos[R]{};
  double sin[R]{};

  COLDFIELD_HD constexpr Roots() {
    for (int k = 0; 2 * k <= R; ++k) {
      const Wide angle = Wide{pi, 1.2246467991473532e-16} * Wide{2.0 * k, 0} / R;
      Wide term{1, 0};
      Wide sums[2]{};
      for (int n = 0; n < 34; ++n) {
        sums[n % 2] = sums[n % 2] + term;
        term = term * angle / (n % 2 == 0 ? n + 1 : -n - 1);
      }
      cos[k] = cos[(R - k) % R] = 4 * k == R ? 0 : sums[0].high;
      sin[k] = 2 * k == R ? 0 : sums[1].high;
      sin[(R - k) % R] = -sin[k];
    }
  }
};

COLDFIELD_HD constexpr int smallest_prime_power(int n) {
  int prime = 2;
  while (n % prime != 0) ++prime;
  int power = prime;
  while (n % (power * prime) == 0) power *= prime;
  return power;
}

}  // namespace detail

// a[k] = sum_j a[j] exp(Sign 2 pi i j k/R)
template <int Sign, int R, class Real>
COLDFIELD_HD void butterfly(ComplexOf<Real> (&a)[R]);

namespace detail {

// Radix 2. With w = c (1 + i t), each pair e +- w o takes six fused multiply-adds.
template <int Sign, int R, class Real>
COLDFIELD_HD void halving_butterfly(ComplexOf<Real> (&a)[R]) {
  constexpr Roots<R> roots;
  ComplexOf<Real> even[R / 2];
  ComplexOf<Real> odd[R / 2];
#pragma unroll
  for (int k = 0; k < R / 2; ++k) {
    even[k] = a[2 * k];
    odd[k] = a[2 * k + 1];
  }
  butterfly<Sign>(even);
  butterfly<Sign>(odd);
#pragma unroll
  for (int k = 0; k < R / 2; ++k) {
    const ComplexOf<Real> turned = Sign > 0 ? times_i(odd[k]) : -times_i(odd[k]);
    const bool flat = 8 * k <= R || 8 * k >= 3 * R;  // |cos| >= |sin|
    const auto size = static_cast<Real>(flat ? roots.cos[k] : roots.sin[k]);
    const auto ratio = static_cast<Real>(flat ? roots.sin[k] / roots.cos[k] : roots.cos[k] / roots.sin[k]);
    ComplexOf<Real> part = flat ? odd[k] : turned;
    if (k != 0 && 4 * k != R) part = multiply_add(flat ? turned : odd[k], ratio, part);
    a[k] = multiply_add(part, size, even[k]);
    a[k + R / 2] = multiply_add(part, -size, even[k]);
  }
}

// Any odd size, from the sums and differences of a[j] and a[R - j].
template <int Sign, int R, class Real>
COLDFIELD_HD void odd_butterfly(ComplexOf<Real> (&a)[R]) {
  constexpr Roots<R> roots;
  const ComplexOf<Real> first = a[0];
  ComplexOf<Real> sums[R / 2];
  ComplexOf<Real> differences[R / 2];
#pragma unroll
  for (int j = 1; j <= R / 2; ++j) {
    sums[j - 1] = a[j] + a[R - j];
    differences[j - 1] = a[j] - a[R - j];
    a[0] += sums[j - 1];
  }
#pragma unroll
  for (int k = 1; k <= R / 2; ++k) {
    ComplexOf<Real> cosines = multiply_add(sums[0], static_cast<Real>(roots.cos[k]), first);
    ComplexOf<Real> sines = differences[0];  // over sin(2 pi k/R)
#pragma unroll
    for (int j = 2; j <= R / 2; ++j) {
      cosines = multiply_add(sums[j - 1], static_cast<Real>(roots.cos[j * k % R]), cosines);
      sines = multiply_add(differences[j - 1], static_cast<Real>(roots.sin[j * k % R] / roots.sin[k]), sines);
    }
    a[k] = multiply_add(times_i(sines), static_cast<Real>(Sign * roots.sin[k]), cosines);
    a[R - k] = multiply_add(times_i(sines), static_cast<Real>(-Sign * roots.sin[k]), cosines);
  }
}

// Coprime P and Q: the Good-Thomas index maps leave no twiddle factors.
template <int Sign, int P, int Q, class Real>
COLDFIELD_HD void coprime_butterfly(ComplexOf<Real> (&a)[P * Q]) {
  ComplexOf<Real> rows[P][Q];
#pragma unroll
  for (int q = 0; q < Q; ++q) {
    ComplexOf<Real> column[P];
#pragma unroll
    for (int p = 0; p < P; ++p) column[p] = a[(p * Q + q * P) % (P * Q)];
    butterfly<Sign>(column);
#pragma unroll
    for (int p = 0; p < P; ++p) rows[p][q] = column[p];
  }
#pragma unroll
  for (int p = 0; p < P; ++p) butterfly<Sign>(rows[p]);
#pragma unroll
  for (int k = 0; k < P * Q; ++k) a[k] = rows[k % P][k % Q];
}

}  // namespace detail

template <int Sign, int R, class Real>
COLDFIELD_HD void butterfly([[maybe_unused]] ComplexOf<Real> (&a)[R]) {
  if constexpr (R > 1) {
    constexpr int factor = detail::smallest_prime_power(R);
    if constexpr (factor < R) {
      detail::coprime_butterfly<Sign, factor, R / factor>(a);
    } else if constexpr (R % 2 == 0) {
      detail::halving_butterfly<Sign>(a);
    } else {
      detail::odd_butterfly<Sign>(a);
    }
  }
}

}  // namespace coldfield::fft
// NOLINTEND(*-avoid-c-arrays)
