// An operator along one axis is a banded matrix: one row for the interior, and one for each point near a
// face. Boundaries, parities, signs and the spacing are all in its weights, so executors know none of them.
#pragma once

#include "core/portable.hpp"

namespace coldfield::stencil {

constexpr int max_radius = 5;
constexpr int max_taps = 2 * max_radius + 1;

// Weights for `taps` consecutive points, from `offset` on. They wrap around the ends of a periodic axis.
struct Row {
  int offset = 0;
  int taps = 0;
  double weight[max_taps]{};  // NOLINT(*-avoid-c-arrays): shared with device code
};

struct Band {
  int points = 0;
  Row interior;
  // On the device: the interior row, then those of the first before() and the last after() points.
  const Row* rows = nullptr;

  COLDFIELD_HD int before() const { return -interior.offset; }
  COLDFIELD_HD int after() const { return interior.offset + interior.taps - 1; }
  COLDFIELD_HD bool is_interior(int i) const { return i >= before() && i < points - after(); }

  COLDFIELD_HD int row_number(int i) const {
    return is_interior(i) ? 0 : i < before() ? i + 1 : i - points + interior.taps;
  }

  // Calls visit(j, weight) for each entry of row i.
  template <class Visit>
  COLDFIELD_HD void for_each_tap(int i, Visit visit) const {
    const Row& entries = rows[row_number(i)];
    const int taps = entries.taps;
    int j = i + entries.offset;
    if (j < 0) j += points;
#ifdef __CUDA_ARCH__
#pragma unroll 2
#endif
    for (int k = 0; k < taps; ++k) {
      visit(j, entries.weight[k]);
      if (++j == points) j = 0;
    }
  }
};

}  // namespace coldfield::stencil
