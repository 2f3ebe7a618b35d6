// The slowest solutions of i dx/dt = A x, where x is a complex field and A is symmetric over the reals: the
// Hessian of an energy at a stationary point, which may be a saddle. It needs only the action of A.
//
// The method is block LOBPCG (Knyazev) on the pencil (A, i). A first search finds the directions in which A
// is negative. With those in the subspace, no spurious frequency can appear, and every unstable mode is
// found.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "device/buffer.hpp"
#include "optimize/fields.hpp"

namespace coldfield::optimize {

struct ModeProblem {
  // Orthonormal fields, with i times each among them. Modes are sought orthogonal to these.
  Fields excluded;
  std::function<void(const Fields& from, const Fields& to)> apply;
  // In place, by a positive operator near the inverse of A.
  std::function<void(const Fields&)> precondition;
  double least_energy;  // roughly, A's lowest eigenvalue
  double uncertainty;   // an eigenvalue of A under this may as well be zero
  double rounding;      // what that alone leaves of a unit field's residual
  // If it is set, it writes a and b of each wanted mode, roughly, in place of as many random starts.
  std::function<void(const Fields&)> guess;
};

enum class ModeKind : std::uint8_t { stable, negative_energy, growing, zero };

// x = exp(growth t) (a cos(frequency t) + b sin(frequency t)), with |a|^2 + |b|^2 = 1. Unless the mode grows
// or is a zero mode, <a, i b> is positive, and the frequency has the sign of the energy.
struct NormalMode {
  ModeKind kind;
  double frequency;
  double growth;
  double residual;  // over the greater of |frequency + i growth| and least_energy
};

struct ModeSettings {
  static constexpr Index max_count = 500;
  static constexpr Index max_negative_directions = 256;

  Index count = 8;
  double tolerance = 1e-6;
  Index max_iterations = 3000;
  std::function<void(Index iterations, double worst_residual)> report;
};

struct NormalModes {
  // By rising frequency. Unstable modes are chosen before all others, the fastest growing first.
  std::vector<NormalMode> modes;
  // About how far each mode's frequency or growth moves for a unit change in A.
  std::vector<double> sensitivities;
  Buffer<Complex> fields;  // it starts with a and b of each mode
  // In the whole spectrum.
  Index growing = 0;
  Index negative_energy = 0;
  Index iterations = 0;
  bool converged = false;
};

// How many fields the search holds, for a stable problem.
Index fields_needed(Index count);
NormalModes find_normal_modes(const ModeProblem& problem, const ModeSettings& settings);

}  // namespace coldfield::optimize
