#pragma once

#include <array>
#include <optional>
#include <vector>

#include "expr/expression.hpp"
#include "lattice/ensemble.hpp"

namespace coldfield::lattice {

constexpr Index max_members = Index{1} << 22;

inline double value_at(const expr::Expression& formula, double time) {
  return formula.is_constant() ? formula.value() : formula.at(time);
}

// All that decides the result of a run. Members are ordered by scan point, then by replica.
struct Plan {
  Model model;
  Points points;
  bool single_precision = true;
  Index seed = 1;
  Index replicas = 1;  // of each scan point
  Index first_replica = 0;

  // Functions of t, which is 0 throughout the thermalisation. There is a temperature for each scan point.
  std::vector<expr::Expression> temperatures;
  expr::Expression field;

  double start_sigma = 0;
  std::optional<double> mean_n;  // without it, the total that the thermalisation leaves
  std::optional<double> n_range;
  std::array<Index, 3> thermalize{};  // steps of the breaking, exchanging and settling stages
  std::optional<double> thermalize_gamma;
  std::optional<double> breaking_field;

  Index steps = 0;
  Index measure_every = 1;
  int modes = 0;

  // Fails, naming the option and its limit, unless the run can be made.
  void check() const;

  Index scan_points() const { return std::ssize(temperatures); }
  Index members() const { return scan_points() * replicas; }
  Index thermalize_steps() const { return thermalize[0] + thermalize[1] + thermalize[2]; }
  Index total_steps() const { return thermalize_steps() + steps; }
  Index samples() const { return steps / measure_every + 1; }
  bool driven() const;
  RecordLayout layout() const { return {static_cast<int>(points.size()), modes}; }

  // These fail unless the value is finite, and for T at least 0.
  double temperature_at(Index point, double time) const;
  double field_at(double time) const;
  // The quantum of n at each scan point.
  std::vector<double> choose_quanta() const;
  EnsembleSetup ensemble_setup(const std::vector<double>& quanta) const;
  // Up to `most` steps that follow the first `done` of the whole run. It ends with its stage at the latest.
  Stretch stretch(Index done, Index most) const;
  // No steps, in the bath of t = 0.
  Stretch at_rest() const;
};

}  // namespace coldfield::lattice
