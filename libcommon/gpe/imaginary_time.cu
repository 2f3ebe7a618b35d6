#include "gpe/imaginary_time.hpp"

#include "gpe/kinetic.hpp"
#include "gpe/landscape.hpp"

namespace coldfield::gpe {
namespace {

struct Damp {
  LineModes modes;
  double dt;
  COLDFIELD_HD void operator()(const fft::Site& site, Complex& value) const {
    value = value * (exp(-dt * modes.energy(site)) / modes.points);
  }
};

struct Density {
  const Complex* psi;
  double volume;
  COLDFIELD_HD double operator()(const Point& point) const { return abs2(psi[point.index]) * volume; }
};

struct Normalise {
  Complex* psi;
  const double* norm;
  COLDFIELD_HD void operator()(const Point& point) const {
    psi[point.index] = psi[point.index] * (1 / sqrt(norm[point.member]));
  }
};

// The pointwise flow over `duration`, with the normalised density of its midpoint.
struct Decay {
  Complex* psi;
  const double* potential;
  double least_potential;
  const double* coupling;
  double duration;
  double volume;
  const double* norm;
  const double* midpoint_norm;  // null while it is being summed

  COLDFIELD_HD double operator()(const Point& point) const {
    const double v = potential[point.index] - least_potential;
    const double g = coupling[point.member];
    const double density = abs2(psi[point.index]) / norm[point.member];
    const double midpoint = density * exp(-duration * (v + g * density));
    if (midpoint_norm == nullptr) return midpoint * volume;
    psi[point.index] = psi[point.index] * exp(-duration * (v + g * midpoint / midpoint_norm[point.member]));
    return abs2(psi[point.index]) * volume;
  }
};

}  // namespace

ImaginaryStepper::ImaginaryStepper(Operators& operators, Complex* psi, double dt)
    : operators_(operators),
      psi_(psi),
      dt_(dt),
      least_potential_(potential_minima(operators, 0).overall),
      sums_(operators.device(), 3 * operators.shape().members) {}

void ImaginaryStepper::half_kick() {
  const Device device = operators_.device();
  const Shape& shape = operators_.shape();
  const double volume = operators_.box().cell_volume();
  double* before = sums_.data();
  double* midway = before + shape.members;
  double* after = midway + shape.members;
  reduce_members(device, shape, Density{psi_, volume}, before);
  Decay decay{psi_,
              operators_.potential().at(0).data(),
              least_potential_,
              operators_.coupling(0),
              dt_ / 2,
              volume,
              before,
              nullptr};
  reduce_members(device, shape, decay, midway);
  decay.midpoint_norm = midway;
  reduce_members(device, shape, decay, after);
  for_each_point(device, shape, Normalise{psi_, after});
}

void ImaginaryStepper::step(bool reversed) {
  const Box& box = operators_.box();
  half_kick();
  for (int i = 0; i < box.dims; ++i) {
    const int axis = reversed ? box.dims - 1 - i : i;
    const LineGaugeView gauge = operators_.gauge(axis, 0);
    operators_.bundles().run(axis, [&](fft::Bundle<double>& bundle) {
      fft::visit_array(bundle, LoadLine<double, const Complex*>{psi_, gauge.phase});
      convolve(bundle, Damp{{box, axis, gauge}, dt_});
      fft::visit_array(bundle, StoreLine<double>{psi_, gauge.phase});
    });
  }
  half_kick();
}

void ImaginaryStepper::advance(Index steps) {
  while (steps > 0) {
    if (reversed_ || steps == 1) {
      step(std::exchange(reversed_, !reversed_));
      --steps;
      continue;
    }
    two_steps_.run(operators_.device(), [&] {
      step(false);
      step(true);
    });
    steps -= 2;
  }
}

}  // namespace coldfield::gpe
