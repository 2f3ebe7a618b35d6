#pragma once

#include <string>

#include "frontend/lattice/options.hpp"

namespace coldfield::lattice {

// How a run is stopped and continued. None of this changes its numbers.
struct RunControl {
  std::string restart;
  double checkpoint_seconds = 600;
  double wall_seconds = 0;  // 0 is no limit
  bool no_state = false;
};

// Runs lattice-sim and writes its file.
void run_simulation(cli::Tool& tool, Options& options, const RunControl& control);

}  // namespace coldfield::lattice
