#pragma once

#include <vector>

#include "fft/line_bundles.hpp"
#include "gpe/line_gauge.hpp"

namespace coldfield::gpe {

// A Hamiltonian on a grid and a device: the arrays that steps, measurements and searches share.
class Operators {
 public:
  Operators(const Hamiltonian& hamiltonian, const Box& box, Device device);

  const Hamiltonian& hamiltonian() const { return hamiltonian_; }
  const Box& box() const { return box_; }
  const Shape& shape() const { return shape_; }
  Device device() const { return device_; }

  // V - A_Omega^2/2 at each point, and g and Omega of each member.
  SampledField& potential() { return potential_; }
  const double* coupling(double time) { return coupling_.at(time).data(); }
  const double* rotation(double time) { return rotation_.at(time).data(); }
  LineGaugeView gauge(int axis, double time) { return gauges_[axis].at(time); }
  fft::LineBundles<double>& bundles() { return bundles_; }

  // Fails, naming the term and the place, if one is NaN or infinite at that time.
  void require_finite(double time, const Units& units);

  // Device memory for each point, without any state.
  static double bytes_per_point(const Hamiltonian& hamiltonian);

 private:
  Hamiltonian hamiltonian_;
  Box box_;
  Shape shape_;
  Device device_;
  SampledField potential_;
  SampledField coupling_;
  SampledField rotation_;
  std::vector<LineGauge> gauges_;
  fft::LineBundles<double> bundles_;
};

}  // namespace coldfield::gpe
