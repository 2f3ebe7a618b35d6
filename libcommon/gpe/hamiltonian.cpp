#include "gpe/hamiltonian.hpp"

#include <algorithm>

#include "core/error.hpp"

namespace coldfield::gpe {
namespace {

template <class Test>
bool any_component(const Hamiltonian& hamiltonian, const Test& test) {
  for (int number = 0; number < hamiltonian.components(); ++number) {
    if (test(hamiltonian.component(number))) return true;
  }
  return false;
}

void require_single(const Hamiltonian& hamiltonian) {
  if (!hamiltonian.mixture.empty())
    fail("this works on a single component, but the state has ", hamiltonian.components());
}

}  // namespace

Expression Hamiltonian::lever(int axis) {
  return axis == 0 ? -Expression(Op::y) : axis == 1 ? Expression(Op::x) : 0.0;
}

Hamiltonian Hamiltonian::component(int number) const {
  if (mixture.empty()) return *this;
  const Component& own = mixture[number];
  Hamiltonian one{.potential = potential + own.potential,
                  .rotation = rotation,
                  .coupling = coupling_between(number, number),
                  .members = members,
                  .mass = own.mass,
                  .loss = loss + own.loss};
  for (int axis = 0; axis < 3; ++axis) {
    one.gauge_formula[axis] = gauge_formula[axis] + own.gauge_formula[axis];
    one.gauge_array[axis] = gauge_array[axis] + own.gauge_array[axis];
  }
  return one;
}

Expression Hamiltonian::coupling_between(int first, int second) const {
  return mixture.empty() ? coupling : coupling + mixture[first].couplings[second];
}

Expression Hamiltonian::vector_potential(int axis) const {
  require_single(*this);
  return gauge_formula[axis] + gauge_array[axis];
}

Expression Hamiltonian::effective_potential() const {
  require_single(*this);
  const Expression x(Op::x);
  const Expression y(Op::y);
  return potential - 0.5 * mass * rotation * rotation * (x * x + y * y);
}

bool Hamiltonian::needs_phase(int axis) const {
  return any_component(*this, [axis](const Hamiltonian& one) {
    return one.vector_potential(axis).depends_on(expr::coordinate(axis));
  });
}

bool Hamiltonian::has_effective_potential() const {
  return any_component(*this, [](const Hamiltonian& one) { return !one.effective_potential().equals(0); });
}

bool Hamiltonian::has_shift(int axis) const {
  return any_component(*this, [axis](const Hamiltonian& one) { return !one.shift(axis).equals(0); });
}

bool Hamiltonian::shift_depends_on_time(int axis) const {
  return any_component(*this, [axis](const Hamiltonian& one) { return one.shift(axis).depends_on(Op::t); });
}

bool Hamiltonian::gauge_depends_on_time() const {
  return shift_depends_on_time(0) || shift_depends_on_time(1) || shift_depends_on_time(2);
}

bool Hamiltonian::depends_on_time() const {
  // NOLINTNEXTLINE(*-const-cast): the parts are only read
  return std::ranges::any_of(const_cast<Hamiltonian*>(this)->parts(),
                             [](const Expression* part) { return part->depends_on(Op::t); });
}

bool Hamiltonian::is_plain() const {
  return mixture.empty() && lhy.equals(0) && !dipoles.present() && !has_loss();
}

bool Hamiltonian::has_loss() const {
  return !absorption.equals(0) || !loss.equals(0) ||
         std::ranges::any_of(mixture, [](const Component& own) { return !own.loss.equals(0); });
}

bool Hamiltonian::is_open() const { return has_loss() || !reservoir.damping.equals(0); }

// The dipolar kernel lies between -1 and 2 times its strength.
bool Hamiltonian::may_attract() const {
  const double dipolar = std::min(-dipoles.strength.value(), 2 * dipoles.strength.value());
  const double spin = spin_exchange ? std::min(spin_exchange->value(), 0.0) : 0;
  for (int first = 0; first < components(); ++first) {
    const double own = coupling_between(first, first).value();
    if (own + spin + dipolar * (mixture.empty() ? 1 : square(mixture[first].moment)) < 0) return true;
    for (int second = 0; second < first; ++second) {
      const double cross = coupling_between(first, second).value();
      if (cross < 0 && square(cross) > own * coupling_between(second, second).value()) return true;
    }
  }
  return lhy.value() < 0;
}

double Hamiltonian::least_mass() const {
  return mixture.empty() ? mass : std::ranges::min(mixture, {}, &Component::mass).mass;
}

std::vector<Expression> Hamiltonian::rabi_rates() const {
  std::vector<Expression> rates;
  for (const RabiLink& link : rabi) rates.insert(rates.end(), {link.re, link.im});
  return rates;
}

std::vector<int> Hamiltonian::rabi_components() const {
  std::vector<int> linked;
  for (const RabiLink& link : rabi) linked.insert(linked.end(), {link.first, link.second});
  return linked;
}

Hamiltonian Hamiltonian::member(Index number) const {
  Hamiltonian one = substituted(Op::member, members[number]);
  one.members = {0};
  return one;
}

Hamiltonian Hamiltonian::closed() const {
  Hamiltonian result = *this;
  result.loss = result.absorption = 0.0;
  result.reservoir = {};
  for (Component& own : result.mixture) own.loss = 0.0;
  return result;
}

Hamiltonian Hamiltonian::without_gauge() const {
  Hamiltonian result = *this;
  result.potential = mixture.empty() ? effective_potential() : 0.0;
  result.rotation = 0.0;
  result.gauge_formula = result.gauge_array = {};
  for (int number = 0; number < std::ssize(mixture); ++number) {
    Component& own = result.mixture[number];
    own.potential = component(number).effective_potential();
    own.gauge_formula = own.gauge_array = {};
  }
  return result;
}

std::vector<Expression*> Hamiltonian::parts() {
  std::vector all{&potential,  &rotation,          &coupling,
                  &lhy,        &dipoles.strength,  &loss,
                  &absorption, &reservoir.damping, &reservoir.temperature,
                  &atoms};
  const auto add = [&](Triple<Expression>& vector) {
    all.insert(all.end(), {&vector.x, &vector.y, &vector.z});
  };
  add(gauge_formula);
  add(gauge_array);
  add(dipoles.axis);
  if (spin_exchange) all.push_back(&*spin_exchange);
  if (reservoir.chemical_potential) all.push_back(&*reservoir.chemical_potential);
  for (RabiLink& link : rabi) all.insert(all.end(), {&link.re, &link.im});
  for (Component& own : mixture) {
    all.insert(all.end(), {&own.potential, &own.loss});
    add(own.gauge_formula);
    add(own.gauge_array);
    for (Expression& entry : own.couplings) all.push_back(&entry);
  }
  return all;
}

Hamiltonian Hamiltonian::substituted(Op leaf, double value) const {
  Hamiltonian result = *this;
  for (Expression* part : result.parts()) *part = part->substitute(leaf, value);
  return result;
}

}  // namespace coldfield::gpe
