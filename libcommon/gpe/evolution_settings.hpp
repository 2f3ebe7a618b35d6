// What is asked of a run, and which terms it can be combined with.
#pragma once

#include <optional>
#include <vector>

#include "gpe/checks.hpp"
#include "gpe/growing_frame.hpp"
#include "gpe/kicks.hpp"
#include "gpe/stepper.hpp"

namespace coldfield::gpe {

struct EvolutionSettings {
  double start_time = 0;
  double duration = 0;
  std::optional<double> dt;
  double step_share = 1;  // of the default step
  int order = 2;
  bool imaginary = false;
  Index frames = 0;
  Index records = 0;
  Precision precision = Precision::float64;
  KernelChoice kernel = KernelChoice::automatic;
  Allowed allowed;
  std::vector<std::uint64_t> seeds;  // of each member's noise
  bool has_vacuum = false;           // the truncated Wigner method's
  // At most one of these, in real time. In a flight the Hamiltonian has only an interaction.
  std::optional<KickTrain> kicks;
  std::optional<FlightSettings> flight;
};

// Fails, naming the cure, unless these terms and settings make a real-time run.
void require_supported(const Hamiltonian& hamiltonian, const Grid& grid, const EvolutionSettings& settings);

// Whether the run takes the split steps that keep the norm, and not the damped or projected ones.
bool is_unitary_split(const Hamiltonian& hamiltonian, const EvolutionSettings& settings);

}  // namespace coldfield::gpe
