// What the executors see: views of the fields, and the description of a run of steps.
#pragma once

#include "lattice/site.hpp"

// The precisions and dimensions for which kernels are compiled.
#define COLDFIELD_EACH_LATTICE(APPLY) APPLY(float, 2) APPLY(float, 3) APPLY(double, 2) APPLY(double, 3)

namespace coldfield::lattice {

// A lattice is a stack of planes along its last axis. In 2D a plane is one row.
struct Geometry {
  int width;
  int rows;  // in a plane
  int planes;

  COLDFIELD_HD Index plane_sites() const { return Index{width} * rows; }
  COLDFIELD_HD Index sites() const { return plane_sites() * planes; }
};

COLDFIELD_HD int before(int i, int count) { return (i == 0 ? count : i) - 1; }
COLDFIELD_HD int after(int i, int count) { return i + 1 == count ? 0 : i + 1; }

// Arrays over (member, z, y, x). One element before and after each may be read.
template <class Real>
struct Fields {
  Real* sigma;
  Real* pi;
  Few<Real*, 3> current;
  Quanta<Real>* n;

  COLDFIELD_HD Fields from(Index first) const {
    return {
        sigma + first, pi + first, {{current[0] + first, current[1] + first, current[2] + first}}, n + first};
  }

  template <int Dims>
  COLDFIELD_HD Momenta<Real, Dims> momenta(Index i) const {
    Momenta<Real, Dims> values;
    values.pi = pi[i];
    for (int axis = 0; axis < Dims; ++axis) values.current[axis] = current[axis][i];
    return values;
  }

  template <int Dims>
  COLDFIELD_HD void store(Index i, Real new_sigma, const Momenta<Real, Dims>& values) const {
    sigma[i] = new_sigma;
    pi[i] = values.pi;
    for (int axis = 0; axis < Dims; ++axis) current[axis][i] = values.current[axis];
  }
};

// A row of a lattice, and the offsets to its neighbours on each axis but x.
template <int Dims>
struct Row {
  Index start;
  int width;
  Few<Index, Dims> behind{};
  Few<Index, Dims> ahead{};

  COLDFIELD_HD Row(const Geometry& geometry, Index member, int plane, int row)
      : start(((member * geometry.planes + plane) * geometry.rows + row) * geometry.width),
        width(geometry.width) {
    behind[1] = Index{before(row, geometry.rows) - row} * width;
    ahead[1] = Index{after(row, geometry.rows) - row} * width;
    behind[Dims - 1] = (before(plane, geometry.planes) - plane) * geometry.plane_sites();
    ahead[Dims - 1] = (after(plane, geometry.planes) - plane) * geometry.plane_sites();
  }

  // The neighbours along x in a row of values. Loading both candidates lets loops over x vectorise.
  template <class T>
  COLDFIELD_HD T left(const T* values, int x) const {
    const T inner = values[x - 1];
    const T wrapped = values[width - 1];
    return x == 0 ? wrapped : inner;
  }
  template <class T>
  COLDFIELD_HD T right(const T* values, int x) const {
    const T inner = values[x + 1];
    const T wrapped = values[0];
    return x == width - 1 ? wrapped : inner;
  }

  template <class T, class Convert>
  COLDFIELD_HD auto star(const T* field, int x, Convert convert) const {
    const T* values = field + start;
    Star<decltype(convert(T{})), Dims> star;
    star.here = convert(values[x]);
    star.behind[0] = convert(left(values, x));
    star.ahead[0] = convert(right(values, x));
    for (int axis = 1; axis < Dims; ++axis) {
      star.behind[axis] = convert(values[x + behind[axis]]);
      star.ahead[axis] = convert(values[x + ahead[axis]]);
    }
    return star;
  }

  template <class Real>
  COLDFIELD_HD Star<Real, Dims> sigma(const Fields<Real>& fields, int x) const {
    return star(fields.sigma, x, [](Real value) { return value; });
  }
  template <class Real>
  COLDFIELD_HD Star<Real, Dims> n(const Fields<Real>& fields, const Rule<Real, Dims>& rule, int x) const {
    return star(fields.n, x, [&](Quanta<Real> value) { return rule.density(value); });
  }
};

// One replica of one scan point.
template <class Real>
struct Member {
  std::uint32_t point;
  std::uint32_t replica;
  Real breaking_field;
  Real quantum;
  Real per_quantum;
};

// sqrt(T) and J of one scan point in one step.
template <class Real>
struct Forcing {
  Real root_temperature;
  Real field;
};

// Consecutive steps of one stage. Its pointers are to the device's memory.
template <class Real>
struct Steps {
  Geometry geometry;
  Coefficients<Real> coefficients;
  Index member_count;
  const Member<Real>* members;
  const Forcing<Real>* forcing;  // (step, scan point)
  Index forcing_stride;          // 0 if all steps have the same
  RoundKeys keys;
  Stage stage;
  Index first;
  int count;

  // `step` counts from `first`.
  template <int Dims>
  COLDFIELD_HD Rule<Real, Dims> rule(const Member<Real>& member, int step) const {
    const Forcing<Real> now = forcing[step * forcing_stride + member.point];
    const Real field = stage == Stage::breaking ? now.field + member.breaking_field : now.field;
    return {coefficients, now.root_temperature, field, member.quantum, member.per_quantum};
  }
  COLDFIELD_HD Noise noise(const Member<Real>& member, int step) const {
    return {keys, member.point, member.replica, stage, first + step};
  }
};

}  // namespace coldfield::lattice
