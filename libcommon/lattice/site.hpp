// The time step of one site. Every executor, on either device, is a way to feed these functions.
//
//   p = pi - dt dH/dsigma;            pi = cA p + sqrt(T (1 - cA^2)) R0;       sigma += dt (p + pi)/2
//   q = j_i - dt mu (m(x+i) - m(x));  j_i = cB q + sqrt(mu T (1 - cB^2)) Ri;   Q_i = dt (q + j_i)/2
//   n(x) -= sum_i Q_i(x) - Q_i(x-i),  with m = dH/dn and c = (1 - gamma dt/2)/(1 + gamma dt/2)
#pragma once

#include <limits>

#include "lattice/noise.hpp"

namespace coldfield::lattice {

// n is a whole number of quanta, so what leaves one site arrives at the next to the last bit.
template <class Real>
using Quanta = std::conditional_t<std::is_same_v<Real, float>, std::int32_t, std::int64_t>;

// |n| must stay below 2^range_bits quanta, and |Q| below an eighth of that: then no sum can wrap.
template <class Real>
constexpr int range_bits = std::is_same_v<Real, float> ? 30 : 51;

// AVX2 cannot convert 64-bit integers. Adding this puts a whole number below 2^51 in a double's low bits.
constexpr double rounder = 0x1.8p52;

COLDFIELD_HD float to_real(std::int32_t quanta) { return static_cast<float>(quanta); }
COLDFIELD_HD double to_real(std::int64_t quanta) {
  return detail::same_bits<double>(quanta + detail::same_bits<std::int64_t>(rounder)) - rounder;
}
COLDFIELD_HD std::int32_t to_quanta(float amount) { return static_cast<std::int32_t>(std::rint(amount)); }
COLDFIELD_HD std::int64_t to_quanta(double amount) {
  return detail::same_bits<std::int64_t>(amount + rounder) - detail::same_bits<std::int64_t>(rounder);
}

// A field at a site and at its neighbours.
template <class Real, int Dims>
struct Star {
  Real here;
  Few<Real, Dims> behind;
  Few<Real, Dims> ahead;

  COLDFIELD_HD Real minus_laplacian() const {
    Real around = behind[0] + ahead[0];
    for (int axis = 1; axis < Dims; ++axis) around += behind[axis] + ahead[axis];
    return fused(Real{2 * Dims}, here, -around);
  }
};

template <class Real>
struct Gradient {
  Real sigma;  // dH/dsigma
  Real n;      // m = dH/dn
};

template <class Real, int Dims>
struct Momenta {
  Real pi;
  Few<Real, Dims> current;  // on the links to the sites ahead
};

// What all replicas share during a stage.
template <class Real>
struct Coefficients {
  Real msq_a;
  Real sixth_lambda;
  Real msq_b;
  Real coupling;
  Real coupling_sq;
  Real dt;
  Real mobility;
  Real decay_a;  // cA
  Real decay_b;
  Real noise_a;  // sqrt(1 - cA^2)
  Real noise_b;  // sqrt(mu (1 - cB^2))
  // 1, or 0 to lead every link to a reservoir at m = 0: n then relaxes as in Model A, to the same exp(-H/T).
  int conserved;
};

// The law of motion of one replica in one step.
template <class Real, int Dims>
struct Rule {
  using Flux = Few<Quanta<Real>, Dims>;

  Coefficients<Real> c;
  Real root_temperature;
  Real field;
  Real quantum;  // a power of two
  Real per_quantum;

  COLDFIELD_HD Real density(Quanta<Real> quanta) const { return to_real(quanta) * quantum; }

  COLDFIELD_HD Gradient<Real> gradient(const Star<Real, Dims>& sigma, const Star<Real, Dims>& n) const {
    const Real s = sigma.here;
    const Real mass = fused(c.sixth_lambda, s * s, fused(2 * c.coupling_sq, n.here, c.msq_a));
    return {fused(mass, s, fused(c.coupling, n.here, sigma.minus_laplacian() - field)),
            fused(fused(c.coupling_sq, s, c.coupling), s, fused(c.msq_b, n.here, n.minus_laplacian()))};
  }

  // Advances sigma and the momenta, and returns Q. If n or Q is out of range, nothing flows and sigma
  // becomes NaN, which it stays until a measurement finds it.
  COLDFIELD_HD Flux advance(Real& sigma, Momenta<Real, Dims>& momenta, Quanta<Real> n,
                            Gradient<Real> gradient, const Few<Real, Dims>& m_ahead,
                            const Few<Real, 4>& normals) const {
    constexpr auto n_limit = static_cast<Real>(Quanta<Real>{1} << range_bits<Real>);
    const Real half_dt = c.dt / 2;
    bool in_range = std::abs(to_real(n)) < n_limit;
    Few<Real, Dims> amount;
    for (int axis = 0; axis < Dims; ++axis) {
      Real& j = momenta.current[axis];
      const Real drop = fused(-static_cast<Real>(c.conserved), m_ahead[axis], gradient.n);
      const Real q = fused(c.dt * c.mobility, drop, j);
      j = fused(c.noise_b * root_temperature, normals[axis + 1], c.decay_b * q);
      amount[axis] = (q + j) * (half_dt * per_quantum);
      in_range &= std::abs(amount[axis]) < n_limit / 8;
    }
    const Real p = fused(-c.dt, gradient.sigma, momenta.pi);
    momenta.pi = fused(c.noise_a * root_temperature, normals[0], c.decay_a * p);
    sigma = in_range ? fused(half_dt, p + momenta.pi, sigma) : std::numeric_limits<Real>::quiet_NaN();
    Flux flux;
    for (int axis = 0; axis < Dims; ++axis) flux[axis] = to_quanta(in_range ? amount[axis] : 0);
    return flux;
  }

  COLDFIELD_HD static Quanta<Real> total(const Flux& flux) {
    Quanta<Real> sum = flux[0];
    for (int axis = 1; axis < Dims; ++axis) sum += flux[axis];
    return sum;
  }

  // What a site gains from the Q of the sites behind it. It loses the total of its own.
  COLDFIELD_HD Quanta<Real> inflow(const Flux& behind) const {
    return total(behind) & -static_cast<Quanta<Real>>(c.conserved);
  }
};

}  // namespace coldfield::lattice
