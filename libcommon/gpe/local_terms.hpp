// The pointwise terms of H, for every kernel. Each gives its action on psi, its energy and its propagator.
//
// `at` is one point's coefficients: a LocalSite (gpe/local_site.hpp) or its twin in a fused kernel.
// psi[c] is component c there.
#pragma once

#ifndef __CUDACC_RTC__
#include <math.h>  // NOLINT(modernize-deprecated-headers): it has the global float overloads, as CUDA does
#endif

#include "gpe/factors.hpp"

namespace coldfield::gpe {

// Where the coefficients that are the same at every point lie in their list.
struct CoefficientList {
  int components;

  static constexpr int lhy = 0;
  static constexpr int spin_exchange = 1;
  COLDFIELD_HD constexpr int lhy_weight(int c) const { return 2 + c; }
  COLDFIELD_HD constexpr int moment(int c) const { return 2 + components + c; }
  COLDFIELD_HD constexpr int loss(int c) const { return 2 + 2 * components + c; }
  COLDFIELD_HD constexpr int coupling(int c, int d) const { return 2 + (3 + c) * components + d; }
  COLDFIELD_HD constexpr int size() const { return coupling(components, 0); }
};

// These three act as potentials, so their propagator is one phase. Each one's energy density is its field
// times |psi_c|^2 times `energy_share`.
struct ContactTerm {
  static constexpr double energy_share = 0.5;

  // sum_d g_cd |psi_d|^2
  template <class At, class Psi>
  COLDFIELD_HD static auto field(const At& at, const Psi& psi, int c) {
    typename At::Real total = 0;
    for (int d = 0; d < at.list().components; ++d) total += at[at.list().coupling(c, d)] * abs2(psi[d]);
    return total;
  }
};

struct LeeHuangYangTerm {
  static constexpr double energy_share = 0.4;

  // gamma w_c (sum_d w_d |psi_d|^2)^(3/2)
  template <class At, class Psi>
  COLDFIELD_HD static auto field(const At& at, const Psi& psi, int c) {
    typename At::Real density = 0;
    for (int d = 0; at.has_lhy() && d < at.list().components; ++d)
      density += at[at.list().lhy_weight(d)] * abs2(psi[d]);
    return at.has_lhy() ? at[CoefficientList::lhy] * at[at.list().lhy_weight(c)] * density * sqrt(density)
                        : 0;
  }
};

struct DipolarTerm {
  static constexpr double energy_share = 0.5;

  // moment_c Phi, where Phi comes from the density sum_d moment_d |psi_d|^2 of the whole grid.
  template <class At, class Psi>
  COLDFIELD_HD static typename At::Real field(const At& at, const Psi& /*psi*/, int c) {
    return at.has_dipoles() ? at[at.list().moment(c)] * at.dipolar() : 0;
  }
};

template <class At, class Psi>
COLDFIELD_HD auto diagonal_field(const At& at, const Psi& psi, int c) {
  return at.potential(c) + ContactTerm::field(at, psi, c) + LeeHuangYangTerm::field(at, psi, c) +
         DipolarTerm::field(at, psi, c);
}

// The next two mix the components. Their energy density is Re(conj(psi_c) action) times `energy_share`.
struct RabiTerm {
  static constexpr double energy_share = 1;

  template <class At, class Psi>
  COLDFIELD_HD static auto action(const At& at, const Psi& psi, int c) {
    ComplexOf<typename At::Real> total{0, 0};
    for (int link = 0; link < at.links(); ++link) {
      if (at.first(link) == c) total += at.rabi(link) * psi[at.second(link)] * 0.5;
      if (at.second(link) == c) total += conj(at.rabi(link)) * psi[at.first(link)] * 0.5;
    }
    return total;
  }

  // A rotation of one pair.
  template <class At, class Psi, class Real>
  COLDFIELD_HD static void propagate(const At& at, Psi& psi, int link, Real duration) {
    const ComplexOf<Real> rate = at.rabi(link);
    const Real size = sqrt(abs2(rate));
    const ComplexOf<Real> turn = unit_phase(size * duration / 2);
    const ComplexOf<Real> mixing = rate * (size > 0 ? turn.im / size : 0);
    const ComplexOf<Real> a = psi[at.first(link)];
    const ComplexOf<Real> b = psi[at.second(link)];
    psi[at.first(link)] = a * turn.re - times_i(mixing * b);
    psi[at.second(link)] = b * turn.re - times_i(conj(mixing) * a);
  }
};

// c_1 F.f, where f are the spin-1 matrices and F = psi^+ f psi.
struct SpinExchangeTerm {
  static constexpr double energy_share = 0.5;

  template <class Real>
  struct Spin {
    Real z;
    ComplexOf<Real> raised;  // (F_x + i F_y)/sqrt(2)

    template <class Psi>
    COLDFIELD_HD explicit Spin(const Psi& psi)
        : z(abs2(psi[0]) - abs2(psi[2])), raised(conj(psi[0]) * psi[1] + conj(psi[1]) * psi[2]) {}

