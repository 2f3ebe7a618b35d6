// Time steps as a list of passes over memory, for any executor.
#pragma once

#include <vector>

#include "gpe/factors.hpp"

namespace coldfield::gpe {

// The kinetic factor of one axis, the pointwise factor, and that axis again. Any may be absent.
struct Pass {
  int axis = 0;
  Factor before;
  Factor potential;
  Factor after;
};

struct Splitting {
  int dims = 1;
  int order = 2;
  // Without a gauge field the axes' factors commute, and fourth order needs half the passes.
  bool axes_commute = true;
  // At most one kinetic factor a pass, for executors that hold the gauge field at one time only.
  bool one_kinetic_factor = false;
};

// `steps` whole steps, with times counted from the start of the first. The order of the axes reverses at
// every step, so `reversed` is the parity of the steps that went before.
std::vector<Pass> schedule(const Splitting& splitting, double dt, Index steps, bool reversed);

}  // namespace coldfield::gpe
