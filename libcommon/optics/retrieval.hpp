// The phase of a beam from its amplitudes in several planes, after Brady and Fienup.
#pragma once

#include "optics/focus_stack.hpp"
#include "optics/phase_screen.hpp"
#include "optics/propagator.hpp"
#include "optimize/lbfgs.hpp"

namespace coldfield::optics {

// sum_k (F_k - |G_k|)^2 over the planes but one, where G = F exp(i (start + phi)) in that one.
template <class Real>
class StackLoss {
 public:
  StackLoss(Device device, const FocusStack& stack, std::size_t reference, const std::vector<Complex>& start);

  void operator()(const Real* variables, double* loss, Real* gradient);
  PhaseScreen<Real>& screen() { return screen_; }

 private:
  PhaseScreen<Real> screen_;
  Propagator<Real> propagator_;
  Buffer<Real> amplitudes_;
};

struct Retrieved {
  std::size_t reference;                     // the plane whose phase is optimised
  std::vector<std::vector<Complex>> fields;  // in each plane
  std::vector<Complex> focus;                // at distance 0
  std::vector<double> losses;                // for each compared plane, whose power is 1
  bool converged;
  double misfit;  // the relative rms error of the coarse intensity, in the worst plane
};

// It scales and centres the saturated planes of the stack.
template <class Real>
Retrieved retrieve_phase(Device device, FocusStack& stack, const optimize::Settings& settings);

}  // namespace coldfield::optics
