// From camera images at known defocus to amplitudes that a model can be compared with.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/image.hpp"
#include "optics/sampling.hpp"

namespace coldfield::optics {

enum class Centring : std::uint8_t { each, common, none };

struct Exposures {
  std::vector<Image> images;
  std::vector<double> distances;  // from the nominal focus, along the beam
  Pair<double> pixel;
  double wavelength;
  double aperture;  // numerical, at the camera

  // One for all planes, or one each. With none, each image's corners give its level.
  std::vector<Image> backgrounds;
  double saturation = HUGE_VAL;
  Centring centring = Centring::each;
  std::optional<Size> crop;
};

struct FocusStack {
  Sampling sampling;
  double aperture;
  std::vector<double> distances;
  Centring centring;
  // The signed root of I, with sum I = 1 in each plane. NaN where saturated.
  std::vector<Image> amplitudes;
  std::vector<Index> saturated;       // pixels in each plane
  std::vector<Pair<double>> centres;  // the camera pixel that is now in the middle
};

// Subtracting a background leaves some pixels negative, and dropping those would bias the fit.
inline double signed_root(double intensity) {
  return std::copysign(std::sqrt(std::abs(intensity)), intensity);
}

FocusStack prepare_stack(Exposures exposures);

}  // namespace coldfield::optics
