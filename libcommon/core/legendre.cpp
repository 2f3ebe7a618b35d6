#include "core/legendre.hpp"

#include <cmath>

namespace coldfield {

// N_lm = sqrt((2l + 1)/(4 pi) (l + m)!/(l - m)!)/(2^m m!), built up by its ratios.
std::vector<LegendreStep> legendre_steps(int m, int lmax, bool condon_shortley) {
  long double norm = (m == 0 ? 0.25L : 0.5L) / pi;
  for (int k = 1; k <= m; ++k) norm *= (2.0L * k + 1) / (2 * k);
  norm = (condon_shortley && m % 2 == 1 ? -1 : 1) * std::sqrt(norm);
  std::vector<LegendreStep> steps;
  for (int l = m; l <= lmax; ++l) {
    const double above = l + m + 1;
    steps.push_back({static_cast<double>(norm), (l - m) / above, (2 * l + 1) / above});
    norm *= std::sqrt((2.0L * l + 3) * above / ((2.0L * l + 1) * (l - m + 1)));
  }
  return steps;
}

}  // namespace coldfield
