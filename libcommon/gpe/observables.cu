#include "gpe/observables.hpp"

#include <cmath>

#include "gpe/kinetic.hpp"

namespace coldfield::gpe {
namespace {

using PositionSums = Observer::PositionSums;
using MomentumSums = Observer::MomentumSums;

// Entries of the two kinds of sums. The last three of the first have one entry for each axis.
enum : int {
  density,
  density_squared,
  potential,
  potential_squared,
  gauge_moment,
  first = 5,
  second = 8,
  edge = 11
};
enum : int { kinetic, momentum, mechanical_moment, canonical_moment, tail };

// Each member's sums lie in one array, so that one copy fetches them: position, x, y, z, then g and Omega.
constexpr Index position_size = sizeof(PositionSums) / sizeof(double);
constexpr Index momentum_size = sizeof(MomentumSums) / sizeof(double);
constexpr Index parameters_start = position_size + 3 * momentum_size;

struct SumPositions {
  WaveView psi;
  Box box;
  Triple<double> spacing;
  const double* potential_values;
  const double* gauge_moments;

  COLDFIELD_HD PositionSums operator()(const Point& point) const {
    const double n = abs2(psi[point.index]);
    const double v = potential_values[point.index];
    PositionSums sums{
        {n, n * n, n * v, n * v * v, gauge_moments == nullptr ? 0 : n * gauge_moments[point.index]}};
    for (int axis = 0; axis < 3; ++axis) {
      const Index i = point.at[axis];
      const Index band = edge_points(box.points[axis]);
      const double x = 0.5 * static_cast<double>(2 * i - box.points[axis]) * spacing[axis];
      sums[first + axis] = n * x;
      sums[second + axis] = n * x * x;
      sums[edge + axis] = i < band || i >= box.points[axis] - band ? n : 0;
    }
    return sums;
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
    const double p = k - modes.shift(site) + rotation[site.member] * lever;
    const double weight = abs2(value);
    const bool in_tail = 2 * abs(signed_mode(site.along, modes.points)) > tail_start * modes.points;
    // With a phase, k is not the canonical momentum; A's moment is added in position space.
    return {{weight * p * p / 2, weight * p, weight * lever * p, weight * lever * (has_phase ? p : k),
             in_tail ? weight : 0}};
  }
};

struct LineSum {
  const MomentumSums* sums;
  COLDFIELD_HD MomentumSums operator()(Index line) const { return sums[line]; }
};

}  // namespace

Observer::Observer(Operators& operators) : operators_(operators) {
  const Hamiltonian& hamiltonian = operators.hamiltonian();
  const Box& box = operators.box();
  Expression moment;
  Index most_lines = 0;
  for (int axis = 0; axis < box.dims; ++axis) {
    if (box.dims > 1 && hamiltonian.needs_phase(axis))
      moment = moment + Hamiltonian::lever(axis) * hamiltonian.vector_potential(axis);
    most_lines = std::max(most_lines, operators.shape().lines(axis));
  }
  if (!moment.equals(0)) gauge_moment_.emplace(moment, box, operators.device(), hamiltonian.members);
  line_sums_ = Buffer<MomentumSums>(operators.device(), most_lines);
  totals_ = Buffer<double>(operators.device(), (parameters_start + 2) * operators.shape().members);
  totals_.zero();
}

void Observer::launch(WaveView psi, double time) {
  const Device device = operators_.device();
  const Box& box = operators_.box();
  const Index members = operators_.shape().members;
  const auto part = [&](Index start) { return totals_.data() + start * members; };
  reduce_members(device, operators_.shape(),
                 SumPositions{psi,
                              box,
                              {box.spacing(0), box.spacing(1), box.spacing(2)},
                              operators_.potential().at(time).data(),
                              gauge_moment_ ? gauge_moment_->at(time).data() : nullptr},
                 reinterpret_cast<PositionSums*>(part(0)));
  const double* rotation = operators_.rotation(time);
  copy_bytes(part(parameters_start), device, operators_.coupling(time), device, members * sizeof(double));
  copy_bytes(part(parameters_start + 1), device, rotation, device, members * sizeof(double));

  for (int axis = 0; axis < box.dims; ++axis) {
    const LineGaugeView gauge = operators_.gauge(axis, time);
    const int across = axis == 0 ? 1 : 0;
    const double sign = axis == 0 ? -1 : axis == 1 ? 1 : 0;
    const Index lines = box.shape().lines(axis);
    const SumModes sum_modes{{box, axis, gauge},
                             sign * box.position(across, 0),
                             sign * box.spacing(across),

                             rotation,
                             gauge.phase != nullptr};
    operators_.bundles().run(axis, [&](fft::Bundle<double>& bundle) {
      fft::visit_array(bundle, LoadLine<double, WaveView>{psi, gauge.phase});
      bundle.transform(fft::Direction::forward);
      fft::reduce_lines(bundle, sum_modes, line_sums_.data());
    });
    reduce_groups(device, members, lines, LineSum{line_sums_.data()},
                  reinterpret_cast<MomentumSums*>(part(position_size + axis * momentum_size)));
  }
}

std::vector<Observables> Observer::measure(WaveView psi, double time) {
  const auto work = [&] { launch(psi, time); };
  operators_.hamiltonian().depends_on_time() ? work() : launches_.run(operators_.device(), work);
  const std::vector<double> totals = totals_.to_vector();
  const Box& box = operators_.box();
  const Index members = operators_.shape().members;
  std::vector<Observables> results(members);
  for (Index member = 0; member < members; ++member) {
    const double* sums = &totals[member * position_size];
    const auto mean = [&](int entry) { return sums[entry] / sums[density]; };
    const double g = totals[parameters_start * members + member];
    const double omega = totals[(parameters_start + 1) * members + member];
    Observables& result = results[member];
    result.time = time;
    result.norm = sums[density] * box.cell_volume();
    result.interaction = g / 2 * mean(density_squared) / result.norm;
    result.effective_potential = mean(potential);
    result.potential = mean(potential) + square(omega) / 2 * (mean(second) + mean(second + 1));
    result.lz = mean(gauge_moment);
    for (int axis = 0; axis < box.dims; ++axis) {
      const double* modes =
          &totals[(position_size + axis * momentum_size) * members + member * momentum_size];
      const double total = sums[density] * static_cast<double>(box.points[axis]);  // by Parseval's theorem
      result.kinetic += modes[kinetic] / total;
      result.momentum[axis] = modes[momentum] / total;
      result.momentum_variance[axis] = 2 * modes[kinetic] / total - square(result.momentum[axis]);
      result.lz_mechanical += modes[mechanical_moment] / total;
      result.lz += modes[canonical_moment] / total;
      result.tail[axis] = modes[tail] / total;
      result.center[axis] = mean(first + axis);
      result.width[axis] = std::sqrt(std::fmax(mean(second + axis) - square(result.center[axis]), 0));
      result.edge[axis] = mean(edge + axis);
    }
    result.rotation = 0 - omega * result.lz_mechanical;
    const double spread = std::sqrt(std::fmax(mean(potential_squared) - square(mean(potential)), 0));
    result.energy_scale =
        std::fmax(result.kinetic + std::fabs(result.interaction) + spread, box.least_kinetic_energy());
  }
  return results;
}

}  // namespace coldfield::gpe
