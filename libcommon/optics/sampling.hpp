// How a plane of light is sampled. Pixel (width/2, height/2), rounded down, is on the axis.
#pragma once

#include <cmath>

#include "core/portable.hpp"

namespace coldfield::optics {

template <class T>
struct Pair {
  T x;
  T y;

  COLDFIELD_HD const T& operator[](int axis) const { return axis == 0 ? x : y; }
  COLDFIELD_HD T& operator[](int axis) { return axis == 0 ? x : y; }
  bool operator==(const Pair&) const = default;
};

using Size = Pair<int>;

COLDFIELD_HD Index area(Size size) { return Index{size.x} * size.y; }
COLDFIELD_HD Size middle(Size size) { return {size.x / 2, size.y / 2}; }

struct Sampling {
  Size size;
  Pair<double> pixel;
  double wavelength;  // in the medium
};

// sqrt(1/lambda^2 - f^2) - 1/lambda, without cancellation: the turns a plane wave gains on the carrier in a
// unit of distance. For an evanescent wave it is the real part.
COLDFIELD_HD double axial_lag(double frequency_squared, double wavelength) {
  const double axial_squared = 1 / square(wavelength) - frequency_squared;
  return axial_squared > 0 ? -frequency_squared / (1 / wavelength + sqrt(axial_squared)) : -1 / wavelength;
}

}  // namespace coldfield::optics
