#include "frontend/gpe/evolve_job.hpp"

#include <algorithm>
#include <cmath>

#include "cli/progress.hpp"
#include "core/error.hpp"
#include "gpe/initial_state.hpp"
#include "io/grid_file.hpp"

namespace coldfield::frontend {
namespace {

// Rough costs for each point on one core, to choose a device by.
constexpr double step_seconds = 15e-9;
constexpr double search_seconds = 1e-6;
constexpr double gauge_search_seconds = 1e-4;
constexpr int most_attempts = 5;

}  // namespace

EvolveJob::EvolveJob(cli::Tool& tool, io::Group input, StateHeader start, Ensemble ensemble, double noise)
    : tool_(tool),
      input_(std::move(input)),
      start_(std::move(start)),
      ensemble_(std::move(ensemble)),
      noise_(noise) {}

void EvolveJob::open_outputs(double bytes_each) {
  for (const Member& member : ensemble_.members) {
    files_.push_back(std::make_unique<io::OutputFile>(member.path, "state"));
    if (files_.size() == 1) files_[0]->require_space(bytes_each * static_cast<double>(ensemble_.size()));
    io::write_grid(files_.back()->root(), start_.grid);
  }
}

void EvolveJob::require_room(Device device, double device_bytes, double host_bytes) const {
  require_memory(device, device_bytes + (device == Device::cpu ? host_bytes : 0), "this run");
  require_memory(Device::cpu, host_bytes + sizeof(Complex) * static_cast<double>(start_.grid.size()),
                 "this run");
}

Buffer<Complex> EvolveJob::read_start() const {
  double norm = 1;
  Buffer<Complex> psi = read_psi(input_, start_.grid, norm);
  if (std::abs(norm - 1) > 1e-3) tool_.note(cat("the state had norm ", norm, ", and is scaled to 1"));
  return psi;
}

// The start says little about how far a cloud will contract, so a default step that proves too long is cut.
void EvolveJob::evolve(gpe::EvolutionSettings settings, const gpe::FrameFormat& format) {
  for (int attempt = 1; !attempt_evolution(settings, format, !settings.dt && attempt < most_attempts);
       ++attempt) {
    tool_.note("the energy drifted, so the run starts again with a third of that step");
    settings.step_share /= 3;
    files_.clear();
  }
  report_failures();
}

bool EvolveJob::attempt_evolution(const gpe::EvolutionSettings& settings, const gpe::FrameFormat& format,
                                  bool may_retry) {
  const Grid& grid = start_.grid;
  const gpe::Hamiltonian hamiltonian =
      build_hamiltonian(ensemble_.terms, grid, ensemble_.scan ? &*ensemble_.scan : nullptr);
  const Index size = grid.size();
  const auto members = static_cast<double>(ensemble_.size());
  const double points = members * static_cast<double>(size);
  const double steps = settings.duration / settings.dt.value_or(1 / grid.greatest_kinetic_energy());
  const Device device = tool_.device(points * (steps + 30) * step_seconds *
                                     (settings.order == 4 || settings.imaginary ? 6 : 1));
  const double frame_bytes = settings.frames > 0 ? FrameWriter::frame_bytes(grid, format) : 0;
  const bool copies = members > 1 || settings.precision == gpe::Precision::float32;
  require_room(device, points * gpe::Evolution::bytes_per_point(hamiltonian, settings.precision),
               members * frame_bytes + (copies ? points * sizeof(Complex) : 0));
  open_outputs(sizeof(Complex) * static_cast<double>(size) +
               frame_bytes * static_cast<double>(settings.frames));

  Buffer<Complex> psi = read_start();
  if (members > 1) {
    const Buffer<Complex> one = std::exchange(psi, Buffer<Complex>(Device::cpu, size * ensemble_.size()));
    for (Index member = 0; member < ensemble_.size(); ++member) one.download(&psi[member * size]);
  }
  for (Index member = 0; member < ensemble_.size() && noise_ > 0; ++member) {
    gpe::add_noise(psi.span().subspan(member * size, size), noise_, ensemble_.members[member].seed);
    gpe::normalise(psi.span().subspan(member * size, size), grid);
  }
  gpe::Evolution evolution(hamiltonian, grid, device, std::move(psi), settings);
  const gpe::Timeline& timeline = evolution.timeline();
  tool_.resolve("dt", timeline.dt() * grid.units.scale(dimension::time));
  tool_.resolve("steps", static_cast<double>(timeline.steps()));
  tool_.resolve("kernel_used", evolution.method());
  tool_.note(cat(timeline.steps(), " steps of ", grid.units.show(timeline.dt(), dimension::time),
                 " from t = ", grid.units.show(start_.time, dimension::time), ", by ", evolution.method(),
                 " on the ", describe(device)));

  std::optional<FrameWriter> frames;
  if (settings.frames > 0) {
    std::vector<io::OutputFile*> files;
    for (const auto& file : files_) files.push_back(file.get());
    frames.emplace(files, grid, format, device, settings.imaginary ? "tau" : "t");
  }
  cli::Progress progress(tool_.quiet());
  const auto histories = evolution.run(
      {[&](gpe::WaveView state, double elapsed) {
         frames->add(state, elapsed + (settings.imaginary ? 0 : start_.time));
       },
       [&](double share, const gpe::Observables& state) { progress.update(share, summary(state, grid)); }});
  if (frames) frames->finish();
  frames.reset();
  progress.clear();
  if (may_retry && std::ranges::any_of(histories, &gpe::History::needs_shorter_step)) return false;
  tool_.note(cat("stepped for ", rounded(progress.elapsed_seconds(), 6), " s"));

  psi = evolution.take_state();
  for (Index member = 0; member < ensemble_.size(); ++member) {
    if (settings.imaginary) {
      std::vector<double> elapsed = histories[member].elapsed;
      for (double& tau : elapsed) tau *= grid.units.scale(dimension::time);
      files_[member]->root().write("observables/tau", elapsed, grid.units.label(dimension::time));
    }
    finish(member, psi.span().subspan(member * size, size), histories[member].records,
           histories[member].failure);
  }
  return true;
}

void EvolveJob::search(gpe::SearchSettings settings) {
  const Grid& grid = start_.grid;
  const auto points = static_cast<double>(grid.size());
  const gpe::Hamiltonian first = build_hamiltonian(ensemble_.members.front().terms, grid);
  const double seconds = first.has_gauge() || settings.keep_start ? gauge_search_seconds : search_seconds;
  const Device device = tool_.device(static_cast<double>(ensemble_.size()) * points * seconds);
  require_room(
      device,
      points * (gpe::Minimiser::bytes_per_point + sizeof(Complex) + gpe::Operators::bytes_per_point(first)),
      points * sizeof(Complex));
  open_outputs(points * sizeof(Complex));
  cli::Progress progress(tool_.quiet());
  settings.progress = [&](const std::string& stage, const gpe::Descent& descent) {
    progress.update(0, cat("on ", stage, ": iteration ", descent.iterations, ", residual ",
                           rounded(descent.residual, 2)));
  };
  for (Index i = 0; i < ensemble_.size(); ++i) {
    const Member& member = ensemble_.members[i];
    Buffer<Complex> psi = read_start();
    if (noise_ > 0) gpe::add_noise(psi.span(), noise_, member.seed);
    settings.seed = member.seed;
    const double began = progress.elapsed_seconds();
    gpe::StationaryState found = gpe::find_stationary_state(
        build_hamiltonian(member.terms, grid).frozen_at(start_.time), grid, device, std::move(psi), settings);
    found.observables.time = start_.time;
    progress.clear();
    const io::Group search = files_[i]->root().create_group("search");
    search.set_number("residual", found.descent.residual);
    search.set_integer("iterations", found.descent.iterations);
    for (double& energy : found.start_energies) energy *= grid.units.scale(dimension::energy);
    if (!found.start_energies.empty())
      search.write("start_energies", found.start_energies, grid.units.label(dimension::energy));
    tool_.note(cat("searched for ", rounded(progress.elapsed_seconds() - began, 4), " s on the ",
                   describe(device), ": residual ", rounded(found.descent.residual, 2),
                   found.start_energies.size() > 1
                       ? cat(", the lowest of ", found.start_energies.size(), " starts")
                       : ""));
    finish(i, found.psi.move_to(Device::cpu).span(), {found.observables}, found.failure);
  }
  report_failures();
}

void EvolveJob::finish(Index number, std::span<Complex> psi, const std::vector<gpe::Observables>& records,
                       const gpe::Failure& failure) {
  const Member& member = ensemble_.members[number];
  const std::string prefix = member.setting.empty() ? "" : member.setting + ": ";
  const std::unique_ptr<io::OutputFile> file = std::move(files_[number]);
  write_state(file->root(), start_.grid, member.terms, psi, records);
  if (ensemble_.scan) tool_.resolve("scan_value", member.setting);
  tool_.stamp(file->root());
  file->root().set_integer("param_seed", static_cast<Index>(member.seed));
  if (!failure) {
    file->commit();
    return cli::Tool::result(prefix + summary(records.back(), start_.grid));
  }
  file->root().set_text("failure", *failure);
  file->commit_as(io::partial_path(member.path));
  failures_.push_back(cat(prefix, *failure, ". The work so far is in ", io::partial_path(member.path)));
}

void EvolveJob::report_failures() const {
  if (failures_.empty()) return;
  fail(ensemble_.scan ? cat(failures_.size(), " of ", ensemble_.size(), " runs failed:\n") : "",
       join(failures_, "\n"));
}

}  // namespace coldfield::frontend
