#include "lattice/simulation.hpp"

#include <algorithm>
#include <cmath>

#include "core/error.hpp"

namespace coldfield::lattice {
namespace {

Buffer<double> allocate_series(const Plan& plan) {
  const Index each = plan.members() * plan.layout().size();
  require_memory(Device::cpu,
                 static_cast<double>(each) * static_cast<double>(plan.samples()) * sizeof(double),
                 cat("keeping ", plan.samples(), " measurements (a greater --measure-every takes fewer)"));
  return {Device::cpu, each * plan.samples()};
}

}  // namespace

Simulation::Simulation(Device device, const Plan& plan, const std::vector<double>& quanta)
    : plan_(plan),
      quanta_(quanta),
      series_(allocate_series(plan)),
      ensemble_(Ensemble::make(device, plan.ensemble_setup(quanta))) {}

void Simulation::start() {
  const Stretch rest = plan_.at_rest();
  ensemble_->start(rest, plan_.start_sigma, plan_.mean_n.value_or(0));
  if (plan_.thermalize_steps() > 0) return;
  const std::vector<double> first = ensemble_->measure(rest);
  require_sane(first);
  keep_latest(first);
}

Index Simulation::marks_passed(Index interval) const {
  return done_ < plan_.thermalize_steps() ? 0 : (done_ - plan_.thermalize_steps()) / interval + 1;
}

void Simulation::advance(Index most) {
  const Stretch stretch = plan_.stretch(done_, most);
  const std::vector<double> records = ensemble_->advance(stretch);
  done_ += stretch.count;
  require_sane(records);
  keep_latest(records);
  if (!records.empty() && (stretch.first + stretch.count) % plan_.measure_every == 0) return;
  const std::vector<double> last = ensemble_->measure(plan_.at_rest());
  require_sane(last);
  if (done_ == plan_.thermalize_steps()) keep_latest(last);
}

// Within a few steps of an instability all is NaN. Before that, the mean curvature is past the stable limit.
void Simulation::require_sane(const std::vector<double>& records) const {
  const Model& model = plan_.model;
  const int size = plan_.layout().size();
  for (Index i = 0; i * size < std::ssize(records); ++i) {
    const double* record = &records[i * size];
    const double curvature = model.msq_a + model.lambda * record[observable::sigma_sq] / 2;
    if (curvature * square(model.dt) < 4 && std::isfinite(record[observable::energy])) continue;
    const Index member = i % plan_.members();
    const Index point = member / plan_.replicas;
    fail("replica ", plan_.first_replica + member % plan_.replicas,
         " at T = ", plan_.temperature_at(point, 0), " blew up within the first ", done_,
         " steps, or its n left the range of +-", range_of(quanta_[point], plan_.single_precision),
         "; use a --dt below ", model.dt, ", or a greater --n-range");
  }
}

void Simulation::keep_latest(const std::vector<double>& records) {
  const int size = plan_.layout().size();
  const Index each = plan_.members() * size;
  const Index count = std::ssize(records) / each;
  const Index first = samples_taken() - count;
#pragma omp parallel for schedule(static) if (records.size() > 500000)
  for (Index member = 0; member < plan_.members(); ++member) {
    for (int entry = 0; entry < size; ++entry) {
      double* values = series(entry, member) + first;
      for (Index i = 0; i < count; ++i) values[i] = records[i * each + member * size + entry];
    }
  }
}

}  // namespace coldfield::lattice
