// Unit normal numbers as a pure function of (seed, scan point, replica, site, stage, step).
#pragma once

#include <cmath>
#include <cstdint>
#include <type_traits>

#include "core/phase.hpp"
#include "lattice/philox.hpp"
#include "lattice/stage.hpp"

namespace coldfield::lattice {

// a b + c. Sums of products go through this, so that no compiler chooses which product to fuse, and every
// kernel rounds alike.
template <class Real>
COLDFIELD_HD Real fused(Real a, Real b, Real c) {
#if defined(__CUDA_ARCH__) || defined(FP_FAST_FMA)
  return std::fma(a, b, c);
#else
  return a * b + c;
#endif
}

// ln u for 2^-100 < u <= 1. Unlike the C library's, it vectorises.
template <class Real>
COLDFIELD_HD Real logarithm(Real u) {
  constexpr int root_half_bits = 0x3f3504f3;
  const int exponent = (detail::same_bits<int>(static_cast<float>(u)) - root_half_bits) >> 23;
  const Real mantissa = u * static_cast<Real>(detail::same_bits<float>((127 - exponent) << 23));
  // ln m = 2 (s + s^3/3 + s^5/5 + ...), with |s| < 0.172
  const Real s = (mantissa - 1) / (mantissa + 1);
  constexpr int terms = std::is_same_v<Real, float> ? 5 : 10;
  Real series = Real{2} / (2 * terms - 1);
  for (int k = terms - 2; k >= 0; --k) series = fused(series, s * s, Real{2} / static_cast<Real>(2 * k + 1));
  return fused(series, s, static_cast<Real>(exponent) * static_cast<Real>(0.6931471805599453));
}

// The two halves of the Box-Muller transform, each of one random word. It reaches 6.66 standard deviations.
// In single precision the GPU uses its special-function unit, which is good to about 5e-7.
template <class Real>
COLDFIELD_HD Real normal_radius(std::uint32_t word) {
  const Real u = fused(static_cast<Real>(static_cast<int>(word >> 1)), Real{0x1p-31}, Real{0x1p-32});
#ifdef __CUDA_ARCH__
  if constexpr (std::is_same_v<Real, float>) {
    float radius = 0;
    asm("lg2.approx.ftz.f32 %0, %1;" : "=f"(radius) : "f"(u));
    asm("sqrt.approx.ftz.f32 %0, %1;" : "=f"(radius) : "f"(fabsf(radius) * 1.3862943611F));
    return radius;
  }
#endif
  return std::sqrt(-2 * logarithm(u));
}

template <class Real>
COLDFIELD_HD ComplexOf<Real> normal_direction(std::uint32_t word) {
  const auto angle = static_cast<Real>(static_cast<int>(word));
#ifdef __CUDA_ARCH__
  if constexpr (std::is_same_v<Real, float>) {
    const float radians = angle * static_cast<float>(pi * 0x1p-31);
    return {__cosf(radians), __sinf(radians)};
  }
#endif
  return quarter_turn_phase(angle * Real{0x1p-30});
}

// The noise of one replica in one step. Philox4x32-10 has the seed as its key, and the counter
// (site, low word of the step, replica, 2^16 scan point + 2^13 stage + high word of the step).
class Noise {
 public:
  COLDFIELD_HD Noise(const RoundKeys& keys, std::uint32_t point, std::uint32_t replica, Stage stage,
                     Index step)
      : keys_(keys),
        step_(static_cast<std::uint32_t>(step)),
        replica_(replica),
        rest_(point << 16 | static_cast<std::uint32_t>(stage) << 13 |
              static_cast<std::uint32_t>(step >> 32)) {}

  template <class Word>
  COLDFIELD_HD Few<Word, 4> words(Word site) const {
    return philox(site, Word{step_}, Word{replica_}, Word{rest_}, keys_);
  }

  // For pi, and for the currents along x, y and z.
  template <class Real>
  COLDFIELD_HD Few<Real, 4> normals(std::uint32_t site) const {
    const Few<std::uint32_t, 4> random = words(site);
    const ComplexOf<Real> first = normal_direction<Real>(random[1]) * normal_radius<Real>(random[0]);
    const ComplexOf<Real> second = normal_direction<Real>(random[3]) * normal_radius<Real>(random[2]);
    return {{first.re, first.im, second.re, second.im}};
  }

  // The same for `count` consecutive sites on the CPU: normal k of site first + i goes to out[k stride + i].
  template <class Real>
  void fill(std::uint32_t first, int count, Real* out, Index stride) const;

 private:
  RoundKeys keys_;
  std::uint32_t step_;
  std::uint32_t replica_;
  std::uint32_t rest_;
};

}  // namespace coldfield::lattice
