#include "gpe/flight_observer.hpp"

#include <algorithm>
#include <cmath>

#include "gpe/kinetic.hpp"

namespace coldfield::gpe {
namespace {

using Moments = FlightObserver::Moments;
enum : int { norm, along_p, across_p, along_across };

// From p phi to the current and the density, as one complex number.
struct TakeCurrent {
  WaveView phi;
  const void* address(Index index) const { return phi + index; }
  COLDFIELD_HD void operator()(const fft::Site& site, Complex& value) const {
    const Complex here = phi[site.index];
    value = {(conj(here) * value).re, abs2(here)};
  }
};

struct SumMoments {
  Box box;
  int axis;
  COLDFIELD_HD Moments operator()(const fft::Site& site, const Complex& value) const {
    const double along = box.position(axis, site.along);
    const double across = box.position(axis == 0 ? 1 : 0, site.across);
    return {{value.im, value.re * along, value.re * across, value.im * along * across}};
  }
};

// Of a member or of one of its components.
template <class Measured>
void convert_axis(Measured& gas, const Moments& totals, const Scaling& scaling, int axis) {
  if (!(totals[norm] > 0)) return;
  const double s = scaling.scale[axis];
  const double chirp = scaling.chirp[axis];
  const auto mean = [&](int entry) { return totals[entry] / totals[norm]; };
  const double covariance = mean(along_p) - gas.center[axis] * gas.momentum[axis];
  gas.center[axis] *= s;
  gas.width[axis] *= s;
  gas.momentum[axis] = gas.momentum[axis] / s + chirp * gas.center[axis];
  gas.momentum_variance[axis] =
      gas.momentum_variance[axis] / square(s) + 2 * chirp * covariance + square(chirp * gas.width[axis]);
  gas.kinetic += (gas.momentum_variance[axis] + square(gas.momentum[axis])) / 2;
  if (axis == 2) return;
  const double moment = scaling.scale[1 - axis] * (mean(across_p) / s + chirp * s * mean(along_across));
  gas.lz += axis == 0 ? -moment : moment;
}

}  // namespace

FlightObserver::FlightObserver(Operators& operators)
    : operators_(operators), totals_(operators.device(), operators.shape().members) {
  Index most_lines = 0;
  for (int axis = 0; axis < operators.box().dims; ++axis)
    most_lines = std::max(most_lines, operators.shape().lines(axis));
  line_sums_ = Buffer<Moments>(operators.device(), most_lines);
}

std::vector<Moments> FlightObserver::moments(WaveView phi, int axis) {
  const Box& box = operators_.box();
  operators_.bundles().run(axis, [&](fft::Bundle<double>& bundle) {
    fft::visit_array(bundle, LoadLine<double, WaveView>{phi, nullptr});
    convolve(bundle, TimesMomentum{{box, axis, {}}});
    fft::visit_array(bundle, TakeCurrent{phi});
    fft::reduce_lines(bundle, SumMoments{box, axis}, line_sums_.data());
  });
  reduce_groups(operators_.device(), totals_.size(), operators_.shape().lines(axis) / totals_.size(),
                Entries<Moments>{line_sums_.data()}, totals_.data());
  return totals_.to_vector();
}

void FlightObserver::convert(WaveView phi, const Scaling& scaling, std::vector<Observables>& state,
                             std::vector<ComponentObservables>& components) {
  const Box& box = operators_.box();
  for (Observables& member : state)
    member.kinetic = member.potential = member.effective_potential = member.lz = 0;
  for (ComponentObservables& own : components) {
    own.chemical_potential -= own.kinetic + own.potential;
    own.kinetic = own.potential = own.lz = 0;
  }
  for (int axis = 0; axis < box.dims; ++axis) {
    const std::vector<Moments> totals = moments(phi, axis);
    for (std::size_t number = 0; number < state.size(); ++number) {
      Moments whole;
      for (int c = 0; c < operators_.components(); ++c) whole += totals[number * operators_.components() + c];
      convert_axis(state[number], whole, scaling, axis);
    }
    for (std::size_t part = 0; part < components.size(); ++part)
      convert_axis(components[part], totals[part], scaling, axis);
  }
  for (ComponentObservables& own : components) own.chemical_potential += own.kinetic;
  for (Observables& member : state) {
    member.lz_mechanical = member.lz;
    member.energy_scale =
        std::max(member.kinetic + std::abs(member.all_interactions()), box.least_kinetic_energy());
  }
}

}  // namespace coldfield::gpe
