#include "core/phase.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "device/buffer.hpp"
#include "device/for_each.hpp"
#include "support/devices.hpp"

namespace coldfield {
namespace {

DEVICE_SUITE(Phase);

template <class Real>
struct Evaluate {
  const Real* quarter_turns;
  ComplexOf<Real>* phases;
  COLDFIELD_HD void operator()(Index i) const { phases[i] = quarter_turn_phase(quarter_turns[i]); }
};

template <class Real>
double largest_error(Device device) {
  std::vector<Real> angles;
  for (int i = -20000; i <= 20000; ++i)
    angles.push_back(static_cast<Real>(i * (i % 2 == 0 ? 0.25 / 64 : 7.0123)));
  const Buffer<Real> input(device, angles);
  Buffer<ComplexOf<Real>> output(device, input.size());
  for_each(device, input.size(), Evaluate<Real>{input.data(), output.data()});
  const auto phases = output.to_vector();
  long double largest = 0;
  for (std::size_t i = 0; i < angles.size(); ++i) {
    const long double angle = fmodl(angles[i], 4) * std::numbers::pi_v<long double> / 2;
    largest = std::max({largest, fabsl(phases[i].re - cosl(angle)), fabsl(phases[i].im - sinl(angle))});
  }
  return static_cast<double>(largest);
}

TEST_P(Phase, IsWithinRoundingOfTheExactValue) {
  EXPECT_LT(largest_error<double>(device()), 2e-16);
  EXPECT_LT(largest_error<float>(device()), 1.2e-7);
}

}  // namespace
}  // namespace coldfield
