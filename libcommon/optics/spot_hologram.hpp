// Holograms for arrays of spots, by weighted Gerchberg-Saxton iterations.
#pragma once

#include <functional>

#include "optics/spot_transform.hpp"

namespace coldfield::optics {

constexpr Index max_spots = 100000;
constexpr Index max_spot_planes = 1000;

struct SpotSettings {
  Index iterations = 60;
  Index seed = 1;
  std::function<void(Index)> report;
};

// The losses are 1 - uniformity at each iteration.
template <class Real>
Hologram design_spots(Device device, const Modulator& modulator, std::vector<Spot> spots,
                      const SpotSettings& settings);

struct SpotQuality {
  double uniformity;  // 1 - (max - min)/(max + min) of peak intensity over weight
  double efficiency;  // the share of the beam within 1.5 diffraction spots of any spot, in x and in y
  std::vector<double> intensities;
};

// The rectangle that holds all those neighbourhoods.
Window window_around(const Lens& lens, const std::vector<Spot>& spots);
SpotQuality rate_spots(const Modulator& modulator, const std::vector<Spot>& spots,
                       const std::vector<double>& phase);

}  // namespace coldfield::optics
