#include "gpe/observables.hpp"

#include <algorithm>
#include <cmath>

#include "gpe/kinetic.hpp"

namespace coldfield::gpe {
namespace {

using PositionSums = Observer::PositionSums;
using MomentumSums = Observer::MomentumSums;

// Entries of the two kinds of sums. The last three of the first have one entry for each axis.
enum : int {
  density,
  contact,
  potential,
  potential_squared,
  gauge_moment,
  rate,
  first,
  second = 9,
  edge = 12
};
enum : int { kinetic, momentum, mechanical_moment, canonical_moment, tail };

// All sums lie in one array, so that one copy fetches them: position, x, y, z, then the local terms.
constexpr Index position_size = sizeof(PositionSums) / sizeof(double);
constexpr Index momentum_size = sizeof(MomentumSums) / sizeof(double);
constexpr Index terms_size = sizeof(TermEnergies) / sizeof(double);
constexpr Index terms_start = position_size + 3 * momentum_size;

// A component's tail and edge count against its own norm, or against this share of the whole.
constexpr double least_share = 1e-4;

struct SumPositions {
  WaveView psi;
  Triple<int> points;
  Triple<double> spacing;
  const double* potential_values;
  const double* gauge_moments;
  const double* coupling;
  const double* rotation;

  COLDFIELD_HD PositionSums operator()(const Point& point) const {
    const double n = abs2(psi[point.index]);
    const double v = potential_values == nullptr ? 0 : potential_values[point.index];
    PositionSums sums{{n, coupling[point.member] / 2 * n * n, n * v, n * v * v,
                       gauge_moments == nullptr ? 0 : n * gauge_moments[point.index],
                       n * rotation[point.member]}};
    for (int axis = 0; axis < 3; ++axis) {
      const auto i = static_cast<int>(point.at[axis]);
      const auto band = static_cast<int>(edge_points(points[axis]));
      const double x = 0.5 * static_cast<double>(2 * i - points[axis]) * spacing[axis];
      sums[first + axis] = n * x;
      sums[second + axis] = n * x * x;
      sums[edge + axis] = i < band || i >= points[axis] - band ? n : 0;
    }
    return sums;
  }
};

struct SumTerms {
  WaveView psi;
  LocalFields fields;

  COLDFIELD_HD TermEnergies operator()(const Point& point) const {
    const LocalSite at(fields, point);
    return TermEnergies::of(at, at.across(psi), at.component_of(point));
  }
};

struct SumModes {
  LineModes modes;
  // The lever arm of a line is lever_start + lever_step site.across.
  double lever_start;
  double lever_step;
  const double* rotation;
  bool has_phase;

