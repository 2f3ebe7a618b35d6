#include "gpe/operators.hpp"

#include <cmath>
#include <functional>

#include "core/error.hpp"

namespace coldfield::gpe {

Operators::Operators(const Hamiltonian& hamiltonian, const Box& box, Device device)
    : hamiltonian_(hamiltonian),
      box_(box),
      shape_(box.shape(members() * components())),
      device_(device),
      potential_(hamiltonian.of_components(std::mem_fn(&Hamiltonian::effective_potential)), box, device,
                 hamiltonian.members),
      coupling_(hamiltonian.of_components(std::mem_fn(&Hamiltonian::coupling)), Box{}, device,
                hamiltonian.members),
      rotation_(std::vector(components(), hamiltonian.rotation), Box{}, device, hamiltonian.members),
      bundles_(device, shape_) {
  gauges_.reserve(box.dims);
  for (int axis = 0; axis < box.dims; ++axis) gauges_.emplace_back(hamiltonian, box, axis, device);
}

DipolarField* Operators::dipolar() {
  if (!dipolar_ && hamiltonian_.dipoles.present()) {
    if (box_.size() > Index{1} << 20)
      require_memory(
          device_,
          DipolarField::bytes_per_point(hamiltonian_.dipoles) * static_cast<double>(members() * box_.size()),
          "the dipolar potential, with the padding that a cloud so large in its box takes,");
    dipolar_ = std::make_unique<DipolarField>(hamiltonian_, box_, device_);
  }
  return dipolar_.get();
}

bool Operators::fit_dipoles(WaveView psi, double share) {
  return hamiltonian_.dipoles.present() && set_reach(needed_reach(hamiltonian_, box_, device_, psi, share));
}

bool Operators::widen_dipoles(WaveView psi, double share) {
  if (!hamiltonian_.dipoles.present()) return false;
  Triple<double> reach = needed_reach(hamiltonian_, box_, device_, psi, share);
  for (int axis = 0; axis < 3; ++axis) reach[axis] = std::max(reach[axis], hamiltonian_.dipoles.reach[axis]);
  return set_reach(reach);
}

bool Operators::set_reach(const Triple<double>& reach) {
  if (std::exchange(hamiltonian_.dipoles.reach, reach) == reach) return false;
  dipolar_.reset();
  return true;
}

std::vector<Expression> Operators::coefficients(const Hamiltonian& hamiltonian) {
  const CoefficientList list{hamiltonian.components()};
  std::vector<Expression> entries(list.size());
  entries[CoefficientList::lhy] = hamiltonian.lhy;
  entries[CoefficientList::spin_exchange] = hamiltonian.spin_exchange.value_or(0.0);
  for (int c = 0; c < list.components; ++c) {
    entries[list.lhy_weight(c)] =
        c == 0 || hamiltonian.lhy.equals(0)
            ? 1.0
            : hamiltonian.coupling_between(c, c) / hamiltonian.coupling_between(0, 0);
    entries[list.moment(c)] = hamiltonian.mixture.empty() ? 1 : hamiltonian.mixture[c].moment;
    entries[list.loss(c)] = hamiltonian.component(c).loss;
    for (int d = 0; d < list.components; ++d)
      entries[list.coupling(c, d)] = hamiltonian.coupling_between(c, d);
  }
  return entries;
}

LocalFields Operators::local(double time) {
  if (!coefficients_) {
    const std::vector<double>& values = hamiltonian_.members;
    coefficients_.emplace(coefficients(hamiltonian_), Box{}, device_, values);
    if (!hamiltonian_.absorption.equals(0))
      absorption_.emplace(hamiltonian_.absorption, box_, device_, values);
    if (!hamiltonian_.rabi.empty()) rabi_.emplace(hamiltonian_.rabi_rates(), box_, device_, values);
    linked_ = Buffer<int>(device_, hamiltonian_.rabi_components());
  }
  return {components(),
          box_.size(),
          potential_.at(time).data(),
          coefficients_->at(time).data(),
          dipolar() != nullptr ? dipolar_->values() : nullptr,
          absorption_ ? absorption_->at(time).data() : nullptr,
          rabi_ ? rabi_->at(time).data() : nullptr,
          linked_.data(),
          static_cast<int>(hamiltonian_.rabi.size()),
          !hamiltonian_.lhy.equals(0),
          hamiltonian_.has_loss(),
          hamiltonian_.spin_exchange.has_value()};
}

LocalFields Operators::local(WaveView psi, double time) {
  if (dipolar() != nullptr) dipolar_->update(psi, time);
  return local(time);
}

void Operators::require_finite(double time, const Units& units) {
  // Sampled only along the axes on which it varies.
  const auto require = [&](const Expression& field, const std::string& name) {
    if (field.is_constant() && std::isfinite(field.value())) return;
    Box varying = box_;
    for (int axis = 0; axis < box_.dims; ++axis) {
      if (!field.depends_on(expr::coordinate(axis))) varying.points[axis] = 1;
    }
    expr::require_finite(expr::Sampler(field, varying, device_, hamiltonian_.members).sample(time), varying,
                         units, name);
  };
  for (int c = 0; c < components(); ++c) {
    for (int d = 0; d <= c; ++d) require(hamiltonian_.coupling_between(c, d), "g");
  }
  require(hamiltonian_.rotation, "the rotation rate");
  if (hamiltonian_.has_effective_potential())
    expr::require_finite(potential_.at(time), box_, units, "the potential");
  for (int c = 0; c < components(); ++c) {
    for (int axis = 0; axis < box_.dims; ++axis)
      require(hamiltonian_.component(c).vector_potential(axis), cat("A", axis_names[axis]));
  }
  for (const Expression& entry : coefficients(hamiltonian_)) require(entry, "an interaction's coefficient");
  for (const RabiLink& link : hamiltonian_.rabi) require(link.re + link.im, "the Rabi frequency");
  require(hamiltonian_.dipoles.strength, "gdd");
  const auto& [x, y, z] = hamiltonian_.dipoles.axis;
  require(1.0 / (x * x + y * y + z * z), "the direction of --dipole-axis, which must not be zero,");
  require(hamiltonian_.absorption, "the absorption");
}

double Operators::bytes_per_point(const Hamiltonian& hamiltonian) {
  const auto arrays = [](const Expression& field) { return expr::Program(field).arrays.size(); };
  std::size_t fields = 2 * hamiltonian.rabi.size() + (hamiltonian.absorption.equals(0) ? 0 : 1);
  for (int c = 0; c < hamiltonian.components(); ++c) {
    const Hamiltonian one = hamiltonian.component(c);
    fields += 1 + arrays(one.potential);
    for (int axis = 0; axis < 3; ++axis) {
      // Phi, the samples that it is made from, and A for the canonical angular momentum.
      if (hamiltonian.needs_phase(axis)) fields += 2 + 2 * arrays(one.gauge_array[axis]);
    }
  }
  Dipoles unpadded = hamiltonian.dipoles;  // the padding is checked when it is chosen
  unpadded.reach = {0.5, 0.5, 0.5};
  return (static_cast<double>(fields * sizeof(double)) + DipolarField::bytes_per_point(unpadded)) /
         hamiltonian.components();
}

}  // namespace coldfield::gpe
