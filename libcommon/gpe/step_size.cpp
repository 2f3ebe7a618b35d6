#include "gpe/step_size.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "gpe/landscape.hpp"

namespace coldfield::gpe {
namespace {

constexpr double stable_phase = 0.6 * pi;
constexpr int probe_count = 32;
constexpr Index most_probe_times = 4096;

// The phase that the state's typical energy may turn in a step.
double accurate_phase(int order) { return order == 2 ? 0.025 : 0.2; }

// The energy of an atom at one place in the cloud, as a function of time: enough of H to see it change.
std::vector<Expression> probes(const Hamiltonian& hamiltonian, const Box& box, const Observables& state) {
  Expression energy = hamiltonian.effective_potential();
  double density = 1;
  for (int axis = 0; axis < box.dims; ++axis) {
    const Expression shift = hamiltonian.shift(axis);
    energy = energy + shift * (0.5 * shift + std::sqrt(2 * state.kinetic));
    density /= std::max(2 * std::sqrt(pi) * state.width[axis], box.spacing(axis));
  }
  energy = (energy + density * hamiltonian.coupling).substitute(Op::array, 1.0);
  // Evenly scattered within two widths of the centre, by an additive recurrence.
  constexpr Triple<double> increments{0.8191725134, 0.6710436067, 0.5497004779};
  std::vector<Expression> found(probe_count, energy);
  for (int i = 0; i < probe_count; ++i) {
    for (int axis = 0; axis < 3; ++axis) {
      const double offset = 4 * std::fmod(0.5 + i * increments[axis], 1) - 2;
      found[i] = found[i].substitute(expr::coordinate(axis), state.center[axis] + offset * state.width[axis]);
    }
  }
  return found;
}

struct Change {
  double range = 0;       // of a probe over the run
  double mean_error = 0;  // of drawing a straight line through it over each step
};

Change probe_change(const std::vector<Expression>& energies, double start, double duration, double dt) {
  const double steps = std::ceil(duration / dt);
  const Index count = static_cast<Index>(std::clamp<double>(steps, 2, most_probe_times));
  const Box times{1, {count, 1, 1}, {duration - dt, 0, 0}};
  const Expression now = Expression(Op::x) + (start + (duration - dt) / 2);
  constexpr double inside = 0.381966;  // irrational, so that no periodic drive hides between the samples
  Change change;
  for (const Expression& energy : energies) {
    const auto sample = [&](double offset) {
      return expr::Sampler(energy.substitute(Op::t, now + offset * dt), times, Device::cpu).sample(0);
    };
    const Buffer<double> first = sample(0);
    const Buffer<double> middle = sample(inside);
    const Buffer<double> last = sample(1);
    double error = 0;
    for (Index i = 0; i < count; ++i)
      error += std::abs(middle[i] - (1 - inside) * first[i] - inside * last[i]);
    const auto [low, high] = std::ranges::minmax(middle.span());
    if (!std::isfinite(error)) continue;  // a singular point between the grid's
    change = {std::max(change.range, high - low),
              std::max(change.mean_error, error / static_cast<double>(count))};
  }
  return change;
}

// Shortens the step for the energies that a changing Hamiltonian reaches, and for how fast it changes.
double resolve_drive(const Hamiltonian& hamiltonian, const Box& box, const Observables& state,
                     double duration, int order, double dt) {
  const auto energies = probes(hamiltonian, box, state);
  for (int halvings = 0; halvings < 30; ++halvings, dt /= 2) {
    const Change change = probe_change(energies, state.time, duration, dt);
    // A sine passes the first test with 60 steps in a period. A jump never does, but it passes the second.
    const bool resolved = change.mean_error <= (order == 2 ? 4e-4 : 4e-3) * change.range ||
                          change.mean_error * duration <= 1e-5;
    if (resolved && dt * change.range <= 8 * accurate_phase(order)) break;
  }
  return dt;
}

}  // namespace

double default_step(Operators& operators, const std::vector<Observables>& start, double duration, int order) {
  const Hamiltonian& hamiltonian = operators.hamiltonian();
  const Observables& liveliest = *std::ranges::max_element(start, {}, &Observables::energy_scale);
  double dt = std::min({duration / 2, stable_phase / operators.box().greatest_kinetic_energy(),
                        accurate_phase(order) / liveliest.energy_scale});
  // A wall whose phase wraps round in one step lets atoms through.
  dt = std::min(dt, 1 / potential_steepness(operators, liveliest).jump);
  if (!hamiltonian.depends_on_time()) return dt;
  const auto [low, high] = std::ranges::minmax_element(hamiltonian.members);
  for (const Index member : std::set{low - hamiltonian.members.begin(), high - hamiltonian.members.begin()}) {
    dt = resolve_drive(hamiltonian.member(member), operators.box(), start[member], duration, order, dt);
  }
  return dt;
}

}  // namespace coldfield::gpe
