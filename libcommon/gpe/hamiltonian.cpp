#include "gpe/hamiltonian.hpp"

namespace coldfield::gpe {

Expression Hamiltonian::lever(int axis) {
  return axis == 0 ? -Expression(Op::y) : axis == 1 ? Expression(Op::x) : 0.0;
}

Expression Hamiltonian::effective_potential() const {
  const Expression x(Op::x);
  const Expression y(Op::y);
  return potential - 0.5 * rotation * rotation * (x * x + y * y);
}

bool Hamiltonian::has_vector_potential() const {
  return !(vector_potential(0).equals(0) && vector_potential(1).equals(0) && vector_potential(2).equals(0));
}

bool Hamiltonian::gauge_depends_on_time() const { return (shift(0) + shift(1) + shift(2)).depends_on(Op::t); }

bool Hamiltonian::depends_on_time() const {
  return gauge_depends_on_time() || potential.depends_on(Op::t) || coupling.depends_on(Op::t);
}

Hamiltonian Hamiltonian::member(Index number) const {
  Hamiltonian one = substituted(Op::member, members[number]);
  one.members = {0};
  return one;
}

Hamiltonian Hamiltonian::substituted(Op leaf, double value) const {
  Hamiltonian result = *this;
  const auto replace = [&](Expression& part) { part = part.substitute(leaf, value); };
  for (Expression* part : {&result.potential, &result.rotation, &result.coupling}) replace(*part);
  for (int axis = 0; axis < 3; ++axis) {
    replace(result.gauge_formula[axis]);
    replace(result.gauge_array[axis]);
  }
  return result;
}

}  // namespace coldfield::gpe
