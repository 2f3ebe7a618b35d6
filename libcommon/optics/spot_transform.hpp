// The field at a list of points near the focus, and the adjoint. The points need not lie on a grid.
//
// The modulator is transformed at twice its size, over the rectangle that holds the spots, and interpolated
// with the "exponential of a semicircle" kernel.
#pragma once

#include "optics/modulator.hpp"

namespace coldfield::optics {

struct Spot {
  double x;  // in focal pixels
  double y;
  double z;
  double weight;  // its share of the power, up to a common factor
};

// The different z, ascending.
std::vector<double> planes_of(const std::vector<Spot>& spots);

template <class Real>
class SpotTransform {
 public:
  using Value = ComplexOf<Real>;
  // The kernel's width. The relative error is about 10^(1 - taps).
  static constexpr int taps = sizeof(Real) == 4 ? 7 : 13;

  SpotTransform(Device device, const Modulator& modulator, const std::vector<Spot>& spots);

  // Takes the factor on each pixel of the beam to the amplitude at each spot.
  void forward(const Value* pixels, Value* amplitudes);
  void adjoint(const Value* amplitudes, Value* pixels);

  // The focal pixels round a spot. Their weights are a product over the axes.
  struct Patch {
    Pixel first;
    Pair<Real> weights[taps];  // NOLINT(*-avoid-c-arrays): shared with device code
  };
  // A spot's part in a focal pixel.
  struct Share {
    Index pixel;
    int spot;
    Real weight;
  };

 private:
  void list_shares();

  Device device_;
  Index pixels_;
  int planes_;
  Size period_;
  Window window_;
  PlaneTransform<Real> transform_;
  Buffer<Value> light_;
  Buffer<Value> field_;
  Buffer<Value> focal_;
  Buffer<Patch> patches_;
  Buffer<Value> spread_;  // zero outside the patches
  Buffer<Share> shares_;  // by pixel
};

}  // namespace coldfield::optics
