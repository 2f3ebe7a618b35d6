#pragma once

#include <vector>

#include "core/image.hpp"
#include "device/buffer.hpp"
#include "optics/line_work.hpp"

namespace coldfield::optics {

// Fixed light, in one or more versions, times exp(i phi), where phi is to be optimised. The variables are
// (|A|/max|A| + 1e-3) phi, as the loss curves in proportion to the intensity on each pixel.
template <class Real>
class PhaseScreen {
 public:
  using Value = ComplexOf<Real>;

  PhaseScreen(Buffer<Value> light, const Image& amplitude);

  Index pixels() const { return radians_.size(); }
  Buffer<Real> zero_variables() const;
  Screen<Real> view(const Real* variables, Index start = 0) const {
    return {light_.data() + start, variables, radians_.data()};
  }
  // The lit field, in each version.
  void shine(const Real* variables, Value* field) const;
  // From the derivative of a loss by the conjugate of that field.
  void gradient(const Real* variables, const Value* derivative, Real* by_variables) const;
  std::vector<double> phase(const Buffer<Real>& variables) const;

 private:
  Buffer<Value> light_;
  Buffer<Real> radians_;  // for a unit of each variable
};

// Host values, in another precision and on a device.
template <class Real>
Buffer<Real> to_device(Device device, const std::vector<double>& values) {
  return {device, std::vector<Real>(values.begin(), values.end())};
}

}  // namespace coldfield::optics
