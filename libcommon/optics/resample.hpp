#pragma once

#include <cstdint>
#include <vector>

#include "core/image.hpp"

namespace coldfield::optics {

enum class Interpolation : std::uint8_t {
  linear,   // never overshoots: for drawings
  lanczos,  // twelve taps: for light, which is band-limited
};

// The image at the columns `xs` and rows `ys`, which count in its pixels. It is zero beyond its edge.
Image resample(const Image& image, const std::vector<double>& xs, const std::vector<double>& ys,
               Interpolation how);

}  // namespace coldfield::optics
