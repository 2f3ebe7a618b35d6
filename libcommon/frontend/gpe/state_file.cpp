#include "frontend/gpe/state_file.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/error.hpp"
#include "frontend/gpe/term_file.hpp"
#include "gpe/initial_state.hpp"
#include "io/grid_file.hpp"

namespace coldfield::frontend {
namespace {

using gpe::Observables;

io::Dataset create_psi(const io::Group& root, const Grid& grid, int components) {
  write_component_axis(root, components);
  return create_components<Complex>(root, "psi", grid, components, psi_dimension(grid.dims));
}

std::string path_of(const Series& series) { return "observables/" + series.name; }

}  // namespace

void write_series(const io::Group& root, const Series& series) {
  const io::Dataset dataset = root.write(path_of(series), series.values, series.units);
  if (series.name != "t") dataset.attach_scale(0, root.dataset("observables/t"));
}

Index continued_seed(const io::Group& root, const Terms& terms, Index otherwise) {
  if (!has_target(terms, "temperature") || !root.has_attribute("param_seed")) return otherwise;
  return static_cast<Index>(root.number("param_seed"));
}

Dimension psi_dimension(int dims) { return dimension::length.power(-dims / 2.0); }

StateHeader read_state_header(const io::Group& root) {
  if (!io::has_grid(root) || !root.has("psi")) {
    fail("'", root.file(), "' is not a state file; make one with init-wfc, whose --from imports an array");
  }
  const Grid grid = io::read_grid(root);
  const Buffer<double> times = root.dataset("observables/t").read_finite<double>();
  if (times.empty()) fail(root.file(), ":/observables/t is empty; import the state with init-wfc --from");
  StateHeader header{grid, read_terms(root, grid),
                     times[times.size() - 1] / grid.units.scale(dimension::time),
                     root.has_attribute("keeps_norm")};
  const int components = count_components(header.terms);
  if (const Index size = root.dataset("psi").size();
      size % grid.size() == 0 && size / grid.size() != components) {
    fail(root.file(), ":/psi has ", size / grid.size(), " components, but its terms are for ", components,
         "; make a mixture with init-wfc --combine");
  }
  return header;
}

Buffer<Complex> read_psi(const io::Group& root, const Grid& grid, double& stored_norm) {
  const io::Dataset dataset = root.dataset("psi");
  const io::Extents extents = dataset.extents();
  const bool is_mixture =
      !extents.empty() && io::Extents(extents.begin() + 1, extents.end()) == grid.extents();
  Buffer<Complex> psi = is_mixture ? dataset.read_finite<Complex>() : io::read_field<Complex>(dataset, grid);
  stored_norm = in_context(root.file(), [&] { return gpe::normalise(psi.span(), grid); }) /
                square(grid.units.scale(psi_dimension(grid.dims)));
  return psi;
}

Triple<double> read_chirp(const io::Group& root, const Grid& grid) {
  Triple<double> chirp{};
  if (!root.has_attribute("chirp")) return chirp;
  const std::vector<double> values = root.numbers("chirp");
  if (std::ssize(values) != grid.dims ||
      !std::ranges::all_of(values, [](double c) { return c >= 0 && c < 1e200; }))
    fail("the chirp of '", root.file(), "' needs one finite value, not negative, for each axis");
  for (int axis = 0; axis < grid.dims; ++axis)
    chirp[axis] = values[axis] * square(grid.units.scale(dimension::length));
  return chirp;
}

void write_chirp(const io::Group& root, const Grid& grid, const Triple<double>& chirp) {
  std::vector<double> values;
  for (int axis = 0; axis < grid.dims; ++axis)
    values.push_back(chirp[axis] / square(grid.units.scale(dimension::length)));
  root.set_numbers("chirp", values);
}

void require_whole_phase(const io::Group& root, const std::string& use) {
  if (!root.has_attribute("coldfield_format") || !root.has_attribute("chirp")) return;
  fail("'", root.file(), "' comes from a flight, so its psi lacks the phase of the expansion, which ", use,
       " needs. Go on with evolve --flight, use the state from before the flight, or expand in a fixed box "
       "with "
       "evolve --potential none");
}

void write_state(io::OutputFile& file, const Grid& grid, const Terms& terms, std::span<Complex> psi,
                 const std::vector<Observables>& records,
                 std::span<const gpe::ComponentObservables> component_records) {
  const io::Group& root = file.root();
  write_terms(root, terms, grid);
  if (const double scale = grid.units.scale(psi_dimension(grid.dims)); scale != 1) {
    for (Complex& value : psi) value = value * scale;
  }
  (root.has("psi") ? root.dataset("psi") : create_psi(root, grid, count_components(terms))).write(psi.data());
  for (const Series& series : observable_series(grid, terms, records, component_records)) {
    if (!file.fill(path_of(series), series.values)) write_series(root, series);
  }
}

io::Form to_state_form(io::OutputFile& file, const Grid& grid, const Terms& terms, Index records) {
  create_psi(file.root(), grid, count_components(terms));
  std::vector<std::string> blanks;
  for (const Series& series : blank_series(grid, terms, records)) {
    write_series(file.root(), series);
    blanks.push_back(path_of(series));
  }
  return file.to_form(blanks);
}

void mark_kept_norm(const io::Group& root) { root.set_integer("keeps_norm", 1); }

void write_component_axis(const io::Group& root, int components) {
  std::vector<std::int32_t> numbers(components);
  std::iota(numbers.begin(), numbers.end(), 1);
  if (components > 1) root.write("component", numbers).make_scale();
}

std::string summary(const Observables& state, const Grid& grid) {
  const Units& units = grid.units;
  const auto energy = [&](double value) {
    const double scaled = value * units.scale(dimension::energy);
    return units.is_si() ? cat("h * ", rounded(scaled / si::h, 10), " Hz") : rounded(scaled, 10);
  };
  return cat("t = ", units.show(state.time, dimension::time), ", E = ", energy(state.energy()),
             ", mu = ", energy(state.chemical_potential()),
             grid.dims > 1 ? cat(", Lz = ", std::round(state.lz * 1e9) / 1e9 + 0) : "",
             ", norm = ", rounded(state.norm, 12));
}

}  // namespace coldfield::frontend
