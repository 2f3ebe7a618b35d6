// Making and preparing states on the host or the device.
#pragma once

#include <cstdint>
#include <span>

#include "core/complex.hpp"
#include "core/grid.hpp"
#include "gpe/hamiltonian.hpp"

namespace coldfield::gpe {

// re + i im at each point. Fails if a value is not finite.
Buffer<Complex> sample_state(const Expression& re, const Expression& im, const Grid& grid, Device device);

// The Thomas-Fermi amplitude sqrt(max(mu - V, 0)/g) of a static Hamiltonian, with V less the centrifugal
// term. Its edge is rounded over the energy on which the true one heals.
Expression thomas_fermi_amplitude(const Hamiltonian& hamiltonian, const Grid& grid);

// Scales a state to norm 1, and returns the norm that it had. Fails if that is zero.
double normalise(std::span<Complex> psi, const Box& box, Device device = Device::cpu);

// Multiplies each point by 1 + strength z, with z a complex normal number of unit variance that depends on
// the seed and the point alone.
void add_noise(std::span<Complex> psi, double strength, std::uint64_t seed);

// Such a number.
Complex normal_noise(std::uint64_t seed, std::uint64_t counter);

}  // namespace coldfield::gpe
