// Functions of one axis's kinetic momentum, on bundles of lines. Include it from .cu files only.
#pragma once

#include "fft/line_kernels.hpp"
#include "gpe/factors.hpp"
#include "gpe/line_gauge.hpp"

namespace coldfield::gpe {

// value = exp(-i Phi) source[index], where `Source` is a pointer or a WaveView.
template <class Real, class Source>
struct LoadLine {
  Source source;
  const double* phase;

  const void* address(Index index) const { return source + index; }
  COLDFIELD_HD void operator()(const fft::Site& site, ComplexOf<Real>& value) const {
    value = source[site.index];
    if (phase != nullptr) value = value * quarter_turn_phase(static_cast<Real>(-phase[site.index]));
  }
};

// target[index] = exp(i Phi) value, or += if it adds.
template <class Real>
struct StoreLine {
  ComplexOf<Real>* target;
  const double* phase;
  bool adds = false;

  const void* address(Index index) const { return target + index; }
  COLDFIELD_HD void operator()(const fft::Site& site, ComplexOf<Real>& value) const {
    if (phase != nullptr) value = value * quarter_turn_phase(static_cast<Real>(phase[site.index]));
    if (adds) value += target[site.index];
    target[site.index] = value;
  }
};

// The wave numbers of one axis and the mean shift of each line.
struct LineModes {
  int points;
  double spacing;
  const double* mean;
  const double* inverse_mass;

  LineModes(const Box& box, int axis, const LineGaugeView& gauge)
      : points(static_cast<int>(box.points[axis])),
        spacing(box.mode_spacing(axis)),
        mean(gauge.mean),
        inverse_mass(gauge.inverse_mass) {}

  COLDFIELD_HD double wave_number(const fft::Site& site) const {
    return spacing * signed_mode(site.along, points);
  }
  COLDFIELD_HD double shift(const fft::Site& site) const { return mean == nullptr ? 0 : mean[site.line]; }
  COLDFIELD_HD double energy(const fft::Site& site) const {
    return kinetic_energy(wave_number(site), shift(site)) * inverse_mass[site.member];
  }
};

// The kinetic momentum p - A, with the factor that the two transforms need.
struct TimesMomentum {
  LineModes modes;
  COLDFIELD_HD void operator()(const fft::Site& site, Complex& value) const {
    value = value * ((modes.wave_number(site) - modes.shift(site)) / modes.points);
  }
};

struct TimesKineticEnergy {
  LineModes modes;
  double normaliser;
  COLDFIELD_HD void operator()(const fft::Site& site, Complex& value) const {
    value = value * (modes.energy(site) * normaliser);
  }
};

}  // namespace coldfield::gpe