    COLDFIELD_HD Triple<ComplexOf<Real>> times(const Triple<ComplexOf<Real>>& v) const {
      return {v.x * z + conj(raised) * v.y, raised * v.x + conj(raised) * v.z, raised * v.y - v.z * z};
    }
  };

  template <class At, class Psi>
  COLDFIELD_HD static ComplexOf<typename At::Real> action(const At& at, const Psi& psi, int c) {
    if (!at.is_spinor()) return {0, 0};
    return Spin<typename At::Real>(psi).times({psi[0], psi[1], psi[2]})[c] *
           at[CoefficientList::spin_exchange];
  }

  // The flow keeps F, so it is a rotation about F: exp(-i a n.f) = 1 - i sin(a) n.f - 2 sin^2(a/2) (n.f)^2.
  template <class At, class Psi, class Real>
  COLDFIELD_HD static void propagate(const At& at, Psi& psi, Real duration) {
    const Spin<Real> spin(psi);
    const Real size = sqrt(square(spin.z) + 2 * abs2(spin.raised));
    const ComplexOf<Real> half = unit_phase(at[CoefficientList::spin_exchange] * size * duration / 2);
    const Real sine = size > 0 ? half.im / size : 0;
    const auto once = spin.times({psi[0], psi[1], psi[2]});
    const auto twice = spin.times(once);
    for (int c = 0; c < 3; ++c) psi[c] = psi[c] - (times_i(once[c]) * half.re + twice[c] * sine) * (2 * sine);
  }
};

template <class At, class Psi>
COLDFIELD_HD auto mixing_action(const At& at, const Psi& psi, int c) {
  return RabiTerm::action(at, psi, c) + SpinExchangeTerm::action(at, psi, c);
}

// dn/dt = -K n^3 - 2 W n. A spinor's n is that of all three components.
struct LossTerm {
  template <class At, class Psi>
  COLDFIELD_HD static auto density(const At& at, const Psi& psi, int c) {
    return at.is_spinor() ? abs2(psi[0]) + abs2(psi[1]) + abs2(psi[2]) : abs2(psi[c]);
  }

  // Of the amplitude.
  template <class At, class Psi>
  COLDFIELD_HD static typename At::Real rate(const At& at, const Psi& psi, int c) {
    return at.has_loss() ? at[at.list().loss(c)] / 2 * square(density(at, psi, c)) + at.absorption() : 0;
  }

  // 1/n^2 obeys a linear equation.
  template <class At, class Psi, class Real>
  COLDFIELD_HD static void propagate(const At& at, Psi& psi, Real duration) {
    const Real exponent = -at.absorption() * duration;
    const Real kept = exponent == 0 ? 1 : exp(exponent);
    const Real exposure = exponent == 0 ? duration : duration * expm1(4 * exponent) / (4 * exponent);
    const Real first = density(at, psi, 0);
    for (int c = 0; c < at.list().components; ++c) {
      const Real n = at.is_spinor() ? first : abs2(psi[c]);
      psi[c] = psi[c] * (kept / sqrt(sqrt(1 + 2 * at[at.list().loss(c)] * n * n * exposure)));
    }
  }
};

// H psi without the kinetic term and the loss.
template <class At, class Psi>
COLDFIELD_HD auto local_action(const At& at, const Psi& psi, int c) {
  return psi[c] * diagonal_field(at, psi, c) + mixing_action(at, psi, c);
}

// The pointwise factor. Each term's flow is exact, and they come in mirrored order round the phase, so the
// splitting keeps its order. A part of no duration changes nothing; without `Skips` it costs no branch.
template <bool Skips = true, class At, class Psi>
COLDFIELD_HD void propagate_locally(const At& at, Psi& psi, const Factor& factor) {
  using Real = typename At::Real;
  if (const auto lead = static_cast<Real>(factor.lead); !Skips || lead != 0) {
    if (at.has_loss()) LossTerm::propagate(at, psi, lead);
    for (int link = 0; link < at.links(); ++link) RabiTerm::propagate(at, psi, link, lead);
    if (at.is_spinor()) SpinExchangeTerm::propagate(at, psi, lead);
  }
  if (const auto turns = static_cast<Real>(factor.quarter_turns()); !Skips || turns != 0) {
    const Psi before = psi;  // a copy of values; or of a view, which is as good, as a phase keeps the density
    for (int c = 0; c < at.list().components; ++c)
      psi[c] = before[c] * quarter_turn_phase(turns * diagonal_field(at, before, c));
  }
  if (const auto trail = static_cast<Real>(factor.trail); !Skips || trail != 0) {
    if (at.is_spinor()) SpinExchangeTerm::propagate(at, psi, trail);
    for (int link = at.links() - 1; link >= 0; --link) RabiTerm::propagate(at, psi, link, trail);
    if (at.has_loss()) LossTerm::propagate(at, psi, trail);
  }
}

}  // namespace coldfield::gpe
