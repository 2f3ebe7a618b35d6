// The field B = curl A of a vector potential, with what is derived from it.
#pragma once

#include <vector>

#include "core/grid.hpp"
#include "device/buffer.hpp"

namespace coldfield::stencil {

struct CurlField {
  // (x, y, z) or (r, theta, z) in 3D, z alone in 2D, and none in 1D.
  std::vector<Buffer<double>> components;
  Buffer<double> magnitude;
  Buffer<double> divergence;  // of A
  double least_magnitude = 0;
  double greatest_magnitude = 0;
  double greatest_divergence = 0;  // in absolute value
};

struct CurlSettings {
  int order = 8;
  bool cylindrical = false;
  double scale = 1;  // multiplies every result
};

// `potential` has one array for each axis. Edges are one-sided, as a vector potential is rarely periodic.
CurlField curl_field(const Box& box, std::vector<Buffer<double>> potential, const CurlSettings& settings);

}  // namespace coldfield::stencil
