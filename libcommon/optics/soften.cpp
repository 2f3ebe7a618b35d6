#include "optics/soften.hpp"

#include <algorithm>

#include "core/evenly_spaced.hpp"
#include "optics/resample.hpp"

namespace coldfield::optics {
namespace {

// A step has a third difference of twice its height. A Gaussian of sigma 2 pixels has 0.17.
constexpr double sharp_third_difference = 0.25;
// In sigmas of the diffraction-limited focus.
constexpr double edge_widths = 2.5;

// Blurs each row, and transposes.
Image blurred_rows(const Image& image, double sigma) {
  const auto reach = static_cast<Index>(4 * sigma);
  std::vector<double> weights = evenly_spaced(0, 1, reach + 1);
  for (double& weight : weights) weight = weight == 0 ? 1 : std::exp(-square(weight / sigma) / 2);
  Image turned(image.height, image.width, NAN);
#pragma omp parallel for schedule(static)
  for (Index y = 0; y < image.height; ++y) {
    for (Index x = 0; x < image.width; ++x) {
      if (std::isnan(image(x, y))) continue;
      double sum = 0;
      double total = 0;
      for (Index near = std::max<Index>(x - reach, 0); near <= std::min(x + reach, image.width - 1); ++near) {
        if (std::isnan(image(near, y))) continue;
        sum += weights[std::abs(near - x)] * image(near, y);
        total += weights[std::abs(near - x)];
      }
      turned(y, x) = sum / total;
    }
  }
  return turned;
}

}  // namespace

bool has_sharp_edges(const Image& target) {
  double peak = 0;
  double sharpest = 0;
  for (Index y = 0; y < target.height; ++y) {
    for (Index x = 0; x < target.width; ++x) {
      peak = std::max(peak, target(x, y));
      for (const Pair<Index> step : {Pair<Index>{1, 0}, Pair<Index>{0, 1}}) {
        if (!target.contains(x + 3 * step.x, y + 3 * step.y)) continue;
        const auto at = [&](Index i) { return target(x + i * step.x, y + i * step.y); };
        sharpest = std::max(sharpest, std::abs(at(3) - 3 * at(2) + 3 * at(1) - at(0)));
      }
    }
  }
  return sharpest > sharp_third_difference * peak;
}

// A Gaussian beam of rms width s, in intensity, has a focus of rms width N/(4 pi s).
double sharpest_edge(const Modulator& modulator, int axis) {
  const Image& beam = modulator.beam;
  double power = 0;
  double first = 0;
  double second = 0;
  for (Index i = 0; i < beam.size(); ++i) {
    const auto place = static_cast<double>(axis == 0 ? i % beam.width : i / beam.width);
    power += square(beam.values[i]);
    first += square(beam.values[i]) * place;
    second += square(beam.values[i] * place);
  }
  const double width = std::sqrt(std::max(second / power - square(first / power), 1.0));
  return edge_widths * modulator.lens.padded[axis] / (4 * pi * width);
}

Image blurred(const Image& image, Pair<double> sigma) {
  return blurred_rows(blurred_rows(image, sigma.x), sigma.y);
}

}  // namespace coldfield::optics
