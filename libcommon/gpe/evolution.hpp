// A whole run in real or imaginary time: the step, the kicks, the records and the checks.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "core/archive.hpp"
#include "gpe/damped_stepper.hpp"
#include "gpe/evolution_settings.hpp"
#include "gpe/flight_observer.hpp"
#include "gpe/projected_stepper.hpp"
#include "gpe/timeline.hpp"

namespace coldfield::gpe {

// What became of one member.
struct History {
  std::vector<Observables> records;
  std::vector<double> elapsed;                   // real or imaginary time, beside each record
  std::vector<ComponentObservables> components;  // (record, component), for a mixture
  Failure failure;
  Cure cure;
};

// The state of all members at one time.
struct Snapshot {
  WaveView psi;  // phi, in a flight
  double elapsed;
  Scaling scaling;
};

class Evolution {
 public:
  struct Listener {
    std::function<void(const Snapshot&)> frame;
    std::function<void(const Snapshot&)> record;  // the start too
    std::function<void(double share_done, const Observables& first_member)> progress;
    // Wherever exchange() may be called: after each block of steps but the last.
    std::function<void()> pause;
  };

  // `start` holds every component of every member.
  Evolution(const Hamiltonian& hamiltonian, const Grid& grid, Device device, Buffer<Complex> start,
            EvolutionSettings settings);

  const Timeline& timeline() const { return timeline_; }
  const std::string& method() const { return method_; }
  // Runs to the end, or until every member has failed a check. The last record is of the last state.
  void run(const Listener& listener = {});
  // Saves or loads all that changes as it runs. Another Evolution made from the same arguments goes on from
  // there with the same bits.
  void exchange(Archive& archive);

  Index steps_done() const { return step_; }
  double elapsed() const { return timeline_.elapsed(step_); }
  const std::vector<History>& histories() const { return histories_; }
  Scaling scaling(double elapsed) const;
  Buffer<Complex> take_state() { return wave_.take(); }

  static double bytes_per_point(const Hamiltonian& hamiltonian, const EvolutionSettings& settings);

 private:
  // A flight's frame and first step come from the start, as measured without the frame.
  struct Flight {
    GrowingFrame frame;
    double default_step;
    bool steps_grow;
  };

  std::optional<Flight> plan_flight(const Hamiltonian& hamiltonian, Device device);
  std::vector<Observables> measure_start();
  std::vector<Observables> measure(double elapsed);
  double longest_step();
  void make_stepper();

  // Each takes at least one step, and at most one block or `most` steps. They return how many.
  Index advance(Index most);
  Index advance_with_kicks(Index most);
  Index advance_in_flight(Index most);
  double place_of_kick(Index number) const;
  void kick();

  // Checks the state, and records it if that is due.
  void take_stock(const Listener& listener);
  void record(const std::vector<Observables>& state);
  void judge(std::size_t member, const Failure& failure);
  bool all_failed() const;
  void restore_norms(const std::vector<Observables>& state);

  Grid grid_;
  EvolutionSettings settings_;
  Wave wave_;
  std::optional<Flight> flight_;
  Operators operators_;
  Observer observer_;
  std::optional<FlightObserver> flight_observer_;
  std::optional<Kicker> kicker_;
  Index next_kick_ = 0;
  Index end_kick_ = 0;
  std::vector<ComponentObservables> components_;  // of the last measurement
  std::vector<double> start_norms_;               // (member, component)
  std::vector<Observables> start_;
  Timeline timeline_;
  Index block_steps_;
  std::optional<Stepper> stepper_;
  std::optional<DampedStepper> damped_stepper_;
  std::optional<ProjectedStepper> projected_stepper_;
  std::string method_;

  Index step_ = 0;
  std::vector<History> histories_;
  std::vector<RunMonitor> monitors_;
};

}  // namespace coldfield::gpe
