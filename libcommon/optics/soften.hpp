// Light cannot draw a step, and fitting one makes it ring. A drawn target is softened first.
#pragma once

#include "optics/modulator.hpp"

namespace coldfield::optics {

bool has_sharp_edges(const Image& target);
// The least sigma, in focal pixels, of a Gaussian edge that this beam draws well.
double sharpest_edge(const Modulator& modulator, int axis);
// NaN stays NaN, and lends nothing to its neighbours.
Image blurred(const Image& image, Pair<double> sigma);

}  // namespace coldfield::optics
