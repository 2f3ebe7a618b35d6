// Sinkhorn's iteration on coarse grids. Its Gaussian kernel is a product over the axes.
#include "optics/ray_map.hpp"

#include <algorithm>

#include "core/evenly_spaced.hpp"
#include "optics/resample.hpp"

namespace coldfield::optics {
namespace {

constexpr Index most_cells = 64;
constexpr int rounds = 150;
// The kernel is exp(-(u - v)^2/blur), with both grids scaled into [-1, 1]. A smaller blur would underflow.
constexpr double blur = 0.015;

// An image's power in coarse cells, over the rectangle that holds it.
struct Cells {
  Image mass;
  Pair<double> centre{};  // in the image's pixels
  double scale = 0;       // pixels in a unit
  Pair<std::vector<double>> places;

  Cells(const Image& power, Pair<double> pixel) {
    const double floor = 1e-4 * std::ranges::max(power.values);
    Pair<Index> low{power.width, power.height};
    Pair<Index> high{};
    for (Index y = 0; y < power.height; ++y) {
      for (Index x = 0; x < power.width; ++x) {
        if (power(x, y) <= floor) continue;
        low = {std::min(low.x, x), std::min(low.y, y)};
        high = {std::max(high.x, x + 1), std::max(high.y, y + 1)};
      }
    }
    Pair<Index> step{};
    for (int axis = 0; axis < 2; ++axis) {
      step[axis] = ceil_div(high[axis] - low[axis], most_cells);
      centre[axis] = static_cast<double>(low[axis] + high[axis] - 1) / 2;
      scale = std::max(scale, static_cast<double>(high[axis] - low[axis]) / 2 * pixel[axis]);
    }
    for (int axis = 0; axis < 2; ++axis) {
      const double first = static_cast<double>(2 * low[axis] + step[axis] - 1) / 2 - centre[axis];
      places[axis] =
          evenly_spaced(first * pixel[axis] / scale, static_cast<double>(step[axis]) * pixel[axis] / scale,
                        ceil_div(high[axis] - low[axis], step[axis]));
    }
    mass = Image(std::ssize(places.x), std::ssize(places.y));
    double total = 0;
    for (Index y = low.y; y < high.y; ++y) {
      for (Index x = low.x; x < high.x; ++x) {
        mass((x - low.x) / step.x, (y - low.y) / step.y) += power(x, y);
        total += power(x, y);
      }
    }
    for (double& value : mass.values) value /= total;
  }
};

Image kernel(const std::vector<double>& from, const std::vector<double>& to) {
  Image weights(std::ssize(to), std::ssize(from));
  for (Index i = 0; i < weights.height; ++i) {
    for (Index j = 0; j < weights.width; ++j) weights(j, i) = std::exp(-square(from[i] - to[j]) / blur);
  }
  return weights;
}

// along_y^T image along_x
Image blurred(const Image& image, const Image& along_x, const Image& along_y) {
  Image rows(along_x.width, image.height);
  Image result(along_x.width, along_y.width);
  const auto add_row = [](const Image& from, Index row, double factor, double* to) {
    for (Index x = 0; x < from.width; ++x) to[x] += factor * from(x, row);
  };
  for (Index y = 0; y < image.height; ++y) {
    for (Index x = 0; x < image.width; ++x) add_row(along_x, x, image(x, y), &rows(0, y));
  }
  for (Index y = 0; y < result.height; ++y) {
    for (Index row = 0; row < image.height; ++row) add_row(rows, row, along_y(y, row), &result(0, y));
  }
  return result;
}

Image quotient(const Image& mass, Image divisor) {
  for (Index i = 0; i < mass.size(); ++i)
    divisor.values[i] = mass.values[i] / std::max(divisor.values[i], 1e-300);
  return divisor;
}

}  // namespace

std::vector<double> ray_mapping_phase(const Modulator& modulator, const Image& target, const Window& window) {
  const Size size = modulator.lens.front.size;
  const Size padded = modulator.lens.padded;
  Image power = modulator.beam;
  for (double& value : power.values) value *= value;
  const Cells beam(power, {1, 1});
  const Cells focus(target, {1.0 / padded.x, 1.0 / padded.y});  // in cycles a pixel

  const Pair<Image> out{kernel(beam.places.x, focus.places.x), kernel(beam.places.y, focus.places.y)};
  const Pair<Image> back{kernel(focus.places.x, beam.places.x), kernel(focus.places.y, beam.places.y)};
  Image weights = focus.mass;
  for (int round = 0; round < rounds; ++round) {
    weights =
        quotient(focus.mass, blurred(quotient(beam.mass, blurred(weights, back.x, back.y)), out.x, out.y));
  }

  // u^2/2 + blur/2 log(sum of weights times kernel) has the mean destination of u as its gradient.
  Pair<std::vector<double>> u;
  for (int axis = 0; axis < 2; ++axis) {
    u[axis] = evenly_spaced(-beam.centre[axis] / beam.scale, 1 / beam.scale, size[axis]);
    for (double& place : u[axis]) place = std::clamp(place, -1.0, 1.0);  // it is dark beyond
  }
  Image phase = blurred(weights, kernel(focus.places.x, u.x), kernel(focus.places.y, u.y));
  const Pair<double> tilt{(window.first.x + focus.centre.x) / padded.x,
                          (window.first.y + focus.centre.y) / padded.y};
#pragma omp parallel for schedule(static)
  for (int y = 0; y < size.y; ++y) {
    for (int x = 0; x < size.x; ++x) {
      const double potential =
          (square(u.x[x]) + square(u.y[y]) + blur * std::log(std::max(phase(x, y), 1e-300))) / 2;
      phase(x, y) = 2 * pi * (beam.scale * focus.scale * potential + tilt.x * x + tilt.y * y);
    }
  }
  return std::move(phase.values);
}

}  // namespace coldfield::optics
