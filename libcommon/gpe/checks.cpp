#include "gpe/checks.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "core/text.hpp"
#include "gpe/landscape.hpp"

namespace coldfield::gpe {
namespace {

// Shares of the norm. The grid itself places a hard wall, so a finer one never removes its tail.
constexpr double stationary_tail = 1e-6;
constexpr double stationary_tail_with_walls = 1e-3;
constexpr double stationary_edge = 1e-5;
constexpr double collapsed_tail = 1e-2;
constexpr double growing_share = 1e-4;
constexpr double most_shed = 0.015;
// A share may swing by this factor over its first value.
constexpr double swing = 4;
// Under this, the squares of densities leave the range of a double.
constexpr double least_norm = 1e-120;
// Of the energy scale.
constexpr double energy_drift = 1e-3;

std::string share(double value, double limit) {
  return cat(rounded(value, 2), " of the norm (the limit is ", rounded(limit, 2), ")");
}

std::string more_points(const Box& box, int axis) {
  return cat("use more points along ", axis_names[axis], " (gen-grid --points; try ",
             next_fast_size(box.points[axis] * 3 / 2), ")");
}

double edge_fraction(const Box& box, int axis) {
  return 2 * static_cast<double>(edge_points(box.points[axis])) / static_cast<double>(box.points[axis]);
}

std::string longer_box(int axis) {
  return cat("use a longer box along ", axis_names[axis], " (gen-grid --length)");
}

bool attracts(const Observables& state, const Box& box) {
  return box.dims > 1 && state.all_interactions() - state.lhy < 0;
}

// Dipoles see no images along an axis unless they are told to, so a gas that fills it would end at the box.
Failure check_dipolar_axes(const Hamiltonian& hamiltonian, const Box& box, const Observables& state,
                           const Allowed& allowed) {
  for (int axis = 0; axis < box.dims && hamiltonian.dipoles.present(); ++axis) {
    if (hamiltonian.dipoles.periodic[axis] || state.edge[axis] < edge_fraction(box, axis) / 2) continue;
    return unless_allowed(
        Check::edge, allowed,
        cat("the gas fills the box along ", axis_names[axis],
            ", but its dipoles end there; name the axis in --dipolar-periodic if the gas repeats, or else ",
            longer_box(axis)));
  }
  return std::nullopt;
}

// The lesser of a field's values at the two ends of the axis through the origin.
double at_edge(const Expression& field, const Box& box, int axis) {
  Box line{box.dims};
  line.points[axis] = box.points[axis];
  line.length[axis] = box.length[axis];
  const Buffer<double> values = expr::Sampler(field, line, Device::cpu).sample(0);
  return std::min(values[0], values[values.size() - 1]);
}

// Atoms are meant to reach an absorbing edge. Thermal ones reach any, but a condensate must not be cut off.
bool may_reach_edge(const Hamiltonian& hamiltonian, const Box& box, int axis, const Observables& state) {
  const Expression& sink = hamiltonian.absorption;
  if (sink.depends_on(expr::coordinate(axis)) && at_edge(sink, box, axis) > 1e-3 * state.energy_scale)
    return true;
  if (hamiltonian.reservoir.temperature.equals(0)) return false;
  const double mu = hamiltonian.reservoir.chemical_potential.value_or(0.0).value();
  return std::ranges::all_of(hamiltonian.of_components(std::mem_fn(&Hamiltonian::effective_potential)),
                             [&](const Expression& trap) { return at_edge(trap, box, axis) > mu; }) ||
         classify_seam(hamiltonian, box, axis, state.energy_scale) != Seam::broken;
}

constexpr const char* not_finite =
    "the state became NaN or infinite; check that V, A and g stay finite and moderate";

}  // namespace

Failure unless_allowed(Check check, const Allowed& allowed, const std::string& message) {
  if (allowed.contains(check)) return std::nullopt;
  return cat(message, ". --allow ", check_names[static_cast<std::size_t>(check)], " lifts this check");
}

Failure check_confinement(Operators& operators, const Allowed& allowed) {
  const Box& box = operators.box();
  const Hamiltonian& hamiltonian = operators.hamiltonian();
  const Minima minima = potential_minima(operators, 0);
  const double volume = box.cell_volume() * static_cast<double>(box.size());
  const double energy =
      box.least_kinetic_energy() + std::abs(hamiltonian.coupling_between(0, 0).value()) / volume;
  for (int axis = 0; axis < box.dims; ++axis) {
    if (minima.on_faces[axis] > minima.overall + 1e-6 * box.least_kinetic_energy()) continue;
    // A magnetic field can hold a cloud where V is flat. A rotating frame does not.
    const bool rotates = !hamiltonian.rotation.equals(0) && axis < 2;
    Hamiltonian trap = hamiltonian.without_gauge();
    trap.rabi.clear();
    if (!rotates && classify_seam(trap, box, axis, energy) != Seam::broken) continue;
    return unless_allowed(
        Check::confinement, allowed,
        cat("the cloud is unconfined: ", rotates ? "V - Omega^2 r^2/2" : "V", " is least at the ",
            axis_names[axis], " edge of the box; ",
            rotates ? "lower the rotation rate (gen-gauge --rotation), " : "",
            "add the trap (gen-potential; --potential replaces the state's own, and several add), make it "
            "stronger, or if its minimum lies outside, ",
            longer_box(axis)));
  }
  return std::nullopt;
}

Failure check_stationary_state(Operators& operators, const Observables& state, const Allowed& allowed) {
  if (!std::isfinite(state.energy())) return not_finite;
  const Box& box = operators.box();
  if (const Failure failure = check_dipolar_axes(operators.hamiltonian(), box, state, allowed))
    return failure;
  for (int axis = 0; axis < box.dims; ++axis) {
    if (state.edge[axis] <= stationary_edge || allowed.contains(Check::edge)) continue;
    const Seam seam = classify_seam(operators.hamiltonian(), box, axis, state.energy_scale);
    // A gas that fills a ring is about as dense at the edge as anywhere. One that leaks from a trap is not.
    const bool leaks =
        seam == Seam::flat && state.edge[axis] < edge_fraction(box, axis) / 2 &&
        ((operators.hamiltonian().dipoles.present() && !operators.hamiltonian().dipoles.periodic[axis]) ||
         std::ranges::any_of(
             operators.hamiltonian().of_components(std::mem_fn(&Hamiltonian::potential)),
             [&](const Expression& trap) { return trap.depends_on(expr::coordinate(axis)); }));
    if (seam != Seam::broken && !leaks) continue;
    return unless_allowed(
        Check::edge, allowed,
        cat("the box cuts the cloud off: its ", axis_names[axis], " edge holds ",
            share(state.edge[axis], stationary_edge), "; ", longer_box(axis),
            leaks ? ", or a deeper trap if the cloud overflows it" : "",
            operators.hamiltonian().rabi.empty() ? ""
                                                 : ". On a ring, the Rabi field must repeat with the box"));
  }
  const auto axis = std::ranges::max({0, 1, 2}, {}, [&](int other) { return state.tail[other]; });
  if (state.tail[axis] <= stationary_tail) return std::nullopt;
  if (attracts(state, box) && state.tail[axis] > collapsed_tail) {
    return unless_allowed(
        Check::collapse, allowed,
        "the attractive cloud collapsed to the size of a cell; weaken the attraction (--g, --atoms, "
        "--scattering-length or --gdd), add --lhy, or start wider (init-wfc) if a metastable state exists");
  }
  const bool walls = potential_steepness(operators, state).is_sharp(state.energy_scale);
  const double limit = walls ? stationary_tail_with_walls : stationary_tail;
  if (state.tail[axis] <= limit) return std::nullopt;
  return unless_allowed(Check::resolution, allowed,
                        cat("the state is unresolved: the spectral tail along ", axis_names[axis], " holds ",
                            share(state.tail[axis], limit), "; ", more_points(box, axis)));
}

RunMonitor::RunMonitor(Hamiltonian hamiltonian, Grid grid, const Observables& start, Settings settings)
    : hamiltonian_(std::move(hamiltonian)),
      grid_(std::move(grid)),
      start_(start),
      settings_(std::move(settings)),
      energy_scale_(start.energy_scale) {}

Failure RunMonitor::check(const Observables& now) {
  Failure failure;
  if (!std::isfinite(now.energy())) failure = not_finite;
  // Runge-Kutta steps that are too long blow up.
  const bool blew_up =
      failure && !(now.norm < least_norm) && !settings_.imaginary && hamiltonian_.reservoir.cutoff > 0;
  if (now.norm < least_norm) failure = "no atoms are left; use a shorter --time or a weaker loss";
  if (!failure) failure = check_dipolar_axes(hamiltonian_, grid_, now, settings_.allowed);
  for (int axis = 0; axis < grid_.dims && !failure; ++axis) failure = check_tail(now, axis);
  cure_ = {};
  for (int axis = 0; axis < grid_.dims; ++axis) {
    if (failure && !settings_.growing[axis]) continue;
    const Failure edge = check_edge(now, axis);
    cure_.faster_frame[axis] = edge && settings_.growing[axis];
    if (!failure) failure = edge;
  }
  // Too long a step also fills the tail and the edge, so the drift is named beside those.
  const Failure drift = check_energy(now);
  cure_.shorter_step = blew_up || (drift && !failure && !settings_.single_precision);
  if (drift) failure = failure ? cat(*drift, ". Also, ", *failure) : drift;
  if (failure) failure = cat("at t = ", grid_.units.show(now.time, dimension::time), ", ", *failure);
  return failure;
}

Failure RunMonitor::check_kick(const Observables& before, const Observables& after, double aliased) {
  if (const Failure failure = check(before)) return failure;
  kick_energy_ += after.energy() - before.energy();
  energy_scale_ = std::max(energy_scale_, after.energy_scale);
  if (aliased <= growing_share || settings_.allowed.contains(Check::resolution)) return check(after);
  return unless_allowed(Check::resolution, settings_.allowed,
                        cat("at t = ", grid_.units.show(after.time, dimension::time),
                            ", the kick is too strong for the grid: its phase changes by over pi a cell for ",
                            share(aliased, growing_share), "; use more points or a shorter --kick-duration"));
}

void RunMonitor::exchange(Archive& archive) {
  archive.value(periodic_);
  archive.value(kick_energy_);
  archive.value(energy_scale_);
}

Failure RunMonitor::check_tail(const Observables& now, int axis) const {
  // Collisions and the trap turn a rough start's fast atoms from one axis to another.
  const double limit =
      growing_share + settings_.noise + swing * std::max({start_.tail.x, start_.tail.y, start_.tail.z});
  if (now.tail[axis] <= limit) return std::nullopt;
  return unless_allowed(Check::resolution, settings_.allowed,
                        cat("the state is no longer resolved: the spectral tail along ", axis_names[axis],
                            " grew to ", share(now.tail[axis], limit), "; ", more_points(grid_, axis),
                            attracts(now, grid_) ? ", or weaken the attraction if the cloud collapses" : ""));
}

Failure RunMonitor::check_edge(const Observables& now, int axis) {
  // A rough start sheds fast atoms, which reach any edge. A phase step or a bare vortex sheds less than this.
  const double tails = start_.tail.x + start_.tail.y + start_.tail.z;
  const double shed = std::min(std::sqrt(tails), std::max(most_shed, tails / 2));
  const double limit = growing_share + settings_.noise + swing * start_.edge[axis] + shed;
  if (now.edge[axis] <= limit || periodic_[axis] || settings_.allowed.contains(Check::edge))
    return std::nullopt;
  if (!settings_.imaginary && may_reach_edge(hamiltonian_.frozen_at(now.time), grid_, axis, now))
    return std::nullopt;
  // A flat edge is a ring's if the cloud filled it from the start or is a bright soliton, which wraps round
  // whole. Otherwise it is an open line's.
  const Seam seam = classify_seam(hamiltonian_.frozen_at(now.time), grid_, axis, now.energy_scale);
  const bool filled = start_.edge[axis] > growing_share || settings_.imaginary;
  const bool self_bound =
      start_.momentum_variance[axis] / 2 + start_.all_interactions() < 0 && !hamiltonian_.dipoles.present();
  periodic_[axis] =
      !settings_.growing[axis] && (seam == Seam::repeating || (seam == Seam::flat && (filled || self_bound)));
  if (periodic_[axis]) return std::nullopt;
  return unless_allowed(Check::edge, settings_.allowed,
                        cat("the cloud reached the ", axis_names[axis], " edge of the box, which now holds ",
                            share(now.edge[axis], limit), "; ", longer_box(axis), " or a shorter --time"));
}

Failure RunMonitor::check_energy(const Observables& now) const {
  const double drift = std::abs(now.energy() - start_.energy() - kick_energy_) / energy_scale_;
  if (settings_.imaginary || hamiltonian_.depends_on_time() || hamiltonian_.is_open() ||
      !(drift > energy_drift))
    return std::nullopt;
  const double stable = 0.5 * pi * hamiltonian_.least_mass() / grid_.greatest_kinetic_energy();
  const std::string shorter = cat("a shorter step, such as --dt ",
                                  grid_.units.as_option(std::min(settings_.dt / 4, stable), dimension::time));
  return unless_allowed(
      Check::energy, settings_.allowed,
      cat("the energy drifted by ", rounded(drift, 2), " of its scale (the limit is ", energy_drift,
          "); use ",
          settings_.single_precision ? "--precision double for a run of so many steps, or else " : "",
          shorter));
}

}  // namespace coldfield::gpe
