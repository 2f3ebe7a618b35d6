#include "gpe/kinetic_action.hpp"

namespace coldfield::gpe {

void apply_kinetic(Operators& operators, double time, const Complex* from, Complex* to, int first_axis) {
  for (int axis = first_axis; axis < operators.box().dims; ++axis) {
    apply_kinetic_axis(
        operators, time, axis,
        [&](const double* phase) { return LoadLine<double, const Complex*>{from, phase}; }, to);
  }
}

}  // namespace coldfield::gpe