  COLDFIELD_HD MomentumSums operator()(const fft::Site& site, const Complex& value) const {
    const double lever = lever_start + lever_step * static_cast<double>(site.across);
    const double k = modes.wave_number(site);
    const double p = k - modes.shift(site) + rotation[site.member] / modes.inverse_mass[site.member] * lever;
    const double weight = abs2(value);
    const bool in_tail = 2 * abs(signed_mode(site.along, modes.points)) > tail_start * modes.points;
    // With a phase, k is not the canonical momentum; A's moment is added in position space.
    return {{weight * p * p / 2, weight * p, weight * lever * p, weight * lever * (has_phase ? p : k),
             in_tail ? weight : 0}};
  }
};

double deviation(double mean, double mean_square) {
  return std::sqrt(std::fmax(mean_square - mean * mean, 0));
}

}  // namespace

void Observables::rescale_interactions(double new_norm) {
  const double ratio = new_norm / norm;
  for (double* term : {&interaction, &dipolar, &spin}) *term *= ratio;
  lhy *= ratio * std::sqrt(ratio);
}

Observer::Observer(Operators& operators)
    : operators_(operators), has_potential_(operators.hamiltonian().has_effective_potential()) {
  const Hamiltonian& hamiltonian = operators.hamiltonian();
  const Box& box = operators.box();
  const auto moments = hamiltonian.of_components([&](const Hamiltonian& one) {
    Expression moment;
    for (int axis = 0; axis < box.dims && box.dims > 1; ++axis) {
      if (hamiltonian.needs_phase(axis))
        moment = moment + Hamiltonian::lever(axis) * one.vector_potential(axis);
    }
    return moment;
  });
  if (std::ranges::any_of(moments, [](const Expression& moment) { return !moment.equals(0); }))
    gauge_moment_.emplace(moments, box, operators.device(), hamiltonian.members);
  Index most_lines = 0;
  for (int axis = 0; axis < box.dims; ++axis)
    most_lines = std::max(most_lines, operators.shape().lines(axis));
  line_sums_ = Buffer<MomentumSums>(operators.device(), most_lines);
  totals_ = Buffer<double>(operators.device(), (terms_start + terms_size) * operators.shape().members);
  totals_.zero();
}

void Observer::launch(WaveView psi, double time) {
  const Device device = operators_.device();
  const Box& box = operators_.box();
  const Index members = operators_.shape().members;
  const auto part = [&](Index start) { return totals_.data() + start * members; };
  const double* rotation = operators_.rotation(time);
  reduce_members(device, operators_.shape(),
                 SumPositions{psi,
                              {static_cast<int>(box.points.x), static_cast<int>(box.points.y),
                               static_cast<int>(box.points.z)},
                              {box.spacing(0), box.spacing(1), box.spacing(2)},
                              has_potential_ ? operators_.potential().at(time).data() : nullptr,
                              gauge_moment_ ? gauge_moment_->at(time).data() : nullptr,
                              operators_.coupling(time),
                              rotation},
                 reinterpret_cast<PositionSums*>(part(0)));
  if (!operators_.hamiltonian().is_plain()) {
    reduce_members(device, operators_.shape(), SumTerms{psi, operators_.local(psi, time)},
                   reinterpret_cast<TermEnergies*>(part(terms_start)));
  }

  for (int axis = 0; axis < box.dims; ++axis) {
    const LineGaugeView gauge = operators_.gauge(axis, time);
    const int across = axis == 0 ? 1 : 0;
    const double sign = axis == 0 ? -1 : axis == 1 ? 1 : 0;
    const Index lines = box.shape().lines(axis);
    auto* totals = reinterpret_cast<MomentumSums*>(part(position_size + axis * momentum_size));
    fft::reduce_modes(operators_.bundles(), axis, LoadLine<double, WaveView>{psi, gauge.phase},
                      SumModes{{box, axis, gauge},
                               sign * box.position(across, 0),
                               sign * box.spacing(across),
                               rotation,
                               gauge.phase != nullptr},
                      lines > 1 ? line_sums_.data() : totals);
    if (lines > 1) reduce_groups(device, members, lines, Entries<MomentumSums>{line_sums_.data()}, totals);
  }
}

Observables Observer::collect(const std::vector<double>& totals, Index member) {
  const Box& box = operators_.box();
  const Hamiltonian& hamiltonian = operators_.hamiltonian();
  const Index parts = operators_.shape().members;
  const int components = operators_.components();
  const bool plain = hamiltonian.is_plain();
  PositionSums all;
  for (Index part = member * components; part < (member + 1) * components; ++part) {
    for (int i = 0; i < position_size; ++i) all[i] += totals[part * position_size + i];
  }
  const double omega = all[rate] / all[density];
  Observables result{.norm = all[density] * box.cell_volume(),
                     .effective_potential = all[potential] / all[density]};
  TermEnergies terms;
  for (int c = 0; c < components; ++c) {
    const Index part = member * components + c;
    const double* sums = &totals[part * position_size];
    const double mass = hamiltonian.mass_of(c);
    const double share = sums[density] / all[density];
    const double own_weight = share > empty_share ? sums[density] : HUGE_VAL;
    const double judged_weight = std::max(sums[density], least_share * all[density]);
    TermEnergies own_terms{{{sums[contact]}}};
    if (!plain) std::copy_n(&totals[terms_start * parts + part * terms_size], terms_size, own_terms.value);
    for (int i = 0; i < terms_size; ++i) terms[i] += own_terms[i] / all[density];

    ComponentObservables own{.norm = share * result.norm, .lz = sums[gauge_moment] / own_weight};
    own.potential =
        (sums[potential] + mass * square(omega) / 2 * (sums[second] + sums[second + 1])) / own_weight;
    double own_moment = 0;
    for (int axis = 0; axis < box.dims; ++axis) {
      const double* modes = &totals[(position_size + axis * momentum_size) * parts + part * momentum_size];
      const auto points = static_cast<double>(box.points[axis]);  // by Parseval's theorem
      own.kinetic += modes[kinetic] / (own_weight * points * mass);
      own_moment += modes[mechanical_moment] / (own_weight * points);
      own.lz += modes[canonical_moment] / (own_weight * points);
      own.momentum[axis] = modes[momentum] / (own_weight * points);
      own.momentum_variance[axis] = 2 * modes[kinetic] / (own_weight * points) - square(own.momentum[axis]);
      own.center[axis] = sums[first + axis] / own_weight;
      own.width[axis] = deviation(own.center[axis], sums[second + axis] / own_weight);
      result.momentum[axis] += share * own.momentum[axis];
      result.momentum_variance[axis] += 2 * modes[kinetic] / (all[density] * points);
      result.tail[axis] = std::max(result.tail[axis], modes[tail] / (judged_weight * points));
      result.edge[axis] = std::max(result.edge[axis], sums[edge + axis] / judged_weight);
    }
    own.chemical_potential =
        own.kinetic + own.potential - omega * own_moment + own_terms.expectation() / own_weight;
    result.kinetic += share * own.kinetic;
    result.potential += share * own.potential;
    result.lz += share * own.lz;
    result.lz_mechanical += share * own_moment;
    result.potential_spread +=
        share * deviation(sums[potential] / own_weight, sums[potential_squared] / own_weight);
    if (components > 1) components_.push_back(own);
  }
  for (int axis = 0; axis < box.dims; ++axis) {
    result.center[axis] = all[first + axis] / all[density];
    result.width[axis] = deviation(result.center[axis], all[second + axis] / all[density]);
    result.momentum_variance[axis] -= square(result.momentum[axis]);
  }
  result.interaction = terms[TermEnergies::contact];
  result.lhy = terms[TermEnergies::lhy];
  result.dipolar = terms[TermEnergies::dipolar];
  result.rabi = terms[TermEnergies::rabi];
  result.spin = terms[TermEnergies::spin];
  result.rotation = 0 - omega * result.lz_mechanical;
  result.energy_scale =
      std::fmax(result.kinetic + terms.magnitude() + result.potential_spread, box.least_kinetic_energy());
  return result;
}

std::vector<Observables> Observer::measure(WaveView psi, double time) {
  const Hamiltonian& hamiltonian = operators_.hamiltonian();
  const auto work = [&] { launch(psi, time); };
  hamiltonian.depends_on_time() || hamiltonian.dipoles.present() ? work()
                                                                 : launches_.run(operators_.device(), work);
  const std::vector<double> totals = totals_.to_vector();
  std::vector<Observables> results;
  components_.clear();
  for (Index member = 0; member < operators_.members(); ++member) {
    results.push_back(collect(totals, member));
    results.back().time = time;
  }
  return results;
}

}  // namespace coldfield::gpe
