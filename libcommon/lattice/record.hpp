// What one measurement of one replica holds.
#pragma once

#include <array>

#include "core/portable.hpp"

namespace coldfield::lattice {

// Volume averages. `energy` is conserved without damping, and `potential_energy` is H/V.
namespace observable {
enum : int { sigma, sigma_sq, pi, pi_sq, n, n_sq, nu, nu_sq, energy, potential_energy, count };
}

constexpr std::array<const char*, observable::count> observable_names{
    "sigma", "sigma_sq", "pi", "pi_sq", "n", "n_sq", "nu", "nu_sq", "energy", "potential_energy"};

// The observables are followed by the modes k = 1, 2, ... of each axis, sum_x f(x) exp(-i p x)/sqrt(V).
// A mode is four numbers: the real and imaginary parts for sigma, then for n.
struct RecordLayout {
  int dims;
  int modes;  // on each axis

  COLDFIELD_HD int mode_count() const { return dims * modes; }
  // `mode` is axis * modes + k - 1.
  COLDFIELD_HD static int mode_start(int mode) { return observable::count + 4 * mode; }
  COLDFIELD_HD int size() const { return mode_start(mode_count()); }
};

}  // namespace coldfield::lattice
