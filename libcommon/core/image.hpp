#pragma once

#include <vector>

#include "core/portable.hpp"

namespace coldfield {

// A rectangle of real values on the host, x fastest.
struct Image {
  static constexpr Index max_side = Index{1} << 16;

  Index width = 0;
  Index height = 0;
  std::vector<double> values;

  Image() = default;
  Image(Index columns, Index rows, double fill = 0)
      : width(columns), height(rows), values(columns * rows, fill) {}

  Index size() const { return width * height; }
  double& operator()(Index x, Index y) { return values[y * width + x]; }
  double operator()(Index x, Index y) const { return values[y * width + x]; }
  bool contains(Index x, Index y) const { return x >= 0 && x < width && y >= 0 && y < height; }
  bool same_size(const Image& other) const { return width == other.width && height == other.height; }
};

}  // namespace coldfield
