// The box and the spacing that a ground state in a harmonic trap needs.
#pragma once

#include <vector>

namespace coldfield::gpe {

struct GridNeeds {
  std::vector<double> lengths;
  std::vector<double> spacings;
};

// From a Thomas-Fermi estimate with quantum tails, in kernel units. The spacing resolves a vortex core,
// or in 1D a dark soliton.
GridNeeds grid_needs(const std::vector<double>& frequencies, double coupling, double rotation);

}  // namespace coldfield::gpe
