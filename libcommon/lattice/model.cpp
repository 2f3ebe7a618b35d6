#include "lattice/model.hpp"

#include <algorithm>
#include <cmath>

#include "core/error.hpp"

namespace coldfield::lattice {
namespace {

// With n at its minimum, sigma feels mass sigma^2/2 - cubic sigma^3 + quartic sigma^4/24 - J sigma.
struct ReducedPotential {
  double mass;
  double cubic;
  double quartic;

  explicit ReducedPotential(const Model& model)
      : mass(model.msq_a - square(model.coupling) / model.msq_b),
        cubic(std::abs(model.coupling * model.coupling_sq) / model.msq_b),
        quartic(model.lambda - 12 * square(model.coupling_sq) / model.msq_b) {}

  // The x at which (stiffness x^2/2 + quartic x^4/24) reaches `energy`.
  double excursion(double stiffness, double energy) const {
    if (energy == 0) return 0;
    return std::sqrt(4 * energy / (stiffness + std::sqrt(square(stiffness) + 2 * quartic * energy / 3)));
  }
};

// The greatest uniform sigma at which the force can vanish, or the start if that lies further out.
double settled_sigma(const Model& model, const Extremes& extremes) {
  const ReducedPotential potential(model);
  const double mass = potential.mass - 2 * std::abs(model.coupling_sq) * extremes.mean_n;
  const double field = extremes.field + std::abs(model.coupling) * extremes.mean_n;
  const auto slope = [&](double sigma) {
    return ((potential.quartic / 6 * sigma - 3 * potential.cubic) * sigma + mass) * sigma - field;
  };
  double sigma = 1e-30;
  while (slope(sigma) <= 0 && sigma < 1e100) sigma *= 1.02;
  return std::max(sigma, extremes.start_sigma);
}

// The thermal motion of one site against its neighbours, and of the lattice as a whole.
double thermal_sigma(const Model& model, const Points& points, double temperature) {
  const ReducedPotential potential(model);
  const double mass = std::max(potential.mass, 0.0);
  return potential.excursion(mass + 2 * static_cast<double>(points.size()), temperature) +
         potential.excursion(mass, temperature / static_cast<double>(volume(points)));
}

double driven_n(const Model& model, double sigma) {
  return (std::abs(model.coupling) + std::abs(model.coupling_sq) * sigma) * sigma / model.msq_b;
}

}  // namespace

void check_points(const Points& points) {
  if (points.size() != 2 && points.size() != 3) {
    fail("--points needs 2 or 3 values, such as 64,64, but has ", points.size());
  }
  for (const Index side : points) {
    if (side < 2 || side > max_side) fail("--points: each axis takes 2 to ", max_side, " sites, not ", side);
  }
  if (volume(points) > max_sites) fail("--points: a lattice takes at most 2^32 sites, not ", volume(points));
}

Index volume(const Points& points) {
  Index sites = 1;
  for (const Index side : points) sites *= side;
  return sites;
}

double momentum_sq(Index k, Index side) {
  return square(2 * std::sin(pi * static_cast<double>(k) / static_cast<double>(side)));
}

void check_damping(const char* option, double gamma, double dt) {
  if (gamma < 0 || gamma * dt > 2 + 1e-12) {
    fail(option, " must lie between 0 (no damping) and 2/dt = ", 2 / dt, " (overdamped), not ", gamma);
  }
}

void check_model(const Model& model) {
  if (model.dt <= 0) fail("--dt must be above 0, not ", model.dt);
  if (model.mobility <= 0) fail("--mobility must be above 0, not ", model.mobility);
  check_damping("--gamma-a", model.gamma_a, model.dt);
  check_damping("--gamma-b", model.gamma_b, model.dt);
  const char* unbounded = "the potential is unbounded: ";
  if (model.msq_b <= 0) fail(unbounded, "--msq-b must be above 0, not ", model.msq_b);
  if (model.lambda < 0) fail(unbounded, "--lambda must be at least 0, not ", model.lambda);
  const ReducedPotential potential(model);
  if (model.coupling_sq != 0 && potential.quartic <= 0) {
    fail(unbounded, "--lambda must be above 12 G^2/mB^2 = ", model.lambda - potential.quartic,
         " with this --coupling-sq, not ", model.lambda);
  }
  if (model.lambda == 0 && potential.mass <= 0) {
    fail(unbounded,
         "with --lambda 0, --msq-a must be above C^2/mB^2 = ", square(model.coupling) / model.msq_b, ", not ",
         model.msq_a);
  }
}

double stable_step(const Model& model, const Points& points, const Extremes& extremes) {
  double p_sq = 0;
  for (const Index side : points) p_sq += momentum_sq(side / 2, side);
  const double sigma = settled_sigma(model, extremes) + thermal_sigma(model, points, extremes.temperature);
  const double g = std::abs(model.coupling_sq);
  // omega^2 is the greater eigenvalue of diag(1, mu p^2) times the Hessian of H.
  const double a = p_sq + model.msq_a + model.lambda * square(sigma) / 2 + 2 * g * extremes.mean_n;
  const double b = model.mobility * p_sq * (p_sq + model.msq_b);
  const double mixing = model.mobility * p_sq * square(std::abs(model.coupling) + 2 * g * sigma);
  return 2 / std::sqrt((a + b) / 2 + std::sqrt(square(a - b) / 4 + mixing));
}

double density_range(const Model& model, const Points& points, const Extremes& extremes) {
  const auto sites = static_cast<double>(volume(points));
  const auto longest = static_cast<double>(std::ranges::max(points));
  // <n^2>/T is the mean of 1/(mB^2 + p^2). Gradients bound all of it but the term p = 0.
  const double variance = std::min(1 / model.msq_b, 1 / (model.msq_b * sites) + 3 + square(longest) / sites);
  const double sigma =
      2 * settled_sigma(model, extremes) + 4 * thermal_sigma(model, points, extremes.temperature);
  return 8 * (extremes.mean_n + 8 * std::sqrt(extremes.temperature * variance) + driven_n(model, sigma));
}

}  // namespace coldfield::lattice
