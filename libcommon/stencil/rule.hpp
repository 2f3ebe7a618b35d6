// The one-dimensional difference formulas, and how each meets a face.
#pragma once

#include <cstdint>
#include <vector>

#include "stencil/band.hpp"
#include "stencil/boundary.hpp"

namespace coldfield::stencil {

enum class Formula : std::uint8_t {
  first,
  second,
  lean_up,      // the first derivative on offsets 1 - order/2 .. 1 + order/2
  lean_down,    // its mirror image
  dissipation,  // -D^T D / 4^r, with D the r-th difference
};

struct Rule {
  Formula formula;
  int radius;  // half the order of a derivative, or r
  Faces faces;

  int least_points() const;
  // Band::rows, times `scale`. The axis has least_points() or more.
  std::vector<Row> rows(int points, double scale) const;
};

}  // namespace coldfield::stencil
