#include "gpe/evolution_settings.hpp"

#include <cmath>

#include "core/error.hpp"

namespace coldfield::gpe {

bool is_unitary_split(const Hamiltonian& hamiltonian, const EvolutionSettings& settings) {
  return !settings.imaginary && hamiltonian.reservoir.damping.equals(0) && hamiltonian.reservoir.cutoff == 0;
}

void require_supported(const Hamiltonian& hamiltonian, const Grid& grid, const EvolutionSettings& settings) {
  const Reservoir& bath = hamiltonian.reservoir;
  const bool damped = !bath.damping.equals(0);
  if (!bath.temperature.equals(0) && !(damped && bath.chemical_potential && bath.cutoff > 0))
    fail("--temperature needs --damping, --chemical-potential and --cutoff, which define the reservoir");
  if (damped && !bath.chemical_potential && (bath.cutoff > 0 || hamiltonian.has_loss()))
    fail("with a cutoff or a loss, --damping cannot keep the norm; give --chemical-potential");
  if (settings.has_vacuum && (hamiltonian.is_open() || settings.flight))
    fail(
        "a truncated-Wigner run must keep its vacuum noise, which a loss, damping or --flight would not; "
        "switch that off");
  if (!is_unitary_split(hamiltonian, settings)) {
    if (settings.order == 4 || settings.precision == Precision::float32 ||
        settings.kernel == KernelChoice::fused)
      fail("--damping and --cutoff have their own steps; remove --order, --precision and --kernel");
    if (settings.kicks) fail("kicks do not combine with --damping or --cutoff; kick in a run without them");
  }
  for (int c = 0; c < hamiltonian.components(); ++c) {
    if (settings.flight && (hamiltonian.dipoles.present() || hamiltonian.mass_of(c) != 1))
      fail("--flight does not take dipoles or other masses; expand in a fixed box, with --potential none");
    // A product of three kept waves must not alias onto one.
    for (int axis = 0; axis < grid.dims && !settings.allowed.contains(Check::resolution); ++axis) {
      const double needed =
          2 * std::sqrt(2 * hamiltonian.mass_of(c) * bath.cutoff) / grid.max_wave_number(axis);
      if (needed <= 1) continue;
      fail(
          "the cutoff lies above half the grid's largest wave number, so its products alias; use more points "
          "along ",
          axis_names[axis], " (", std::ceil(needed * static_cast<double>(grid.points[axis])),
          ") or a lower --cutoff");
    }
  }
}

}  // namespace coldfield::gpe
