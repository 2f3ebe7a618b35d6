#pragma once

#include "optics/modulator.hpp"

namespace coldfield::optics {

// The phase whose rays carry the beam onto a target in a window of the focal plane. It is the potential of
// the optimal transport between the two: convex and smooth, so rays never cross and the light has no
// vortices.
std::vector<double> ray_mapping_phase(const Modulator& modulator, const Image& target, const Window& window);

}  // namespace coldfield::optics
