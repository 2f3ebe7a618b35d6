#include "harmonics/oscillation.hpp"

#include <algorithm>
#include <cmath>

#include "core/error.hpp"
#include "core/portable.hpp"

namespace coldfield::harmonics {
namespace {

constexpr Index least_samples = 8;

void remove_mean(std::vector<double>& values) {
  double sum = 0;
  for (const double value : values) sum += value;
  for (double& value : values) value -= sum / static_cast<double>(values.size());
}

double dot(const std::vector<double>& a, const std::vector<double>& b) {
  double sum = 0;
  for (std::size_t i = 0; i < a.size(); ++i) sum += a[i] * b[i];
  return sum;
}

// At a given frequency the fit is linear.
Oscillation fit_at(double frequency, const std::vector<double>& times, const std::vector<double>& values) {
  std::vector<double> cosine;
  std::vector<double> sine;
  for (const double time : times) {
    cosine.push_back(std::cos(frequency * (time - times.front())));
    sine.push_back(std::sin(frequency * (time - times.front())));
  }
  std::vector<double> rest = values;
  for (auto* series : {&cosine, &sine, &rest}) remove_mean(*series);
  const double overlap = dot(cosine, sine);
  const double determinant = dot(cosine, cosine) * dot(sine, sine) - square(overlap);
  const double a = (dot(rest, cosine) * dot(sine, sine) - dot(rest, sine) * overlap) / determinant;
  const double b = (dot(rest, sine) * dot(cosine, cosine) - dot(rest, cosine) * overlap) / determinant;
  Oscillation fit{frequency, std::hypot(a, b), 0, values};
  for (std::size_t i = 0; i < rest.size(); ++i) {
    rest[i] -= a * cosine[i] + b * sine[i];
    fit.curve[i] -= rest[i];
  }
  fit.residual = std::sqrt(dot(rest, rest) / static_cast<double>(rest.size()));
  return fit;
}

}  // namespace

Oscillation fit_oscillation(const std::vector<double>& times, const std::vector<double>& values) {
  const Index count = std::ssize(times);
  if (count < least_samples)
    fail("a fit needs ", least_samples, " frames, and there are ", count, "; save more");
  if (!std::ranges::is_sorted(times) || times.front() == times.back()) fail("a fit needs ascending times");
  const double lowest = pi / (times.back() - times.front());
  Oscillation best = fit_at(lowest, times, values);
  const auto consider = [&](double frequency) {
    if (Oscillation fit = fit_at(frequency, times, values); fit.residual < best.residual)
      best = std::move(fit);
  };
  // A minimum is about 4 `lowest` wide. Scan for the deepest, then halve the step around it.
  for (Index k = 3; k < 2 * (count - 1); ++k) consider(0.5 * static_cast<double>(k) * lowest);
  for (int halving = 2; halving < 42; ++halving) {
    const double middle = best.frequency;
    consider(middle - std::ldexp(lowest, -halving));
    consider(middle + std::ldexp(lowest, -halving));
  }
  return best;
}

}  // namespace coldfield::harmonics
