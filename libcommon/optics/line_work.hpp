// What a pass over the rows or columns of some planes does. NVRTC compiles this file too.
//
// A pass gathers each line with load(), transforms it, and hands the result to store(). Work that `returns`
// instead has turn() change the result, which is transformed back and stored where it came from. What store()
// or turn() needs from memory comes from given(), so that the GPU can ask for all of it before it writes.
#pragma once

#ifndef __CUDACC_RTC__
#include <cmath>
#endif

#include "core/phase.hpp"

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

  template <class Constant>
  COLDFIELD_HD operator Planes<Constant>() const {
    return {values, width, height};
  }
  COLDFIELD_HD T& operator[](Pixel at) const { return values[(at.plane * height + at.y) * width + at.x]; }
};

// Fixed light times exp(i phi), with phi = variable times radians.
template <class Real>
struct Screen {
  const ComplexOf<Real>* light;
  const Real* variables;
  const Real* radians;

  COLDFIELD_HD ComplexOf<Real> field(Index i) const {
    return light[i] * unit_phase(variables[i] * radians[i]);
  }
  // dloss/dvariable = Re(conj(this) dloss/dconj(field))
  COLDFIELD_HD ComplexOf<Real> sensitivity(Index i) const { return times_i(field(i)) * (2 * radians[i]); }
};

// A transfer function. It is even in both frequencies, so one quadrant is stored.
template <class Real>
struct Transfer {
  const ComplexOf<Real>* quadrant;
  int modes_x;
  int modes_y;

  COLDFIELD_HD const ComplexOf<Real>& operator[](Pixel at) const {
    const int x = 2 * at.x > modes_x ? modes_x - at.x : at.x;
    const int y = 2 * at.y > modes_y ? modes_y - at.y : at.y;
    return quadrant[Index{y} * (modes_x / 2 + 1) + x];
  }
};

// From planes to planes. The other kinds of work replace some of this.
template <class Number, int Axis>
struct Transform {
  using Real = Number;
  using Value = ComplexOf<Real>;
  static constexpr int axis = Axis;
  static constexpr bool returns = false;
  static constexpr const char* name = Axis == 0 ? "RowTransform" : "ColumnTransform";

  Planes<const Value> from;
  Planes<Value> to;

  COLDFIELD_HD Value load(Pixel at) const { return from[at]; }
  COLDFIELD_HD Value given(Pixel) const { return {}; }
  COLDFIELD_HD void store(Pixel at, Value value, Value /*given*/) const { to[at] = value; }
};
template <class Real>
using RowTransform = Transform<Real, 0>;
template <class Real>
using ColumnTransform = Transform<Real, 1>;

// Multiplies by H first.
template <class Real>
struct FilterColumns : ColumnTransform<Real> {
  static constexpr const char* name = "FilterColumns";
  Transfer<Real> transfer;

  COLDFIELD_HD ComplexOf<Real> load(Pixel at) const { return this->from[at] * transfer[at]; }
};

// The adjoint: multiplies by conj(H) last, and adds to what is there unless it is the first to come.
template <class Real>
struct CollectColumns : ColumnTransform<Real> {
  static constexpr const char* name = "CollectColumns";
  Transfer<Real> transfer;
  bool adds;

  struct Given {
    ComplexOf<Real> earlier;
    ComplexOf<Real> factor;
  };
  COLDFIELD_HD Given given(Pixel at) const { return {adds ? this->to[at] : ComplexOf<Real>{}, transfer[at]}; }
  COLDFIELD_HD void store(Pixel at, ComplexOf<Real> value, Given given) const {
    this->to[at] = given.earlier + value * conj(given.factor);
  }
};

// Starts from a screen's field, whose rows are as wide as `from` says.
template <class Real>
struct ScreenRows : RowTransform<Real> {
  static constexpr const char* name = "ScreenRows";
  Screen<Real> screen;

  COLDFIELD_HD ComplexOf<Real> load(Pixel at) const { return screen.field(at.y * this->from.width + at.x); }
};

// Ends with the gradient by a screen's variables, whose rows are as wide as `to` says.
template <class Real>
struct GradientRows : RowTransform<Real> {
  static constexpr const char* name = "GradientRows";
  Screen<Real> screen;
  Real* gradient;

  COLDFIELD_HD ComplexOf<Real> given(Pixel at) const {
    return screen.sensitivity(at.y * this->to.width + at.x);
  }
  COLDFIELD_HD void store(Pixel at, ComplexOf<Real> value, ComplexOf<Real> sensitivity) const {
    gradient[at.y * this->to.width + at.x] = real_dot(sensitivity, value);
  }
};

// Takes rows of a spectrum to the field G, adds up (|G| - F)^2, and brings back its derivative by conj(G).
// F is NaN where nothing was measured.
template <class Real>
struct CompareRows : RowTransform<Real> {
  static constexpr bool returns = true;
  static constexpr const char* name = "CompareRows";
  Planes<const Real> amplitudes;

  COLDFIELD_HD Real given(Pixel at) const { return amplitudes[at]; }
  COLDFIELD_HD ComplexOf<Real> turn(ComplexOf<Real> field, Real amplitude, Real& sum) const {
    const Real inverse = inverse_magnitude(field);
    const Real difference = abs2(field) * inverse - amplitude;
    const Real excess = difference == difference ? difference : 0;  // NOLINT(misc-redundant-expression)
    sum += excess * excess;
    return field * (excess * inverse);
  }
};

}  // namespace coldfield::optics
