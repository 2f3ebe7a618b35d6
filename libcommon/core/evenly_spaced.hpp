#pragma once

#include <vector>

#include "core/portable.hpp"

namespace coldfield {

// first, first + step, ...
inline std::vector<double> evenly_spaced(double first, double step, Index count) {
  std::vector<double> values(count);
  for (Index i = 0; i < count; ++i) values[i] = first + static_cast<double>(i) * step;
  return values;
}

}  // namespace coldfield
