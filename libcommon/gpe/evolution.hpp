// A whole run in real or imaginary time: the step, the records and the checks.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "gpe/checks.hpp"
#include "gpe/stepper.hpp"
#include "gpe/timeline.hpp"

namespace coldfield::gpe {

struct EvolutionSettings {
  double start_time = 0;
  double duration = 0;
  std::optional<double> dt;
  double step_share = 1;  // of the default step
  int order = 2;
  bool imaginary = false;
  Index frames = 0;
  Index records = 0;
  Precision precision = Precision::float64;
  KernelChoice kernel = KernelChoice::automatic;
  Allowed allowed;
};

// What became of one member.
struct History {
  std::vector<Observables> records;
  std::vector<double> elapsed;  // real or imaginary time, beside each record
  Failure failure;
  bool needs_shorter_step = false;
};

class Evolution {
 public:
  struct Listener {
    std::function<void(WaveView psi, double elapsed)> frame;
    std::function<void(double share_done, const Observables& first_member)> progress;
  };

  // `start` holds every member, normalised.
  Evolution(const Hamiltonian& hamiltonian, const Grid& grid, Device device, Buffer<Complex> start,
            EvolutionSettings settings);

  const Timeline& timeline() const { return timeline_; }
  const std::string& method() const { return method_; }
  // Runs to the end, or until every member has failed a check. The last record is of the last state.
  std::vector<History> run(const Listener& listener = {});
  Buffer<Complex> take_state() { return wave_.take(); }

  static double bytes_per_point(const Hamiltonian& hamiltonian, Precision precision);

 private:
  std::vector<Observables> measure_start();
  void restore_norms(const std::vector<Observables>& state);

  Grid grid_;
  EvolutionSettings settings_;
  Operators operators_;
  Wave wave_;
  Observer observer_;
  std::vector<Observables> start_;
  Timeline timeline_;
  std::string method_;
  std::function<void(Index steps)> advance_;
};

}  // namespace coldfield::gpe
