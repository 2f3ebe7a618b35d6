#pragma once

#include <vector>

namespace coldfield::harmonics {

// The least-squares fit of offset + amplitude cos(frequency t + phase) to a series.
struct Oscillation {
  double frequency = 0;  // angular
  double amplitude = 0;
  double residual = 0;  // root mean square
  std::vector<double> curve;
};

// Searches from half a period in the whole series up to the Nyquist frequency. Times ascend.
Oscillation fit_oscillation(const std::vector<double>& times, const std::vector<double>& values);

}  // namespace coldfield::harmonics
