#pragma once

#include <optional>
#include <vector>

#include "expr/expression.hpp"

namespace coldfield::gpe {

using expr::Expression;
using expr::Op;

// What one component of a mixture adds to the shared parts of the Hamiltonian.
struct Component {
  double mass = 1;
  Expression potential;
  Triple<Expression> gauge_formula;
  Triple<Expression> gauge_array;
  Expression loss;
  double moment = 1;                  // its dipole over the one that Dipoles::strength is for
  std::vector<Expression> couplings;  // to each component
};

// H has (re + i im)/2 in the row of `first` and the column of `second`.
struct RabiLink {
  int first;
  int second;
  Expression re;
  Expression im;
};

// Phi(k) = strength (3 (k.e)^2/k^2 - 1) n(k) in 3D, without the periodic images.
struct Dipoles {
  Expression strength;
  Triple<Expression> axis{0.0, 0.0, 1.0};  // e, of any length
  Triple<bool> periodic{};                 // axes along which the images are real
  // On an axis that the grid lacks, the density goes as exp(-z^2/l^2) with this l.
  Triple<double> frozen_length{};
  // The farthest pairs that must be exact, as shares of the box. Beyond 1/2 the transforms need padding.
  Triple<double> reach{1, 1, 1};

  bool present() const { return !strength.equals(0); }
};

// dpsi = P[-i H psi dt - damping (H - mu) psi dt + sqrt(2 damping temperature) dW]
struct Reservoir {
  Expression damping;
  std::optional<Expression> chemical_potential;  // without it, mu is what keeps the norm
  Expression temperature;                        // kT over the atoms of norm 1
  double cutoff = 0;                             // P keeps the plane waves up to this energy; 0 for all
};

// H = (p - A)^2/(2 m) + V + g |psi|^2 + lhy |psi|^3 + Phi - Omega (r x (p - A))_z, in kernel units.
// With A_Omega = m Omega (-y, x) this is (p - A - A_Omega)^2/(2 m) + V - A_Omega^2/(2 m) + ...
// Each expression may depend on t. gpe/local_terms.hpp has the terms beyond V.
struct Hamiltonian {
  static constexpr int max_components = 32;

  Expression potential;
  // A is the sum of these two. They are kept apart as a formula is also known between the grid points.
  Triple<Expression> gauge_formula;
  Triple<Expression> gauge_array;
  Expression rotation;
  Expression coupling;
  // The scanned parameter's value for each member of an ensemble.
  std::vector<double> members{0};
  double mass = 1;
  Expression lhy;
  Dipoles dipoles;
  std::vector<Component> mixture;  // empty for a single component
  std::vector<RabiLink> rabi;
  std::optional<Expression> spin_exchange;  // if present, the components are m = 1, 0, -1
  // H gains -i (loss |psi|^4/2 + absorption).
  Expression loss;
  Expression absorption;
  Reservoir reservoir;
  Expression atoms = 1.0;  // that norm 1 stands for

  int components() const { return mixture.empty() ? 1 : static_cast<int>(mixture.size()); }
  // One component, as if the others were empty.
  Hamiltonian component(int number) const;
  Expression coupling_between(int first, int second) const;
  // part(component) for each of them.
  template <class Part>
  std::vector<Expression> of_components(const Part& part) const {
    std::vector<Expression> parts;
    for (int number = 0; number < components(); ++number) parts.push_back(part(component(number)));
    return parts;
  }

  // These three are for a single component.
  Expression vector_potential(int axis) const;
  // A + A_Omega
  Expression shift(int axis) const { return vector_potential(axis) + mass * rotation * lever(axis); }
  // V - A_Omega^2/(2 m)
  Expression effective_potential() const;

  // Whether an A_axis varies along its own axis, so that its lines need a phase as well as a mean.
  bool needs_phase(int axis) const;
  bool has_effective_potential() const;
  bool has_shift(int axis) const;
  bool has_gauge() const { return has_shift(0) || has_shift(1) || has_shift(2); }
  bool shift_depends_on_time(int axis) const;
  bool gauge_depends_on_time() const;
  bool depends_on_time() const;
  // One component whose only pointwise terms are V and g, which has the fastest kernels.
  bool is_plain() const;
  bool has_loss() const;
  // Whether atoms can change their component.
  bool mixes() const { return !rabi.empty() || spin_exchange; }
  // Whether atoms or energy come and go.
  bool is_open() const;
  // Whether the interactions may favour a smaller cloud. The Hamiltonian is static and has one member.
  bool may_attract() const;
  double mass_of(int number) const { return mixture.empty() ? mass : mixture[number].mass; }
  double least_mass() const;
  // re and im of each Rabi link in turn, and its two components.
  std::vector<Expression> rabi_rates() const;
  std::vector<int> rabi_components() const;

  Hamiltonian frozen_at(double time) const { return substituted(Op::t, time); }
  Hamiltonian member(Index number) const;
  Hamiltonian closed() const;
  // The same effective potential, with no A and no rotation.
  Hamiltonian without_gauge() const;

  // -y, x, 0: (r x p)_z is the sum of lever(axis) p_axis.
  static Expression lever(int axis);

 private:
  std::vector<Expression*> parts();
  Hamiltonian substituted(Op leaf, double value) const;
};

}  // namespace coldfield::gpe
