// One pass over memory, as the executors see it: sums and products of bands.
#pragma once

#include "core/shape.hpp"
#include "stencil/band.hpp"

namespace coldfield::stencil {

// Arrays of doubles. A complex array is a real one whose points along x lie two apart.
struct Layout {
  Triple<int> points{1, 1, 1};
  int parts = 1;

  COLDFIELD_HD int width() const { return points.x * parts; }
  COLDFIELD_HD Index plane() const { return Index{width()} * points.y; }
  COLDFIELD_HD Index stride(int axis) const { return axis == 0 ? parts : axis == 1 ? width() : plane(); }
};

struct Term {
  const double* input = nullptr;  // null where the axis has no term
  Band band;
};

// X a + Y b + Z c, or the product of two bands on one input.
struct Output {
  Term x;
  Term y;
  Term z;
  bool is_product = false;
  double* values = nullptr;

  COLDFIELD_HD Triple<bool> axes() const {
    return {x.input != nullptr, y.input != nullptr, z.input != nullptr};
  }
  COLDFIELD_HD Term& term(int axis) { return axis == 0 ? x : axis == 1 ? y : z; }
  COLDFIELD_HD const Term& term(int axis) const { return axis == 0 ? x : axis == 1 ? y : z; }
};

// All bands of a pass are centred and have the same radius.
struct Pass {
  static constexpr int max_outputs = 6;

  Layout layout;
  int radius = 0;
  int count = 0;
  Output outputs[max_outputs];  // NOLINT(*-avoid-c-arrays): shared with device code
};

// The sum over axes of beta times the lopsided derivative that leans its way.
struct AdvectionPass {
  Layout layout;
  int dims = 0;
  Output up;  // holds the result
  Output down;
  Triple<const double*> beta{};  // real, also where the field is complex

  COLDFIELD_HD static bool leans_up(double beta) { return beta > 0; }
};

void run_on_cpu(const Pass& pass);
void run_on_cpu(const AdvectionPass& pass);
// These exist only in a build with CUDA.
void run_on_gpu(const Pass& pass);
void run_on_gpu(const AdvectionPass& pass);

}  // namespace coldfield::stencil
