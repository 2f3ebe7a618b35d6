// A state file: /psi, its Hamiltonian and its /observables.
#pragma once

#include <span>
#include <vector>

#include "frontend/gpe/observable_series.hpp"
#include "io/grid_file.hpp"
#include "io/output_file.hpp"

namespace coldfield::frontend {

// All but /psi, which may be large. The time is in kernel units.
struct StateHeader {
  Grid grid;
  Terms terms;
  double time;
  // Whether it has gained or lost atoms, so that its norm is to be taken as it is.
  bool keeps_norm = false;
};

StateHeader read_state_header(const io::Group& root);
// All components, normalised together, in kernel units, on the host. `stored_norm` gets the norm that the
// file had.
Buffer<Complex> read_psi(const io::Group& root, const Grid& grid, double& stored_norm);

// After a flight the true state is /psi times exp(i sum chirp x^2/2), which no grid of this size resolves.
// The density and the vortices do not depend on that factor. The chirp is in kernel units, and 0 in other
// files.
Triple<double> read_chirp(const io::Group& root, const Grid& grid);
void write_chirp(const io::Group& root, const Grid& grid, const Triple<double>& chirp);
// For any use of a file's phase or momentum: fails, naming `use`, if that factor is missing from it.
void require_whole_phase(const io::Group& root, const std::string& use);

// A thermal state's own seed, so that the runs that continue an ensemble draw different noise.
Index continued_seed(const io::Group& root, const Terms& terms, Index otherwise);

Dimension psi_dimension(int dims);

// Writes /terms, /psi and /observables to a file that has its grid. It scales `psi` to the file's units in
// place.
void write_state(io::OutputFile& file, const Grid& grid, const Terms& terms, std::span<Complex> psi,
                 const std::vector<gpe::Observables>& records,
                 std::span<const gpe::ComponentObservables> component_records = {});
// One more of /observables, after write_state.
void write_series(const io::Group& root, const Series& series);
// Ends a file that has its grid as a form for states with such terms and so many records.
io::Form to_state_form(io::OutputFile& file, const Grid& grid, const Terms& terms, Index records);
void mark_kept_norm(const io::Group& root);

// /component, which numbers a mixture's components from 1.
void write_component_axis(const io::Group& root, int components);
// A field, with that axis first if there are several components.
template <class T>
io::Dataset create_components(const io::Group& root, const std::string& path, const Grid& grid,
                              int components, const Dimension& dimension) {
  io::Extents extents = grid.extents();
  if (components > 1) extents.insert(extents.begin(), components);
  const io::Dataset dataset = root.create<T>(path, extents, grid.units.label(dimension));
  io::attach_axes(root, dataset, grid.dims);
  if (components > 1) dataset.attach_scale(0, root.dataset("component"));
  return dataset;
}

// "E = 8.5118448, mu = 12.678319, ..."
std::string summary(const gpe::Observables& state, const Grid& grid);

}  // namespace coldfield::frontend
