// The kinetic energy as an operator. Include it from .cu files only.
#pragma once

#include "gpe/kinetic.hpp"
#include "gpe/operators.hpp"

namespace coldfield::gpe {

// to = (p - A - A_Omega)^2/(2 m) from, for two different arrays of the operators' shape. The axes before
// `first_axis` are in `to` already.
void apply_kinetic(Operators& operators, double time, const Complex* from, Complex* to, int first_axis = 0);

// load(phase) gives the kernel that loads the lines. The first axis sets `to`, and the others add to it.
template <class MakeLoad>
void apply_kinetic_axis(Operators& operators, double time, int axis, const MakeLoad& load, Complex* to) {
  const Box& box = operators.box();
  const LineGaugeView gauge = operators.gauge(axis, time);
  fft::convolve_lines(operators.bundles(), axis, load(gauge.phase),
                      TimesKineticEnergy{{box, axis, gauge}, 1 / static_cast<double>(box.points[axis])},
                      StoreLine<double>{to, gauge.phase, axis > 0});
}

}  // namespace coldfield::gpe
