// What a pass over the rows or columns of some planes does. NVRTC compiles this file too.
//
// A pass gathers each line as the sum of some terms from load(), transforms it, and hands the result to
// store(). Work that `returns` instead has turn() change the result, which is transformed back and stored
// where it came from. What turn() needs from memory comes from given(), so that the GPU can ask for it early.
#pragma once

#ifndef __CUDACC_RTC__
#include <cmath>
#endif

#include "core/complex.hpp"

namespace coldfield::optics {

COLDFIELD_HD float magnitude(ComplexOf<float> a) { return sqrtf(abs2(a)); }
COLDFIELD_HD double magnitude(Complex a) { return sqrt(abs2(a)); }

// 1/|a|, or 0 where a is too small to have a direction. The GPU's own instruction has no slow branch.
template <class Real>
COLDFIELD_HD Real inverse_magnitude(ComplexOf<Real> a) {
  constexpr auto tiny = static_cast<Real>(sizeof(Real) == 4 ? 1e-36 : 1e-300);
#ifdef __CUDA_ARCH__
  Real inverse;
  if constexpr (sizeof(Real) == 4) {
    inverse = rsqrtf(abs2(a) + tiny);
  } else {
    inverse = rsqrt(abs2(a) + tiny);
  }
#else
  const Real inverse = 1 / std::sqrt(abs2(a) + tiny);
#endif
  return abs2(a) > tiny ? inverse : 0;
}

// The entries first, first + 1, ... of a transform, counted round its end. All others are zero, or unwanted.
struct Span {
  int first;
  int count;
};

struct Lines {
  int size;  // of the transform
  Span in;
  Span out;
  int count;  // in each plane
  int planes;
  bool backward;  // exp(+ikx). Nothing is normalised.
};

// x and y count from the start of a span.
struct Pixel {
  int x;
  int y;
  int plane;
};

template <int Axis>
COLDFIELD_HD Pixel pixel_on_line(int plane, int line, int point) {
  return Axis == 0 ? Pixel{point, line, plane} : Pixel{line, point, plane};
}

// The place of a transform's entry in a span. It is `count` or more outside.
COLDFIELD_HD int place_in(Span span, int entry, int size) {
  return entry - span.first + (entry < span.first ? size : 0);
}

template <class T>
struct Planes {
  T* values;
  Index width;
  Index height;

  COLDFIELD_HD T& operator[](Pixel at) const { return values[(at.plane * height + at.y) * width + at.x]; }
};

template <class Number, int Axis>
struct Transform {
  using Real = Number;
  static constexpr int axis = Axis;
  static constexpr bool returns = false;
  static constexpr int terms = 1;
  static constexpr const char* name = Axis == 0 ? "RowTransform" : "ColumnTransform";

  Planes<const ComplexOf<Real>> from;
  Planes<ComplexOf<Real>> to;

  COLDFIELD_HD ComplexOf<Real> load(Pixel at, int /*term*/) const { return from[at]; }
  COLDFIELD_HD void store(Pixel at, ComplexOf<Real> value) const { to[at] = value; }
};
template <class Real>
using RowTransform = Transform<Real, 0>;
template <class Real>
using ColumnTransform = Transform<Real, 1>;

// Transforms the columns of H_k times one spectrum, for each plane k. The adjoint transforms those of the sum
// of conj(H_k) times spectrum k. H is even in both frequencies, so one quadrant is stored.
template <class Number>
struct FilterColumns {
  using Real = Number;
  static constexpr int axis = 1;
  static constexpr bool returns = false;
  static constexpr const char* name = "FilterColumns";

  Planes<const ComplexOf<Real>> from;
  Planes<ComplexOf<Real>> to;
  Planes<const ComplexOf<Real>> transfer;
  int modes_x;
  int terms;  // the spectra that are summed
  Real sign;  // -1 for the adjoint

  COLDFIELD_HD const ComplexOf<Real>& factor(Pixel at, int term) const {
    const int mirror_x = modes_x - at.x;
    const int mirror_y = static_cast<int>(from.height) - at.y;
    return transfer[{mirror_x < at.x ? mirror_x : at.x, mirror_y < at.y ? mirror_y : at.y, at.plane + term}];
  }
  COLDFIELD_HD ComplexOf<Real> load(Pixel at, int term) const {
    const ComplexOf<Real> h = factor(at, term);
    return from[{at.x, at.y, term}] * ComplexOf<Real>{h.re, sign * h.im};
  }
  COLDFIELD_HD void store(Pixel at, ComplexOf<Real> value) const { to[at] = value; }
};

// Takes rows of spectra to the field G, adds up (|G| - F)^2, and brings back its derivative by conj(G).
// F is NaN where nothing was measured.
template <class Number>
struct CompareRows {
  using Real = Number;
  static constexpr int axis = 0;
  static constexpr bool returns = true;
  static constexpr int terms = 1;
  static constexpr const char* name = "CompareRows";

  Planes<ComplexOf<Real>> rows;
  Planes<const Real> amplitudes;

  COLDFIELD_HD ComplexOf<Real> load(Pixel at, int /*term*/) const { return rows[at]; }
  COLDFIELD_HD Real given(Pixel at) const { return amplitudes[at]; }
  COLDFIELD_HD ComplexOf<Real> turn(Real amplitude, ComplexOf<Real> field, Real& sum) const {
    const Real inverse = inverse_magnitude(field);
    const Real difference = abs2(field) * inverse - amplitude;
    const Real excess = difference == difference ? difference : 0;  // NOLINT(misc-redundant-expression)
    sum += excess * excess;
    return field * (excess * inverse);
  }
  COLDFIELD_HD void store(Pixel at, ComplexOf<Real> value) const { rows[at] = value; }
};

}  // namespace coldfield::optics
