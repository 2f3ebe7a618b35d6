#include "gpe/formula_means.hpp"

#include <span>

#include "device/reduce.hpp"
#include "gpe/observables.hpp"

namespace coldfield::gpe {
namespace {

struct SumWeighted {
  WaveView psi;
  const double* samples;
  Index size;

  COLDFIELD_HD Sums<2> operator()(const Point& point) const {
    const double density = abs2(psi[point.index]);
    return {{density, density * samples[point.index - point.member * size]}};
  }
};

}  // namespace

FormulaMeans::FormulaMeans(const Box& box, Index members, int components, Device device)
    : shape_(box.shape(members * components)),
      components_(components),
      samples_(device, box.size()),
      sums_(device, shape_.members) {}

std::vector<double> FormulaMeans::measure(const expr::Sampler& formula, WaveView psi, double time) {
  formula.sample(time, samples_.data());
  reduce_members(samples_.device(), shape_, SumWeighted{psi, samples_.data(), samples_.size()}, sums_.data());
  const std::vector<Sums<2>> sums = sums_.to_vector();
  std::vector<double> means;
  for (Index first = 0; first < shape_.members; first += components_) {
    const auto parts = std::span(sums).subspan(first, components_);
    Sums<2> all;
    for (const Sums<2>& part : parts) all += part;
    means.push_back(all[1] / all[0]);
    if (components_ == 1) continue;
    for (const Sums<2>& part : parts) means.push_back(part[0] > empty_share * all[0] ? part[1] / part[0] : 0);
  }
  return means;
}

}  // namespace coldfield::gpe
