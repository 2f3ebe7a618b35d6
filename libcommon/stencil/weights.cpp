#include "stencil/weights.hpp"

namespace coldfield::stencil {

// w_j = m! [x^m] prod_{k != j} (x - k)/(j - k). Both products are whole numbers that a double holds exactly.
Stencil derivative_weights(int derivative, int first, int last) {
  Stencil stencil{first, {}};
  for (int j = first; j <= last; ++j) {
    std::vector<double> derivatives(derivative + 1, 0.0);  // of the numerator, at 0
    derivatives[0] = 1;
    double denominator = 1;
    for (int k = first; k <= last; ++k) {
      if (k == j) continue;
      for (int m = derivative; m > 0; --m) derivatives[m] = m * derivatives[m - 1] - k * derivatives[m];
      derivatives[0] *= -k;
      denominator *= j - k;
    }
    stencil.weights.push_back(derivatives[derivative] / denominator);
  }
  return stencil;
}

}  // namespace coldfield::stencil
