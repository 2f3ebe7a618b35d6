#include <algorithm>
#include <cmath>

#include "device/for_each.hpp"
#include "optics/phase_screen.hpp"

namespace coldfield::optics {
namespace {

constexpr double dark_weight = 1e-3;

template <class Real>
struct Shine {
  Screen<Real> screen;
  ComplexOf<Real>* field;

  COLDFIELD_HD void operator()(Index i) const { field[i] = screen.field(i); }
};

template <class Real>
struct AddGradient {
  Screen<Real> screen;
  const ComplexOf<Real>* derivative;
  bool adds;
  Real* gradient;

  COLDFIELD_HD void operator()(Index i) const {
    const Real part = real_dot(screen.sensitivity(i), derivative[i]);
    gradient[i] = adds ? gradient[i] + part : part;
  }
};

}  // namespace

template <class Real>
PhaseScreen<Real>::PhaseScreen(Buffer<Value> light, const Image& amplitude) : light_(std::move(light)) {
  const double peak = std::ranges::max(amplitude.values);
  std::vector<double> radians = amplitude.values;
  for (double& value : radians) value = 1 / (std::abs(value) / peak + dark_weight);
  radians_ = to_device<Real>(light_.device(), radians);
}

template <class Real>
Buffer<Real> PhaseScreen<Real>::zero_variables() const {
  Buffer<Real> variables(light_.device(), pixels());
  variables.zero();
  return variables;
}

template <class Real>
void PhaseScreen<Real>::shine(const Real* variables, Value* field) const {
  for (Index start = 0; start < light_.size(); start += pixels()) {
    for_each(light_.device(), pixels(), Shine<Real>{view(variables, start), field + start});
  }
}

template <class Real>
void PhaseScreen<Real>::gradient(const Real* variables, const Value* derivative, Real* by_variables) const {
  for (Index start = 0; start < light_.size(); start += pixels()) {
    for_each(light_.device(), pixels(),
             AddGradient<Real>{view(variables, start), derivative + start, start > 0, by_variables});
  }
}

template <class Real>
std::vector<double> PhaseScreen<Real>::phase(const Buffer<Real>& variables) const {
  const std::vector<Real> values = variables.to_vector();
  const std::vector<Real> radians = radians_.to_vector();
  std::vector<double> phase(values.size());
  std::ranges::transform(values, radians, phase.begin(), std::multiplies());
  return phase;
}

template class PhaseScreen<float>;
template class PhaseScreen<double>;

}  // namespace coldfield::optics
