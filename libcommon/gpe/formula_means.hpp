#pragma once

#include <vector>

#include "device/sums.hpp"
#include "expr/sampler.hpp"
#include "gpe/wave.hpp"

namespace coldfield::gpe {

// <f> = int f |psi|^2 / int |psi|^2, of any f(x, y, z, t).
class FormulaMeans {
 public:
  FormulaMeans(const Box& box, Index members, int components, Device device);

  // For each member, the mean of the whole gas; and in a mixture, then that of each component.
  std::vector<double> measure(const expr::Sampler& formula, WaveView psi, double time);
  Index means_of_member() const { return components_ > 1 ? 1 + components_ : 1; }
  // Of the last formula.
  const Buffer<double>& samples() const { return samples_; }

 private:
  Shape shape_;
  int components_;
  Buffer<double> samples_;
  Buffer<Sums<2>> sums_;
};

}  // namespace coldfield::gpe
