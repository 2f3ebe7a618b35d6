#include "gpe/coarse_modes.hpp"

#include <algorithm>
#include <cmath>
#include <memory>

#include "core/error.hpp"
#include "fft/grid_transform.hpp"
#include "gpe/landscape.hpp"

namespace coldfield::gpe {
namespace {

constexpr Index least_points = 24;
// Of the state's norm, in the coarse grid's spectral tail or beyond it.
constexpr double most_tail = 1e-12;
// V'' h^4. Under this, no well that could hold a mode lies between the coarse points.
constexpr double most_curvature = 0.05;
// Of each mode's frequency.
constexpr double most_grid_error = 1e-5;

// A mode of low frequency can be far finer than the state: a roton, or a wave that a gauge field carries.
bool may_hide_modes(const Hamiltonian& hamiltonian, const Box& coarse) {
  for (int axis = 0; axis < coarse.dims; ++axis) {
    const double flow =
        axis < 2 ? hamiltonian.mass * hamiltonian.rotation.value() * coarse.length[1 - axis] / 2 : 0;
    if (!hamiltonian.vector_potential(axis).equals(0) || 2 * std::abs(flow) > coarse.max_wave_number(axis))
      return true;
  }
  return hamiltonian.dipoles.present();
}

bool resolves_potential(Operators& operators, const Observables& state, const Box& coarse) {
  const double spacing = std::max({coarse.spacing(0), coarse.spacing(1), coarse.spacing(2)});
  // The second differences are over the fine spacing, which is half the coarse one or more.
  return 4 * potential_steepness(operators, state).curvature * square(spacing) < most_curvature;
}

bool resolves_state(const Hamiltonian& hamiltonian, const Box& coarse, const Buffer<Complex>& psi,
                    double norm) {
  Operators operators(hamiltonian, coarse, psi.device());
  const Observables state = Observer(operators).measure({psi.data()}, 0).front();
  return std::max({state.tail.x, state.tail.y, state.tail.z, norm - state.norm}) < most_tail;
}

bool are_sound(const BogoliubovModes& modes) {
  for (std::size_t k = 0; k < modes.found.modes.size(); ++k) {
    const optimize::NormalMode& mode = modes.found.modes[k];
    if (mode.kind != optimize::ModeKind::stable || modes.grid_errors[k] > most_grid_error * mode.frequency)
      return false;
  }
  return !modes.failure;
}

}  // namespace

std::function<void(const optimize::Fields&)> coarse_modes(Operators& operators, const Grid& grid,
                                                          const BogoliubovModes& stationary,
                                                          BogoliubovSettings settings) {
  const Device device = operators.device();
  const Hamiltonian& hamiltonian = operators.hamiltonian();
  Grid coarse = grid;
  coarse.points = halved(grid, least_points).points;
  if (coarse.points == grid.points || grid.size() * settings.count < 2 * points_that_fill(device) ||
      may_hide_modes(hamiltonian, coarse) || !resolves_potential(operators, stationary.state, coarse))
    return {};
  Buffer<Complex> psi = fft::resample(stationary.psi.copy_to(device), grid.points, coarse.points);
  const double norm = Observer(operators).measure({stationary.psi.data()}, 0).front().norm;
  if (!resolves_state(hamiltonian, coarse, psi, norm)) return {};

  settings.allowed = {Check::edge};
  settings.stationary = 0.01;  // the grid has changed under it
  std::shared_ptr<Buffer<Complex>> fields;
  try {
    const BogoliubovModes modes = find_bogoliubov_modes(hamiltonian, coarse, std::move(psi), settings);
    if (!are_sound(modes)) return {};
    fields = std::make_shared<Buffer<Complex>>(device, 2 * settings.count * coarse.size());
    copy_bytes(fields->data(), device, modes.found.fields.data(), device, fields->bytes());
  } catch (const Error&) {
    return {};  // only the grid that was given may refuse the state
  }
  return [=](const optimize::Fields& starts) {
    for (Index i = 0; i < starts.count; ++i) {
      Buffer<Complex> one(device, coarse.size());
      copy_bytes(one.data(), device, fields->data() + i * coarse.size(), device, one.bytes());
      one = fft::resample(std::move(one), coarse.points, grid.points);
      copy_bytes(starts[i], device, one.data(), device, one.bytes());
    }
    *fields = {};
  };
}

}  // namespace coldfield::gpe
