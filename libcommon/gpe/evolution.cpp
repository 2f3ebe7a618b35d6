#include "gpe/evolution.hpp"

#include <algorithm>
#include <cmath>

#include "gpe/imaginary_time.hpp"
#include "gpe/step_size.hpp"

namespace coldfield::gpe {

Evolution::Evolution(const Hamiltonian& hamiltonian, const Grid& grid, Device device, Buffer<Complex> start,
                     EvolutionSettings settings)
    : grid_(grid),
      settings_(std::move(settings)),
      operators_(settings_.imaginary ? hamiltonian.frozen_at(settings_.start_time) : hamiltonian, grid,
                 device),
      wave_(std::move(start), device, settings_.precision),
      observer_(operators_),
      start_(measure_start()),
      timeline_(settings_.duration,
                settings_.dt ? *settings_.dt
                             : settings_.step_share *
                                   default_step(operators_, start_, settings_.duration, settings_.order),
                !settings_.dt, settings_.frames, settings_.records) {
  if (settings_.imaginary) {
    method_ = "imaginary time";
    const auto stepper =
        std::make_shared<ImaginaryStepper>(operators_, static_cast<Complex*>(wave_.data()), timeline_.dt());
    advance_ = [stepper](Index steps) { stepper->advance(steps); };
    return;
  }
  const auto stepper =
      std::make_shared<Stepper>(operators_, make_executor(operators_, wave_, settings_.kernel),
                                settings_.order, settings_.start_time, timeline_.dt());
  method_ = stepper->executor_name();
  advance_ = [stepper](Index steps) { stepper->advance(steps); };
}

double Evolution::bytes_per_point(const Hamiltonian& hamiltonian, Precision precision) {
  return (precision == Precision::float32 ? 8 : 16) + Operators::bytes_per_point(hamiltonian);
}

std::vector<Observables> Evolution::measure_start() {
  operators_.require_finite(settings_.start_time, grid_.units);
  return observer_.measure(wave_.view(), settings_.start_time);
}

// Rounded tables change the norm by about 1e-7 a step in single precision, always in one direction.
void Evolution::restore_norms(const std::vector<Observables>& state) {
  std::vector<double> factors;
  for (const Observables& member : state) factors.push_back(1 / std::sqrt(member.norm));
  wave_.scale(factors);
}

std::vector<History> Evolution::run(const Listener& listener) {
  const bool single = settings_.precision == Precision::float32;
  std::vector<History> histories;
  std::vector<RunMonitor> monitors;
  for (Index member = 0; member < std::ssize(start_); ++member) {
    histories.push_back({{start_[member]}, {0}});
    monitors.emplace_back(
        operators_.hamiltonian().member(member), grid_, start_[member],
        RunMonitor::Settings{settings_.allowed, settings_.imaginary, single, timeline_.dt()});
  }
  for (Index step = 0; step < timeline_.steps();) {
    const Index stop = timeline_.next_stop(step);
    advance_(stop - std::exchange(step, stop));
    const double elapsed = timeline_.elapsed(step);
    const auto state =
        observer_.measure(wave_.view(), settings_.start_time + (settings_.imaginary ? 0 : elapsed));
    for (std::size_t member = 0; member < state.size(); ++member) {
      if (histories[member].failure) continue;
      histories[member].failure = monitors[member].check(state[member]);
      histories[member].needs_shorter_step = monitors[member].only_drifted() && !single;
    }
    const bool all_failed =
        std::ranges::all_of(histories, [](const History& history) { return history.failure.has_value(); });
    for (std::size_t member = 0; member < state.size() && (all_failed || timeline_.is_record(step));
         ++member) {
      histories[member].records.push_back(state[member]);
      histories[member].elapsed.push_back(elapsed);
    }
    if (timeline_.is_frame(step) && listener.frame) listener.frame(wave_.view(), elapsed);
    if (all_failed) break;
    if (listener.progress) listener.progress(elapsed / settings_.duration, state.front());
    if (single && step < timeline_.steps()) restore_norms(state);
  }
  return histories;
}

}  // namespace coldfield::gpe
