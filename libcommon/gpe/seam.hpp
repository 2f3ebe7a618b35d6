// Whether a field carries on smoothly across the edge of the periodic box.
#pragma once

#include <cstdint>

#include "core/grid.hpp"
#include "gpe/hamiltonian.hpp"

namespace coldfield::gpe {

// By how much the differences of some order that straddle the ends of a line pass twice those beside them.
// It is positive where the samples jump or kink there.
COLDFIELD_HD double seam_excess(const double* line, Index n, Index stride, int order) {
  double across = 0;
  double beside = 0;
  for (Index first = -3 * Index{order}; first < 2 * Index{order}; ++first) {
    const Index wrapped = (first % n + n) % n;
    double difference = 0;
    double binomial = 1;
    for (int i = 0; i <= order; ++i) {
      difference += binomial * line[(wrapped + i) % n * stride];
      binomial *= -static_cast<double>(order - i) / (i + 1);
    }
    double& largest = wrapped + order >= n ? across : beside;
    largest = fmax(largest, fabs(difference));
  }
  return across - 2 * beside;
}

enum class Seam : std::uint8_t {
  broken,     // V or A jumps or kinks at the edge: the box only cuts a larger space off
  flat,       // both carry on smoothly, so the axis may be a ring or an open line
  repeating,  // as well, one of them has a pattern with the box's period, such as a lattice
};

// For a static Hamiltonian with one member. Mismatches under 1e-3 of `energy` do not count.
Seam classify_seam(const Hamiltonian& hamiltonian, const Box& box, int axis, double energy);

}  // namespace coldfield::gpe
