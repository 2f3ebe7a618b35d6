// Holograms for continuous light patterns, by gradient descent from a start without vortices.
#pragma once

#include "device/sums.hpp"
#include "optics/modulator.hpp"
#include "optics/phase_screen.hpp"
#include "optimize/lbfgs.hpp"

namespace coldfield::optics {

// Errors are relative where the target passes this share of its peak, and absolute below.
constexpr double bright_share = 0.1;

struct SmoothTarget {
  Window window;
  std::vector<double> planes;
  std::vector<Image> intensities;  // in each plane; NaN where the light is free
  double efficiency = 0.9;         // the share of light that is wanted in the signal region
};

struct SmoothQuality {
  double error;       // the rms of I/target - 1 where the target is bright
  double efficiency;  // the share of the beam in the signal region
  Index vortices;     // where the target is bright
};

SmoothQuality rate_pattern(const Image& target, const std::vector<Complex>& field);

// The logarithm of the planes' mean weighted error, and a penalty on any shortfall of light.
template <class Real>
class PatternLoss {
 public:
  PatternLoss(Device device, const Modulator& modulator, const SmoothTarget& target,
              const std::vector<double>& start);

  void operator()(const Real* variables, double* loss, Real* gradient);
  PhaseScreen<Real>& screen() { return screen_; }

 private:
  double efficiency_;
  PhaseScreen<Real> screen_;
  PlaneTransform<Real> transform_;
  Buffer<Real> wanted_;
  Buffer<Real> weights_;
  Buffer<ComplexOf<Real>> focal_;
  Buffer<ComplexOf<Real>> field_;  // and then the derivative by it
  Buffer<Sums<4>> sums_;
};

template <class Real>
Hologram design_pattern(Device device, const Modulator& modulator, const SmoothTarget& target,
                        const optimize::Settings& settings);

}  // namespace coldfield::optics
