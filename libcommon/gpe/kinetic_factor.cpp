#include "gpe/kinetic_factor.hpp"

namespace coldfield::gpe {

PreciseFactor kinetic_factor(const Box& box, int axis, double duration) {
  PreciseFactor factor(box.points[axis]);
  for (Index m = 0; m < box.points[axis]; ++m) {
    factor[m] = std::polar(1.0L, -square<long double>(box.wave_number(axis, m)) / 2 * duration);
  }
  return factor;
}

std::vector<Complex> normalised_kinetic_factor(const Box& box, int axis, double duration) {
  std::vector<Complex> table;
  for (const auto& value : kinetic_factor(box, axis, duration)) {
    const auto scaled = value / static_cast<long double>(box.points[axis]);
    table.push_back({static_cast<double>(scaled.real()), static_cast<double>(scaled.imag())});
  }
  return table;
}

}  // namespace coldfield::gpe
