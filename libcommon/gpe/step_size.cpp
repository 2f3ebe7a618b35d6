#include "gpe/step_size.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <set>

#include "gpe/landscape.hpp"

namespace coldfield::gpe {
namespace {

constexpr int probe_count = 16;
constexpr Index probe_times = 65536;

constexpr double records_a_period = 6;
constexpr double most_records = 1e5;
constexpr double most_records_of_all = 2e6;  // members

Expression square(const Expression& value) { return value * value; }
using coldfield::square;

// Those with the least and the greatest value of a scan.
std::set<Index> extreme_members(const Hamiltonian& hamiltonian) {
  const auto [low, high] = std::ranges::minmax_element(hamiltonian.members);
  return {low - hamiltonian.members.begin(), high - hamiltonian.members.begin()};
}

// Evenly scattered within two widths of the centre, by an additive recurrence.
std::vector<Expression> in_the_cloud(const Expression& field, const Observables& state) {
  constexpr Triple<double> increments{0.8191725134, 0.6710436067, 0.5497004779};
  std::vector<Expression> found(probe_count, field.substitute(Op::array, 1.0));
  for (int i = 0; i < probe_count; ++i) {
    for (int axis = 0; axis < 3; ++axis) {
      const double offset = 4 * std::fmod(0.5 + i * increments[axis], 1) - 2;
      found[i] = found[i].substitute(expr::coordinate(axis), state.center[axis] + offset * state.width[axis]);
    }
  }
  return found;
}

// That of a Gaussian of the same widths.
double mean_density(const Box& box, const Observables& state) {
  double density = state.norm;
  for (int axis = 0; axis < box.dims; ++axis)
    density /= std::max(2 * std::sqrt(pi) * state.width[axis], box.spacing(axis));
  return density;
}

// The energies of an atom that depend on time: enough of H to see it change.
std::vector<Expression> changing_energies(const Hamiltonian& hamiltonian, const Box& box,
                                          const Observables& state) {
  const double density = mean_density(box, state);
  std::vector<Expression> energies = hamiltonian.of_components([&](const Hamiltonian& one) {
    Expression energy = one.effective_potential() + density * one.coupling;
    for (int axis = 0; axis < box.dims; ++axis)
      energy = energy +
               one.shift(axis) * (0.5 / one.mass * one.shift(axis) + std::sqrt(2 * state.kinetic / one.mass));
    return energy;
  });
  const Dipoles& dipoles = hamiltonian.dipoles;
  const auto& [x, y, z] = dipoles.axis;
  for (const Expression& part : {x, y, z})
    energies.push_back(density * dipoles.strength * (3.0 * part * part / (x * x + y * y + z * z) - 1.0));
  for (int c = 0; c < hamiltonian.components(); ++c) {
    for (int d = 0; d < c; ++d) energies.push_back(density * hamiltonian.coupling_between(c, d));
  }
  for (const RabiLink& link : hamiltonian.rabi) energies.insert(energies.end(), {link.re, link.im});
  energies.insert(energies.end(), {density * hamiltonian.spin_exchange.value_or(0.0),
                                   std::pow(density, 1.5) * hamiltonian.lhy, hamiltonian.absorption,
                                   hamiltonian.reservoir.chemical_potential.value_or(0.0)});
  std::erase_if(energies, [](const Expression& energy) { return !energy.depends_on(Op::t); });
  return energies;
}

// The fastest rate at which atoms swing between components, which the energy does not show: a Rabi frequency
// with its detuning, or what spin exchange has to bridge.
double mixing_rate(const Hamiltonian& hamiltonian, const Box& box, const Observables& state,
                   double duration) {
  const auto levels = hamiltonian.of_components(std::mem_fn(&Hamiltonian::potential));
  std::vector<Expression> squares;
  const double density = mean_density(box, state);
  for (const RabiLink& link : hamiltonian.rabi) {
    for (const int filled : {link.first, link.second}) {
      const Expression shift = hamiltonian.coupling_between(link.first, filled) -
                               hamiltonian.coupling_between(link.second, filled);
      squares.push_back(square(link.re) + square(link.im) + square(levels[link.first] - levels[link.second]) +
                        square(density * shift));
    }
  }
  if (hamiltonian.spin_exchange)
    squares.push_back(square(levels[0] + levels[2] - 2.0 * levels[1]) +
                      square(2 * density * *hamiltonian.spin_exchange));
  double fastest = 0;
  for (const Expression& field : squares) {
    for (const Expression& probe : in_the_cloud(field, state)) {
      for (int i = 0; i <= 16; ++i) fastest = std::fmax(fastest, probe.at(state.time + duration * i / 16));
    }
  }
  return std::sqrt(fastest);
}

// Runge-Kutta steps must span what the interaction picture leaves: all of V over the box, and the gauge
// field.
double projected_step(const Hamiltonian& hamiltonian, Box box, const Observables& state, double duration) {
  for (int axis = 0; axis < box.dims; ++axis) box.points[axis] = std::min<Index>(box.points[axis], 48);
  double span = 0;
  double filling = 0;
  for (int c = 0; c < hamiltonian.components(); ++c) {
    const Hamiltonian one = hamiltonian.component(c);
    Expression shift_squared;
    for (int axis = 0; axis < box.dims; ++axis)
      shift_squared = shift_squared + square(one.shift(axis)) / one.mass;
    const Expression energy = one.effective_potential() + 0.5 * shift_squared + hamiltonian.absorption +
                              Expression::make(Op::sqrt, {2 * hamiltonian.reservoir.cutoff * shift_squared});
    for (int i = 0; i <= 4; ++i) {
      const double time = state.time + duration * i / 4;
      const Buffer<double> values = expr::Sampler(energy, box, Device::cpu).sample(time);
      const auto [low, high] = std::ranges::minmax(values.span());
      span = std::fmax(span, high - low);
      filling = std::fmax(filling, hamiltonian.reservoir.chemical_potential.value_or(low).at(time) - low);
    }
  }
  return std::min(2 / span, 0.2 / filling);
}

// Samples a probe at `count` evenly spaced times, the first at `start`.
Buffer<double> sample_times(const Expression& energy, double start, double apart, Index count) {
  const double length = apart * static_cast<double>(count);
  const Expression now = Expression(Op::x) + (start + length / 2);
  return expr::Sampler(energy.substitute(Op::t, now), {1, {count, 1, 1}, {length, 0, 0}}, Device::cpu)
      .sample(0);
}

// A straight line over a step misses a curve by curvature dt^2/8. Either that is a small share of the probe's
// range, which gives a sine 60 steps in a period, or the phase error of the whole run is small.
double step_for_curvature(double largest, double integral, double range, int order) {
  const double share = order == 2 ? 7e-4 : 7e-3;
  return std::sqrt(8 * std::max(share * range / largest, 1e-3 / integral));
}

// Shortens the step for the energies that a probe reaches, and for how fast it changes.
double resolve_probe(const Expression& energy, double start, double duration, int order, double dt) {
  const double apart = duration / probe_times;
  const Buffer<double> values = sample_times(energy, start, apart, probe_times);
  const auto [low, high] = std::ranges::minmax(values.span());
  if (!std::isfinite(high - low) || high == low)
    return dt;  // not finite: a singular point between the grid's
  dt = std::min(dt, 8 * accurate_phase(order) / (high - low));

  const auto limit_by_curvature = [&](Index count, double distance, const auto& second_difference) {
    double largest = 0;
    double total = 0;
    for (Index i = 0; i < count; ++i) {
      const double curvature = std::abs(second_difference(i)) / square(distance);
      largest = std::max(largest, curvature);
      total += curvature * duration / static_cast<double>(count);
    }
    if (total > 0) dt = std::min(dt, step_for_curvature(largest, total, high - low, order));
  };
  limit_by_curvature(probe_times - 2, apart,
                     [&](Index i) { return values[i] - 2 * values[i + 1] + values[i + 2]; });
  // A sudden switch is mistimed by up to half a step.
  for (Index i = 2; i + 1 < probe_times; ++i) {
    const auto change = [&](Index at) { return std::abs(values[at] - values[at - 1]); };
    if (change(i) > 10 * (change(i - 1) + change(i + 1))) dt = std::min(dt, 4e-3 / change(i));
  }
  // In a long run, a fast drive can hide between those samples.
  if (dt < apart) {
    constexpr Index count = 256;
    const auto shifted = [&](double by) {
      return sample_times(energy, start + by, duration / (count + pi), count);
    };
    const std::array three{shifted(0), shifted(dt / pi), shifted(2 * dt / pi)};
    limit_by_curvature(count, dt / pi, [&](Index i) { return three[0][i] - 2 * three[1][i] + three[2][i]; });
  }
  return dt;
}

}  // namespace

double default_step(Operators& operators, const std::vector<Observables>& start, double duration, int order) {
  const Hamiltonian& hamiltonian = operators.hamiltonian();
  const Box& box = operators.box();
  const bool projects = hamiltonian.reservoir.cutoff > 0;
  const Observables& liveliest = *std::ranges::max_element(start, {}, &Observables::energy_scale);
  double dt = std::min({duration / 2,
                        projects ? 0.3 / hamiltonian.reservoir.cutoff
                                 : stable_phase * hamiltonian.least_mass() / box.greatest_kinetic_energy(),
                        (projects ? 0.1 : accurate_phase(order)) / liveliest.energy_scale});
  // A wall whose phase wraps round in one step lets atoms through.
  dt = std::min(dt, 1 / potential_steepness(operators, liveliest).jump);
  for (const Index member : extreme_members(hamiltonian)) {
    const Hamiltonian one = hamiltonian.member(member);
    const Observables& state = start[member];
    dt = std::min(dt, 2 * accurate_phase(order) / mixing_rate(one, box, state, duration));
    if (projects) {
      const double damping =
          std::fmax(one.reservoir.damping.at(state.time), one.reservoir.damping.at(state.time + duration));
      dt = std::min(dt, projected_step(one, box, state, duration) / std::hypot(1, damping));
    } else if (one.reservoir.chemical_potential && !one.reservoir.damping.equals(0)) {
      // The gas fills up to mu.
      for (const double time : {state.time, state.time + duration})
        dt = std::min(dt,
                      2 * accurate_phase(order) /
                          std::abs(one.reservoir.chemical_potential->at(time) - state.effective_potential));
    }
    for (const Expression& energy : changing_energies(one, box, state)) {
      for (const Expression& probe : in_the_cloud(energy, state)) {
        dt = resolve_probe(probe, state.time, duration, order, dt);
        if (!energy.varies_in_space()) break;
      }
    }
  }
  return dt;
}

Index records_for_oscillations(const Operators& operators, const std::vector<Observables>& start,
                               double duration) {
  const Hamiltonian& hamiltonian = operators.hamiltonian();
  const Box& box = operators.box();
  double fastest = 0;
  for (const Index member : extreme_members(hamiltonian))
    fastest = std::fmax(fastest, mixing_rate(hamiltonian.member(member), box, start[member], duration));
  // By the virial theorem a cloud at rest has m w^2 <x^2> = <p^2>/m + E_int, and it breathes at up to 2 w.
  // In a trap that is too tight for it, the spread of V gives at least half that left side.
  const double mass = hamiltonian.least_mass();
  for (const Observables& state : start) {
    for (int axis = 0; axis < box.dims; ++axis) {
      const double pressure =
          std::max(state.momentum_variance[axis] / mass + std::abs(state.all_interactions()),
                   2 * state.potential_spread);
      fastest =
          std::fmax(fastest, 2 * std::sqrt(pressure / mass) / std::max(state.width[axis], box.spacing(axis)));
    }
  }
  const double most = std::min(most_records, most_records_of_all / static_cast<double>(start.size()));
  return static_cast<Index>(std::fmin(std::ceil(records_a_period * duration * fastest / (2 * pi)), most));
}

}  // namespace coldfield::gpe
