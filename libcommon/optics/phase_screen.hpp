#pragma once

#include <vector>

#include "core/complex.hpp"
#include "core/image.hpp"
#include "device/buffer.hpp"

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
  // The lit field, in each version. It stays valid until the next call.
  const Value* shine(const Real* variables);
  // From the derivative of a loss by the conjugate of that field.
  void gradient(const Value* derivative, Real* by_variables) const;
  std::vector<double> phase(const Buffer<Real>& variables) const;

 private:
  Buffer<Value> light_;
  Buffer<Value> field_;
  Buffer<Real> radians_;  // for a unit of each variable
};

// Host values, in another precision and on a device.
template <class Real>
Buffer<Real> to_device(Device device, const std::vector<double>& values) {
  return {device, std::vector<Real>(values.begin(), values.end())};
}

}  // namespace coldfield::optics
