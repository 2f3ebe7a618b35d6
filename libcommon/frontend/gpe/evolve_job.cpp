#include "frontend/gpe/evolve_job.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "cli/progress.hpp"
#include "core/error.hpp"
#include "frontend/gpe/kick_options.hpp"
#include "gpe/initial_state.hpp"
#include "gpe/populations.hpp"
#include "io/grid_file.hpp"
#include "io/vtk_image.hpp"

namespace coldfield::frontend {
namespace {

// Rough costs for each point on one core, to choose a device by.
constexpr double step_seconds = 15e-9;
constexpr double most_flight_steps = 3000;

constexpr Index least_members_of_form = 3;
constexpr Index most_records_of_form = 10000;

constexpr int most_shorter_steps = 4;
constexpr int most_faster_frames = 8;
constexpr double haste = 1.4;

}  // namespace

EvolveJob::EvolveJob(cli::Tool& tool, io::Group input, StateHeader start, Ensemble ensemble,
                     Preparation preparation, cli::CheckpointOptions checkpoint_options)
    : tool_(tool),
      input_(std::move(input)),
      start_(std::move(start)),
      ensemble_(std::move(ensemble)),
      preparation_(std::move(preparation)),
      checkpoint_options_(std::move(checkpoint_options)) {}

void EvolveJob::open_outputs(double bytes_each) {
  files_.clear();
  files_.resize(ensemble_.size());
  form_.reset();
  for (const Member& member : ensemble_.members) io::writable_target(member.path);
  output(0).require_space(bytes_each * static_cast<double>(ensemble_.size()));
}

// NOLINTBEGIN(bugprone-unchecked-optional-access): a job makes its checkpoints first
io::OutputFile& EvolveJob::output(Index member) {
  std::unique_ptr<io::OutputFile>& file = files_[member];
  if (file) return *file;
  const std::string& path = ensemble_.members[member].path;
  const std::string folder = checkpoints_->store().folder();
  file = form_ ? std::make_unique<io::OutputFile>(path, *form_, folder)
               : std::make_unique<io::OutputFile>(path, "state", folder);
  return *file;
}

void EvolveJob::make_form(Index records) {
  if (ensemble_.size() < least_members_of_form || records > most_records_of_form) return;
  io::OutputFile blank(ensemble_.members[0].path, "state", checkpoints_->store().folder());
  write_shared(blank.root(), start_.grid);
  form_ = to_state_form(blank, start_.grid, ensemble_.terms, records);
}
// NOLINTEND(bugprone-unchecked-optional-access)

void EvolveJob::write_shared(const io::Group& root, const Grid& grid) const {
  io::write_grid(root, grid);
  if (writes_kept_norm_) mark_kept_norm(root);
  tool_.stamp(root);
}

void EvolveJob::require_room(Device device, double device_bytes, double host_bytes) const {
  require_memory(device, device_bytes + (device == Device::cpu ? host_bytes : 0), "this run");
  require_memory(Device::cpu, host_bytes + sizeof(Complex) * static_cast<double>(start_.grid.size()),
                 "this run");
}

Buffer<Complex> EvolveJob::read_start(bool keeps_norm) const {
  double norm = 1;
  Buffer<Complex> psi = read_psi(input_, start_.grid, norm);
  if (!preparation_.populations.empty())
    psi = gpe::with_populations(std::move(psi), start_.grid, preparation_.populations);
  if (keeps_norm) {
    for (Complex& value : psi.span()) value = value * std::sqrt(norm);
  } else if (std::abs(norm - 1) > 1e-3) {
    tool_.note(cat("the state had norm ", norm, ", and is scaled to 1"));
  }
  return psi;
}

Buffer<Complex> EvolveJob::start_of_all_members(const gpe::Hamiltonian& hamiltonian,
                                                const gpe::EvolutionSettings& settings) const {
  const Grid& grid = start_.grid;
  const bool imaginary = settings.imaginary;
  Buffer<Complex> psi = read_start(start_.keeps_norm && !imaginary);
  const Index size = psi.size();
  // A reservoir makes the gas forget its start.
  if (!imaginary && hamiltonian.reservoir.cutoff > 0 && hamiltonian.reservoir.temperature.equals(0) &&
      !settings.allowed.contains(gpe::Check::resolution)) {
    Buffer<Complex> kept = psi.copy_to(Device::cpu);
    gpe::normalise(kept.span(), grid);
    gpe::project(kept.span(), hamiltonian, grid);
    const std::vector<double> norms = gpe::component_norms(kept.span(), grid);
    if (const double lost = 1 - std::reduce(norms.begin(), norms.end()); lost > 1e-3)
      fail("the cutoff would remove ", rounded(lost, 2),
           " of the start's norm; raise --cutoff. --allow resolution lifts this check");
  }
  if (ensemble_.size() > 1) {
    const Buffer<Complex> one = std::exchange(psi, Buffer<Complex>(Device::cpu, size * ensemble_.size()));
    for (Index member = 0; member < ensemble_.size(); ++member) one.download(&psi[member * size]);
  }
  for (Index member = 0; member < ensemble_.size(); ++member) {
    const std::span<Complex> own = psi.span().subspan(member * size, size);
    const std::uint64_t seed = ensemble_.members[member].seed;
    if (preparation_.noise > 0) gpe::add_noise_at_fixed_norms(own, grid, preparation_.noise, seed);
    if (imaginary || (!preparation_.adds_vacuum && hamiltonian.reservoir.cutoff == 0)) continue;
    const double atoms = hamiltonian.atoms.at(start_.time, hamiltonian.members[member]);
    gpe::project(own, hamiltonian, grid, preparation_.adds_vacuum ? 1 / (2 * atoms) : 0, seed);
  }
  return psi;
}

void EvolveJob::evolve(gpe::EvolutionSettings settings, const Keepsakes& keep) {
  const Grid& grid = start_.grid;
  const ScannedParameter* scan = ensemble_.scan ? &*ensemble_.scan : nullptr;
  const gpe::Hamiltonian hamiltonian = build_hamiltonian(ensemble_.terms, grid, scan);
  if (!settings.imaginary) settings.kicks = build_kicks(ensemble_.terms, grid, scan);
  if (!settings.imaginary) gpe::require_supported(hamiltonian, grid, settings);
  for (const Member& member : ensemble_.members) settings.seeds.push_back(member.seed);
  const auto members = static_cast<double>(ensemble_.size());
  const double components = hamiltonian.components();
  const double points = members * components * static_cast<double>(grid.size());
  const bool projects = hamiltonian.reservoir.cutoff > 0;
  const bool costly = settings.order == 4 || settings.imaginary || projects ||
                      !hamiltonian.reservoir.damping.equals(0) || hamiltonian.dipoles.present();
  writes_kept_norm_ = !settings.imaginary &&
                      (start_.keeps_norm || preparation_.adds_vacuum || projects || hamiltonian.is_open());
  double steps = settings.duration / settings.dt.value_or(1 / grid.greatest_kinetic_energy());
  if (settings.flight) steps = std::min(steps, most_flight_steps);
  const Device device = tool_.device(points * (steps + 30) * step_seconds * (costly ? 6 : 1));
  const double frame_bytes =
      settings.frames > 0 ? components * FrameWriter::frame_bytes(grid, keep.frames) : 0;
  const bool copies = members > 1 || settings.precision == gpe::Precision::float32;
  require_room(device, points * gpe::Evolution::bytes_per_point(hamiltonian, settings),
               members * frame_bytes + (copies ? points * sizeof(Complex) : 0));

  for (bool done = false, first = true; !done; first = false) {
    cli::Checkpoints& checkpoints = checkpoints_.emplace(
        tool_, checkpoint_options_, ensemble_.members[0].path, device, points * sizeof(Complex));
    if (!first) checkpoints.store().forget_earlier();
    checkpoints.defer_signals();
    const Attempt fresh = attempt_;
    checkpoints.resume_or_start([&](Archive* earlier) {
      attempt_ = fresh;
      // Frames that are copied from the checkpoint give their room back.
      open_outputs(sizeof(Complex) * points / members +
                   frame_bytes * static_cast<double>(settings.frames) / (earlier == nullptr ? 1 : 2));
      done = attempt_evolution(hamiltonian, settings, keep, device, checkpoints, earlier);
    });
    files_.clear();
    checkpoints.store().discard();
  }
  report_failures();
}

void EvolveJob::announce(const gpe::Evolution& evolution, const gpe::EvolutionSettings& settings,
                         Device device) {
  const Units& units = start_.grid.units;
  const gpe::Timeline& timeline = evolution.timeline();
  tool_.resolve("dt", timeline.dt() * units.scale(dimension::time));
  tool_.resolve("kernel_used", evolution.method());
  if (!settings.flight) tool_.resolve("steps", static_cast<double>(timeline.steps()));
  if (settings.kicks) {
    const std::string kicks = describe_kicks(ensemble_.terms, start_.grid, start_.time, settings.duration);
    tool_.resolve("kick_terms", kicks);
    tool_.note("kicks: " + kicks);
  }
  tool_.note(cat(settings.flight ? "growing" : cat(timeline.steps()), " steps of ",
                 units.show(timeline.dt(), dimension::time),
                 " from t = ", units.show(start_.time, dimension::time), ", by ", evolution.method(),
                 " on the ", describe(device)));
  if (settings.flight)
    tool_.note("the grid grows to " + evolution.scaling(settings.duration).grown(start_.grid).describe());
}

bool EvolveJob::attempt_evolution(const gpe::Hamiltonian& hamiltonian, gpe::EvolutionSettings settings,
                                  const Keepsakes& keep, Device device, cli::Checkpoints& checkpoints,
                                  Archive* earlier) {
  const Grid& grid = start_.grid;
  if (earlier != nullptr) earlier->value(attempt_);
  for (int cut = 0; cut < attempt_.shorter_steps; ++cut) settings.step_share /= 3;
  for (int axis = 0; axis < 3 && settings.flight; ++axis)
    settings.flight->haste[axis] = std::pow(haste, attempt_.faster_frames[axis]);
  gpe::Evolution evolution(hamiltonian, grid, device, start_of_all_members(hamiltonian, settings), settings);
  announce(evolution, settings, device);

  std::vector<std::unique_ptr<Recorder>> recorders;
  for (const auto& make : keep.recorders) recorders.push_back(make(device));
  if (!settings.flight) make_form(evolution.timeline().record_count());
  for (Index member = 0; member < ensemble_.size() && settings.frames > 0; ++member) output(member);
  std::unique_ptr<FrameWriter> frames;
  if (settings.frames > 0)
    frames = std::make_unique<FrameWriter>(files_, checkpoints.store(), grid, hamiltonian.components(),
                                           keep.frames, device, settings);
  const auto exchange = [&](Archive& archive) {
    if (!archive.loading()) archive.value(attempt_);
    evolution.exchange(archive);
    for (const auto& recorder : recorders) recorder->exchange(archive);
    if (frames) frames->exchange(archive);
  };
  const double origin = settings.imaginary ? 0 : start_.time;
  const auto place = [&] {
    return cat(settings.imaginary ? "tau = " : "t = ",
               grid.units.show(origin + evolution.elapsed(), dimension::time));
  };
  if (earlier != nullptr) {
    exchange(*earlier);
    tool_.note("resumed from the checkpoint at " + place());
  }

  cli::Progress progress(tool_.quiet());
  const double resumed = evolution.elapsed() / settings.duration;
  evolution.run({.frame = [&](const gpe::Snapshot& now) { frames->add(now, origin + now.elapsed); },
                 .record =
                     [&](const gpe::Snapshot& now) {
                       for (const auto& recorder : recorders) recorder->add(now, origin + now.elapsed);
                     },
                 .progress =
                     [&](double share, const gpe::Observables& state) {
                       progress.update(share, summary(state, grid), resumed);
                     },
                 .pause = [&] { checkpoints.pause(exchange, place); }});
  if (frames) frames->wait();
  progress.clear();
  if (mend_attempt(evolution.histories(), !settings.dt)) return false;
  tool_.note(cat("stepped for ", rounded(progress.elapsed_seconds(), 6), " s"));

  // A run that failed early has fewer records, and its frames move to new files.
  if (evolution.steps_done() < evolution.timeline().steps()) form_.reset();
  if (frames) {
    frames->close(evolution.scaling(evolution.elapsed()));
    recorders.push_back(std::move(frames));
  }
  write_evolution(evolution, settings, recorders);
  return true;
}

// The start says little about how far a cloud will contract, or how many fast atoms it will shed.
bool EvolveJob::mend_attempt(const std::vector<gpe::History>& histories, bool chose_step) {
  std::vector<std::string> outrun;
  for (int axis = 0; axis < 3; ++axis) {
    const auto outran = [&](const gpe::History& history) { return history.cure.faster_frame[axis]; };
    if (attempt_.faster_frames[axis] == most_faster_frames || std::ranges::none_of(histories, outran))
      continue;
    ++attempt_.faster_frames[axis];
    outrun.emplace_back(axis_names[axis]);
  }
  if (!outrun.empty()) {
    tool_.note(cat("atoms reached the edge, so the run starts again in a frame that grows faster along ",
                   join(outrun, " and ")));
    return true;
  }
  const auto drifted = [](const gpe::History& history) { return history.cure.shorter_step; };
  if (!chose_step || attempt_.shorter_steps == most_shorter_steps || std::ranges::none_of(histories, drifted))
    return false;
  ++attempt_.shorter_steps;
  tool_.note("the energy drifted, so the run starts again with a third of that step");
  return true;
}

void EvolveJob::write_evolution(gpe::Evolution& evolution, const gpe::EvolutionSettings& settings,
                                const std::vector<std::unique_ptr<Recorder>>& recorders) {
  const gpe::Scaling last = evolution.scaling(evolution.elapsed());
  const Grid grid = last.grown(start_.grid);
  Buffer<Complex> psi = evolution.take_state();
  if (const double factor = 1 / std::sqrt(last.volume()); factor != 1) {
    for (Complex& value : psi.span()) value = value * factor;
  }
  const Index size = psi.size() / ensemble_.size();
  for (Index member = 0; member < ensemble_.size(); ++member) {
    const gpe::History& history = evolution.histories()[member];
    const io::Group root = output(member).root();
    std::vector<Series> more;
    for (const auto& recorder : recorders) {
      recorder->write(member, root);
      std::ranges::move(recorder->series(member), std::back_inserter(more));
    }
    if (settings.flight) write_chirp(root, grid, last.chirp);
    if (settings.imaginary) {
      more.push_back({"tau", grid.units.label(dimension::time), history.elapsed});
      for (double& tau : more.back().values) tau *= grid.units.scale(dimension::time);
    }
    finish(member, grid, psi.span().subspan(member * size, size), history.records, history.components,
           history.failure, more);
  }
}

void EvolveJob::finish(Index number, const Grid& grid, std::span<Complex> psi,
                       const std::vector<gpe::Observables>& records,
                       std::span<const gpe::ComponentObservables> components, const gpe::Failure& failure,
                       const std::vector<Series>& more) {
  const Member& member = ensemble_.members[number];
  const std::string prefix = member.setting.empty() ? "" : member.setting + ": ";
  const std::unique_ptr<io::OutputFile> file = std::move(files_[number]);
  if (!file->root().has("psi")) write_shared(file->root(), grid);
  write_state(*file, grid, without_spent_kicks(member.terms, grid, records.back().time), psi, records,
              components);
  for (const Series& series : more) write_series(file->root(), series);
  io::show_frames_to_paraview(file->root());
  if (ensemble_.scan) {
    file->root().set_text("output", member.path);
    file->root().set_text("param_scan_value", member.setting);
  }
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
