// Limited-memory BFGS that stays on its device: the line search decides there, so the host only queues work.
#pragma once

#include <functional>
#include <vector>

#include "device/buffer.hpp"

namespace coldfield::optimize {

struct Settings {
  Index max_evaluations = 500;
  // The root-mean-square change of the variables in the first step.
  double first_step = 0.1;
  // Stop once the loss falls by less than this share in ten iterations.
  double tolerance = 1e-6;
  // Called every few evaluations, with their count and the lowest loss.
  std::function<void(Index, double)> report;
};

struct Outcome {
  std::vector<double> losses;  // at the start and after each iteration
  Index evaluations = 0;
  bool converged = false;  // by the tolerance, or as rounding leaves no way down
};

// Writes the loss and the gradient at x. All three pointers are on the device. The GPU replays its second
// call, so from then on it must only launch kernels.
template <class Real>
using Objective = std::function<void(const Real* x, double* loss, Real* gradient)>;

// Arrays of the size of x that minimize() allocates.
constexpr int work_arrays = 17;

// Moves x to the lowest point found.
template <class Real>
Outcome minimize(const Objective<Real>& objective, Buffer<Real>& x, const Settings& settings);

}  // namespace coldfield::optimize
