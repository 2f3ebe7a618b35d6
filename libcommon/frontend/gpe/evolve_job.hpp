#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cli/checkpoints.hpp"
#include "frontend/gpe/ensemble.hpp"
#include "frontend/gpe/frame_writer.hpp"
#include "frontend/gpe/state_file.hpp"
#include "gpe/evolution.hpp"
#include "gpe/ground_state.hpp"

namespace coldfield::frontend {

// What an evolution keeps beside its last state and its observables.
struct Keepsakes {
  gpe::FrameFormat frames;
  // Each makes a Recorder, which sees the state at every record.
  std::vector<std::function<std::unique_ptr<Recorder>(Device)>> recorders;
};

// What is done to the input's /psi before the run, in this order.
struct Preparation {
  std::vector<double> populations;  // empty to leave them
  double noise = 0;
  bool adds_vacuum = false;
};

// Carries evolve's request out, from the input's /psi to each member's file.
class EvolveJob {
 public:
  // `start` has the terms and the time to use.
  EvolveJob(cli::Tool& tool, io::Group input, StateHeader start, Ensemble ensemble, Preparation preparation,
            cli::CheckpointOptions checkpoint_options);

  void evolve(gpe::EvolutionSettings settings, const Keepsakes& keep);
  void search(const gpe::SearchSettings& settings);

 private:
  // The choices that are mended when a run fails and begins again.
  struct Attempt {
    int shorter_steps = 0;
    Triple<int> faster_frames{};
  };

  // Returns false, having written nothing, if it has mended the attempt and must begin again.
  bool attempt_evolution(const gpe::Hamiltonian& hamiltonian, gpe::EvolutionSettings settings,
                         const Keepsakes& keep, Device device, cli::Checkpoints& checkpoints,
                         Archive* earlier);
  bool mend_attempt(const std::vector<gpe::History>& histories, bool chose_step);
  void write_evolution(gpe::Evolution& evolution, const gpe::EvolutionSettings& settings,
                       const std::vector<std::unique_ptr<Recorder>>& recorders);
  void announce(const gpe::Evolution& evolution, const gpe::EvolutionSettings& settings, Device device);
  void search_member(Index number, gpe::SearchSettings settings, Device device);

  // Checks them all, and opens the first. The others open on first use.
  void open_outputs(double bytes_each);
  io::OutputFile& output(Index member);
  void make_form(Index records);
  // What is the same in every member's file, and so in the form.
  void write_shared(const io::Group& root, const Grid& grid) const;
  void require_room(Device device, double device_bytes, double host_bytes) const;
  Buffer<Complex> read_start(bool keeps_norm) const;
  Buffer<Complex> start_of_all_members(const gpe::Hamiltonian& hamiltonian,
                                       const gpe::EvolutionSettings& settings) const;
  // A member that failed a check goes to NAME.partial.h5.
  void finish(Index member, const Grid& grid, std::span<Complex> psi,
              const std::vector<gpe::Observables>& records,
              std::span<const gpe::ComponentObservables> components, const gpe::Failure& failure,
              const std::vector<Series>& more = {});
  void report_failures() const;

  cli::Tool& tool_;
  io::Group input_;
  StateHeader start_;
  Ensemble ensemble_;
  Preparation preparation_;
  cli::CheckpointOptions checkpoint_options_;
  bool writes_kept_norm_ = false;
  Attempt attempt_;
  std::optional<cli::Checkpoints> checkpoints_;  // before the files, which lie in its folder
  std::optional<io::Form> form_;
  FrameWriter::Files files_;
  std::vector<std::string> failures_;
};

}  // namespace coldfield::frontend
