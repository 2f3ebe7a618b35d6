#pragma once

#include <vector>

namespace coldfield::stencil {

// Weights on the consecutive offsets first, first + 1, ...
struct Stencil {
  int first = 0;
  std::vector<double> weights;

  int last() const { return first + static_cast<int>(weights.size()) - 1; }
};

// The given derivative, at 0, of the polynomial through the offsets first..last, for unit spacing.
// Every weight of the library comes from here. Up to 12 points, each is correctly rounded.
Stencil derivative_weights(int derivative, int first, int last);

}  // namespace coldfield::stencil
