#pragma once

namespace coldfield::lattice {

// Overrides how the work is divided, for tests and benchmarks. 0 leaves the choice to the executor.
struct Launch {
  int bands = 0;           // CPU: bands of planes in a lattice
  int blocks = 0;          // GPU: blocks that share a lattice on the chip
  bool streaming = false;  // GPU: go through memory even if the lattice fits on the chip
  int tile_width = 0;
  int tile_rows = 0;
  int tile_planes = 0;
};

}  // namespace coldfield::lattice
