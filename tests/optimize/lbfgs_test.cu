#include <cmath>

#include "device/reduce.hpp"
#include "optimize/lbfgs.hpp"
#include "support/devices.hpp"

namespace coldfield::optimize {
namespace {

DEVICE_SUITE(Lbfgs);

// Independent valleys 100 (b - a^2)^2 + (1 - a)^2, which are NaN beyond a wall.
struct Rosenbrock {
  const double* x;
  double* gradient;

  COLDFIELD_HD double operator()(Index i) const {
    const double a = x[2 * i];
    const double bend = x[2 * i + 1] - a * a;
    gradient[2 * i] = -400 * a * bend - 2 * (1 - a);
    gradient[2 * i + 1] = 200 * bend;
    return 100 * bend * bend + square(1 - a) + 0 * sqrt(9 - a * a);
  }
};

Outcome descend(Buffer<double>& x, const Settings& settings) {
  const auto objective = [&](const double* at, double* loss, double* gradient) {
    reduce_groups(x.device(), 1, x.size() / 2, Rosenbrock{at, gradient}, loss);
  };
  return minimize<double>(objective, x, settings);
}

TEST_P(Lbfgs, FollowsACurvedValleyAtAQuasiNewtonPace) {
  std::vector<double> start;
  for (int i = 0; i < 2501; ++i) start.insert(start.end(), {-1.2, 1});
  Buffer<double> x(device(), start);
  // The first trial lands behind the wall.
  const Outcome outcome = descend(x, {.max_evaluations = 150, .first_step = 10});
  EXPECT_TRUE(outcome.converged);
  EXPECT_TRUE(std::ranges::is_sorted(outcome.losses, std::greater()));
  EXPECT_NEAR(outcome.losses[0], 2501 * 24.2, 1e-7);
  for (const double value : x.to_vector()) ASSERT_NEAR(value, 1, 1e-10);
}

TEST_P(Lbfgs, StopsAtItsBudgetOnTheLowestPoint) {
  Buffer<double> x(device(), std::vector{-1.2, 1.0});
  const Outcome outcome = descend(x, {.max_evaluations = 12});
  EXPECT_FALSE(outcome.converged);
  EXPECT_EQ(outcome.evaluations, 12);
  EXPECT_EQ(descend(x, {.max_evaluations = 1}).losses[0], outcome.losses.back());
}

TEST_P(Lbfgs, StaysAtAMinimum) {
  Buffer<double> x(device(), std::vector{1.0, 1.0});
  EXPECT_EQ(descend(x, {}).evaluations, 1);
  EXPECT_EQ(x.to_vector(), (std::vector{1.0, 1.0}));
}

}  // namespace
}  // namespace coldfield::optimize
