// The file of lattice-sim. An unfinished one has the same layout, and holds what has been measured so far.
#pragma once

#include "io/row_stream.hpp"
#include "lattice/analysis.hpp"
#include "lattice/simulation.hpp"

namespace coldfield::lattice {

constexpr const char* run_kind = "lattice";

// The root's `kind`, or "" in a foreign file.
std::string kind_of(const io::Group& root);

// Everything but the snapshots and the state.
void write_series(const io::Group& root, const Simulation& simulation);
void write_state(const io::Group& root, const Simulation& simulation);
// About the size of the series, and of one field of all members.
double series_bytes(const Plan& plan);
double field_bytes(const Plan& plan);

// The quanta of a file that can be continued; any other is an Error.
std::vector<double> read_quanta(const io::Group& root);
// Loads the state and the series.
void resume(const io::Group& root, Simulation& simulation);
// The same to or from a checkpoint.
void exchange(Archive& archive, Simulation& simulation);

// sigma and n over (t, replica, z, y, x), written as the run goes.
class Snapshots {
 public:
  Snapshots(const io::Group& root, const Plan& plan, Index every, Index count);

  void write(Index number, const Simulation& simulation) const;
  // The first `count` of another file.
  void copy_from(const io::Group& root, Index count) const;
  // The first `count`, to or from a checkpoint. `file` holds these datasets.
  void exchange(Archive& archive, const io::CheckpointStore& store, io::OutputFile& file, Index count) const;

 private:
  Plan plan_;
  io::Dataset sigma_;
  io::Dataset n_;
};

Index count_scan_points(const io::Group& root);
// One scan point, without the samples before `start_time`.
Recording read_recording(const io::Group& root, Index point, double start_time);

}  // namespace coldfield::lattice
