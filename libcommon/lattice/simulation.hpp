#pragma once

#include <memory>
#include <vector>

#include "device/buffer.hpp"
#include "lattice/plan.hpp"

namespace coldfield::lattice {

// Carries out a checked plan, and keeps its measurements. How it is cut into calls changes no bit.
class Simulation {
 public:
  // `quanta` is from Plan::choose_quanta(), or from the run that this one continues.
  Simulation(Device device, const Plan& plan, const std::vector<double>& quanta);

  // Call one of these first. After resume(), the caller fills in the fields and the series.
  void start();
  void resume(Index steps_done) { done_ = steps_done; }
  // Takes at least one step and at most `most`. A blow-up is an Error.
  void advance(Index most);

  const Plan& plan() const { return plan_; }
  const std::vector<double>& quanta() const { return quanta_; }
  Ensemble& ensemble() const { return *ensemble_; }
  // These steps include the thermalisation.
  Index steps_done() const { return done_; }
  bool finished() const { return done_ == plan_.total_steps(); }
  // How many multiples of `interval` steps, 0 included, have passed since the thermalisation ended.
  Index marks_passed(Index interval) const;
  Index samples_taken() const { return marks_passed(plan_.measure_every); }

  // One entry of the record over time.
  double* series(int entry, Index member) { return series_.data() + offset(entry, member); }
  const double* series(int entry, Index member) const { return series_.data() + offset(entry, member); }

 private:
  Index offset(int entry, Index member) const { return (entry * plan_.members() + member) * plan_.samples(); }
  void require_sane(const std::vector<double>& records) const;
  void keep_latest(const std::vector<double>& records);

  Plan plan_;
  std::vector<double> quanta_;
  Buffer<double> series_;
  std::unique_ptr<Ensemble> ensemble_;
  Index done_ = 0;
};

}  // namespace coldfield::lattice
