// The shape of the effective potential V - A_Omega^2/2, over all members.
#pragma once

#include "gpe/observables.hpp"

namespace coldfield::gpe {

struct Minima {
  double overall;
  Triple<double> on_faces;  // the two faces across each axis
};

Minima potential_minima(Operators& operators, double time);

// Between neighbouring points of which one is low enough for the cloud to reach.
struct Steepness {
  double jump;       // the largest first difference
  double curvature;  // the largest second difference

  // Whether V has steps that only the grid smooths, as hard walls do.
  bool is_sharp(double energy_scale) const { return curvature > jump / 2 && jump > energy_scale / 10; }
};

Steepness potential_steepness(Operators& operators, const Observables& state);

}  // namespace coldfield::gpe
