#pragma once

#include <memory>
#include <string>
#include <vector>

#include "frontend/gpe/ensemble.hpp"
#include "frontend/gpe/frame_writer.hpp"
#include "frontend/gpe/state_file.hpp"
#include "gpe/evolution.hpp"
#include "gpe/ground_state.hpp"

namespace coldfield::frontend {

// Carries evolve's request out, from the input's /psi to each member's file.
class EvolveJob {
 public:
  // `start` has the terms and the time to use.
  EvolveJob(cli::Tool& tool, io::Group input, StateHeader start, Ensemble ensemble, double noise);

  void evolve(gpe::EvolutionSettings settings, const gpe::FrameFormat& format);
  void search(gpe::SearchSettings settings);

 private:
  // Returns false, having written nothing, if it may retry and a shorter step is needed.
  bool attempt_evolution(const gpe::EvolutionSettings& settings, const gpe::FrameFormat& format,
                         bool may_retry);
  void open_outputs(double bytes_each);
  void require_room(Device device, double device_bytes, double host_bytes) const;
  Buffer<Complex> read_start() const;
  // A member that failed a check goes to NAME.partial.h5.
  void finish(Index member, std::span<Complex> psi, const std::vector<gpe::Observables>& records,
              const gpe::Failure& failure);
  void report_failures() const;

  cli::Tool& tool_;
  io::Group input_;
  StateHeader start_;
  Ensemble ensemble_;
  double noise_;
  std::vector<std::unique_ptr<io::OutputFile>> files_;
  std::vector<std::string> failures_;
};

}  // namespace coldfield::frontend
