#include "gpe/operators.hpp"

#include "core/error.hpp"

namespace coldfield::gpe {

Operators::Operators(const Hamiltonian& hamiltonian, const Box& box, Device device)
    : hamiltonian_(hamiltonian),
      box_(box),
      shape_(box.shape(std::ssize(hamiltonian.members))),
      device_(device),
      potential_(hamiltonian.effective_potential(), box, device, hamiltonian.members),
      coupling_(hamiltonian.coupling, Box{}, device, hamiltonian.members),
      rotation_(hamiltonian.rotation, Box{}, device, hamiltonian.members),
      bundles_(device, shape_) {
  gauges_.reserve(box.dims);
  for (int axis = 0; axis < box.dims; ++axis) gauges_.emplace_back(hamiltonian, box, axis, device);
}

void Operators::require_finite(double time, const Units& units) {
  expr::require_finite(coupling_.at(time), Box{}, units, "g");
  expr::require_finite(rotation_.at(time), Box{}, units, "the rotation rate");
  expr::require_finite(potential_.at(time), box_, units, "the potential");
  for (int axis = 0; axis < box_.dims; ++axis) {
    const Expression field = hamiltonian_.vector_potential(axis);
    Box varying = box_;
    for (int other = 0; other < box_.dims; ++other) {
      if (!field.depends_on(expr::coordinate(other))) varying.points[other] = 1;
    }
    expr::require_finite(expr::Sampler(field, varying, device_, hamiltonian_.members).sample(time), varying,
                         units, cat("A", axis_names[axis]));
  }
}

double Operators::bytes_per_point(const Hamiltonian& hamiltonian) {
  const auto arrays = [](const Expression& field) { return expr::Program(field).arrays.size(); };
  std::size_t fields = 1 + arrays(hamiltonian.potential);
  for (int axis = 0; axis < 3; ++axis) {
    // Phi, the samples that it is made from, and A for the canonical angular momentum.
    if (hamiltonian.needs_phase(axis)) fields += 2 + 2 * arrays(hamiltonian.gauge_array[axis]);
  }
  return static_cast<double>(fields * sizeof(double));
}

}  // namespace coldfield::gpe
