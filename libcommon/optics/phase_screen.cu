#include <algorithm>
#include <cmath>

#include "core/phase.hpp"
#include "device/for_each.hpp"
#include "optics/phase_screen.hpp"

namespace coldfield::optics {
namespace {

constexpr double dark_weight = 1e-3;

template <class Real>
struct Shine {
  const ComplexOf<Real>* light;
  const Real* variables;
  const Real* radians;
  ComplexOf<Real>* field;

  COLDFIELD_HD void operator()(Index i) const { field[i] = light[i] * unit_phase(variables[i] * radians[i]); }
};

// dL/dphi = 2 Im(conj(G) dL/dconj(G))
template <class Real>
struct AddGradient {
  const ComplexOf<Real>* field;
  const ComplexOf<Real>* derivative;
  const Real* radians;
  const Real* earlier;
  Real* gradient;

  COLDFIELD_HD void operator()(Index i) const {
    const Real part = 2 * radians[i] * (conj(field[i]) * derivative[i]).im;
    gradient[i] = earlier != nullptr ? earlier[i] + part : part;
  }
};

}  // namespace

template <class Real>
PhaseScreen<Real>::PhaseScreen(Buffer<Value> light, const Image& amplitude)
    : light_(std::move(light)), field_(light_.device(), light_.size()) {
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
const ComplexOf<Real>* PhaseScreen<Real>::shine(const Real* variables) {
  for (Index start = 0; start < light_.size(); start += pixels()) {
    for_each(light_.device(), pixels(),
             Shine<Real>{light_.data() + start, variables, radians_.data(), field_.data() + start});
  }
  return field_.data();
}

template <class Real>
void PhaseScreen<Real>::gradient(const Value* derivative, Real* by_variables) const {
  for (Index start = 0; start < light_.size(); start += pixels()) {
    for_each(light_.device(), pixels(),
             AddGradient<Real>{field_.data() + start, derivative + start, radians_.data(),
                               start > 0 ? by_variables : nullptr, by_variables});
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
