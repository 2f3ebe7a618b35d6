#include "frontend/vortex/spectrum_file.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "gpe/operators.hpp"
#include "io/grid_file.hpp"

namespace coldfield::frontend {
namespace {

using vortex::Shell;
using vortex::SpectrumAnalyser;

constexpr double max_shells = 1 << 26;
constexpr double batch_shells = 1 << 14;  // that are written at once
constexpr Dimension wave_number = dimension::length.power(-1);

// The spectra of one state, for a norm of 1 unless it is a share of a mixture.
struct Spectra {
  double time = 0;
  std::vector<Shell> shells;
  Shell total;
  double weight = 1;  // turns |psi|^2 of the file into kernel units

  Spectra(std::vector<Shell> measured, const StateSeries& series, Index frame, double mass)
      : time(series.time(frame)), shells(std::move(measured)) {
    double norm = 0;
    for (const Shell& shell : shells) norm += shell.norm;
    const Grid& grid = series.grid();
    weight = 1 / (series.is_mixture() ? square(grid.units.scale(psi_dimension(grid.dims))) : norm);
    if (!std::isfinite(weight * norm))
      fail("the state's norm is ", norm, "; give one that can be normalised");
    for (Shell& shell : shells) {
      for (double* part : {&shell.incompressible, &shell.compressible, &shell.quantum_pressure})
        *part *= weight / mass;
      shell.norm *= weight;
      total += shell;
    }
    if (!std::isfinite(total.kinetic()))
      fail("the gauge field is not finite at every point; check its formula");
  }
};

void append_spectra(const io::Group& root, const Units& units, const std::vector<Spectra>& batch,
                    double width) {
  const TableWriter energies(root, "energies", units);
  const TableWriter curves(root, "spectrum", units);
  energies.add("t", batch, &Spectra::time, dimension::time);
  curves.add("t", batch, &Spectra::time, dimension::time);
  if (!curves.columns().has("k")) {
    std::vector<double> centres;
    std::vector<Index> modes;
    for (const Shell& shell : batch.front().shells) {
      centres.push_back(static_cast<double>(centres.size()) * width * units.scale(wave_number));
      modes.push_back(static_cast<Index>(shell.modes));
    }
    const io::Dataset k = curves.columns().write("k", centres, units.label(wave_number));
    curves.columns().write("modes", modes).attach_scale(0, k);
  }
  const auto add = [&](const std::string& name, const std::function<double(const Shell&)>& part,
                       const Dimension& dimension) {
    const Dimension per_k = dimension * dimension::length;
    const double scale = units.scale(per_k) / width;
    std::vector<double> values;
    std::vector<double> totals;
    for (const Spectra& spectra : batch) {
      for (const Shell& shell : spectra.shells) values.push_back(part(shell) * scale);
      totals.push_back(part(spectra.total));
    }
    curves.add_curves(name, values, "k", units.label(per_k));
    if (dimension == dimension::energy) energies.add(name, totals, dimension);
  };
  add("kinetic", &Shell::kinetic, dimension::energy);
  add("incompressible", &Shell::incompressible, dimension::energy);
  add("compressible", &Shell::compressible, dimension::energy);
  add("quantum_pressure", &Shell::quantum_pressure, dimension::energy);
  add("momentum", &Shell::norm, dimension::none);
}

const double* scaled(Buffer<double>& values, double factor) {
  values = values.move_to(Device::cpu);
  for (double& value : values.span()) value *= factor;
  return values.data();
}

void write_momentum(const io::Group& root, const Grid& grid, Buffer<double> density, double weight) {
  const Units& units = grid.units;
  const Dimension volume = dimension::length.power(grid.dims);
  const io::Dataset written = root.write("momentum/density", grid.extents(),
                                         scaled(density, weight * units.scale(volume)), units.label(volume));
  for (int axis = 0; axis < grid.dims; ++axis) {
    std::vector<double> ascending;
    for (Index m = -(grid.points[axis] / 2); 2 * m < grid.points[axis]; ++m)
      ascending.push_back(static_cast<double>(m) * grid.mode_spacing(axis) * units.scale(wave_number));
    written.attach_scale(grid.dims - 1 - axis, root.write(cat("momentum/k", axis_names[axis]), ascending,
                                                          units.label(wave_number)));
  }
}

}  // namespace

Shell write_spectrum_file(cli::Tool& tool, const StateSeries& series, SpectrumSettings settings) {
  const Grid& grid = series.grid();
  gpe::Hamiltonian hamiltonian = build_hamiltonian(series.header().terms, grid).component(series.component());
  const bool rotates = !hamiltonian.rotation.equals(0);
  const double rotation = hamiltonian.frozen_at(series.clock(series.count() - 1)).rotation.value();
  if (settings.rotating_frame && !rotates) fail("--rotating-frame needs a state whose gauge has a rotation");
  if (!settings.rotating_frame) hamiltonian.rotation = 0.0;
  tool.note("Gauge: " + describe(series.header().terms, &Term::is_gauge));
  double& width = settings.shell_width;
  if (width == 0) width = std::max({grid.mode_spacing(0), grid.mode_spacing(1), grid.mode_spacing(2)});
  tool.resolve("--shell-width", width * grid.units.scale(wave_number));
  const double shells = SpectrumAnalyser::shell_count(grid, width);
  const double lines = static_cast<double>(grid.shape().lines(0));
  if (shells > max_shells || shells * lines > 1e9 + 1e3 * static_cast<double>(grid.size()))
    fail("there would be ", shells, " shells; give a larger --shell-width");

  const auto points = static_cast<double>(grid.size());
  const auto frames = static_cast<double>(series.count());
  const Device device = tool.device(3e-8 * grid.dims * points * frames);
  const int fields = settings.fields ? grid.dims + (rotates ? 2 : 0) + 1 : 0;
  require_memory(device, points * (16 + SpectrumAnalyser::bytes_per_point(hamiltonian, grid.dims)),
                 "the spectrum");
  io::OutputFile file(tool.output_path(), "spectrum");
  file.require_space(8 * (points * fields + 5 * shells * frames));
  io::write_grid(file.root(), grid);

  SpectrumAnalyser analyser(hamiltonian, grid, device, width);
  std::vector<Spectra> batch;
  Shell last;
  // Nothing is being read during the last frame, so that its fields can go straight to the file.
  const auto analyse = [&](Index frame, Complex* psi) {
    const double time = series.clock(frame);
    const bool with_fields = settings.fields && frame + 1 == series.count();
    std::vector<std::pair<std::string, Buffer<double>>> currents;
    for (int axis = 0; with_fields && axis < grid.dims; ++axis) {
      const auto add = [&](const char* suffix, double frame_rotation) {
        const double extra = hamiltonian.mass * (frame_rotation - (settings.rotating_frame ? rotation : 0));
        currents.emplace_back(cat("j", axis_names[axis], suffix),
                              analyser.current(psi, axis, time, extra).move_to(Device::cpu));
      };
      add("", 0);
      if (rotates && axis < 2) add("_rotating", rotation);
    }
    const Spectra& spectra = batch.emplace_back(analyser.measure(psi, time), series, frame, hamiltonian.mass);
    last = spectra.total;
    const Dimension flux = dimension::length.power(1 - grid.dims) * dimension::frequency;
    for (auto& [name, values] : currents) {
      io::write_field(file.root(), name, grid,
                      scaled(values, spectra.weight / hamiltonian.mass * grid.units.scale(flux)), flux);
      file.start_sync();
    }
    if (with_fields) write_momentum(file.root(), grid, analyser.momentum_density(psi), spectra.weight);
  };
  series.for_each(device, analyse, [&](Index frame) {
    if (static_cast<double>(batch.size()) * shells < batch_shells && frame + 1 < series.count()) return;
    append_spectra(file.root(), grid.units, batch, width);
    batch.clear();
  });
  tool.commit(file);
  return last;
}

}  // namespace coldfield::frontend
