#pragma once

#include <vector>

#include "expr/expression.hpp"

namespace coldfield::gpe {

using expr::Expression;
using expr::Op;

// H = (p - A)^2/2 + V + g |psi|^2 - Omega (r x (p - A))_z, in kernel units. Each part may depend on t.
// With A_Omega = Omega (-y, x) this is (p - A - A_Omega)^2/2 + V - A_Omega^2/2 + g |psi|^2.
struct Hamiltonian {
  Expression potential;
  // A is the sum of these two. They are kept apart as a formula is also known between the grid points.
  Triple<Expression> gauge_formula;
  Triple<Expression> gauge_array;
  Expression rotation;
  Expression coupling;
  // The scanned parameter's value for each member of an ensemble.
  std::vector<double> members{0};

  Expression vector_potential(int axis) const { return gauge_formula[axis] + gauge_array[axis]; }
  // A + A_Omega
  Expression shift(int axis) const { return vector_potential(axis) + rotation * lever(axis); }
  // V - A_Omega^2/2
  Expression effective_potential() const;
  // Whether A_axis varies along its own axis, so that its lines need a phase as well as a mean.
  bool needs_phase(int axis) const { return vector_potential(axis).depends_on(expr::coordinate(axis)); }

  bool has_vector_potential() const;
  bool has_gauge() const { return has_vector_potential() || !rotation.equals(0); }
  bool gauge_depends_on_time() const;
  bool depends_on_time() const;

  Hamiltonian frozen_at(double time) const { return substituted(Op::t, time); }
  Hamiltonian member(Index number) const;

  // -y, x, 0: (r x p)_z is the sum of lever(axis) p_axis.
  static Expression lever(int axis);

 private:
  Hamiltonian substituted(Op leaf, double value) const;
};

}  // namespace coldfield::gpe
