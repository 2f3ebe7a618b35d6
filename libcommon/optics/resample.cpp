#include "optics/resample.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace coldfield::optics {
namespace {

struct Taps {
  Index first = 0;
  std::vector<double> weights;
};

double sinc(double x) { return std::sin(pi * x) / (pi * x); }

// Taps beyond the edge repeat the last pixel.
Taps taps_at(double position, Index size, Interpolation how) {
  if (!(position >= -0.5 && position < static_cast<double>(size) - 0.5)) return {};
  if (std::abs(position - std::round(position)) < 1e-9) return {std::lround(position), {1}};
  const Index reach = how == Interpolation::linear ? 1 : 6;
  const auto below = static_cast<Index>(std::floor(position));
  Taps taps{std::max<Index>(below + 1 - reach, 0)};
  taps.weights.resize(std::min(below + reach + 1, size) - taps.first);
  for (Index i = below + 1 - reach; i <= below + reach; ++i) {
    const double offset = static_cast<double>(i) - position;
    taps.weights[std::clamp<Index>(i, 0, size - 1) - taps.first] +=
        how == Interpolation::linear ? 1 - std::abs(offset)
                                     : sinc(offset) * sinc(offset / static_cast<double>(reach));
  }
  const double sum = std::reduce(taps.weights.begin(), taps.weights.end());
  for (double& weight : taps.weights) weight /= sum;
  return taps;
}

// Resamples each row, and transposes.
Image resample_rows(const Image& image, const std::vector<double>& xs, Interpolation how) {
  Image turned(image.height, std::ssize(xs));
#pragma omp parallel for schedule(static) if (turned.size() > 20000)
  for (Index x = 0; x < turned.height; ++x) {
    const Taps taps = taps_at(xs[x], image.width, how);
    for (Index y = 0; y < image.height; ++y) {
      turned(y, x) = std::inner_product(taps.weights.begin(), taps.weights.end(),
                                        &image.values[y * image.width + taps.first], 0.0);
    }
  }
  return turned;
}

}  // namespace

Image resample(const Image& image, const std::vector<double>& xs, const std::vector<double>& ys,
               Interpolation how) {
  return resample_rows(resample_rows(image, xs, how), ys, how);
}

}  // namespace coldfield::optics
