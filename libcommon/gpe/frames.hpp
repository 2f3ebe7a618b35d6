// What is kept of the state in each frame.
#pragma once

#include <optional>

#include "core/grid.hpp"
#include "gpe/wave.hpp"

namespace coldfield::gpe {

struct FrameFormat {
  bool density = false;  // |psi|^2, and not psi
  Triple<Index> stride{1, 1, 1};
  // One axis may be removed: by integrating the density over it, or by taking the plane at `slice`.
  int removed_axis = -1;
  std::optional<Index> slice;

  Triple<Index> points(const Box& box) const;
  bool integrates() const { return removed_axis >= 0 && !slice; }
};

// Writes each member's frame, times `scale`, as doubles or as Complex. The device must reach `frame`.
void extract_frame(Device device, WaveView psi, const Box& box, Index members, const FrameFormat& format,
                   double scale, double* frame);

}  // namespace coldfield::gpe
