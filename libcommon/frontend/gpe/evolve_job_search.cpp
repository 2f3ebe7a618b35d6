// The half of EvolveJob that searches for stationary states.
#include <array>
#include <filesystem>

#include "cli/progress.hpp"
#include "core/hash.hpp"
#include "core/text.hpp"
#include "frontend/gpe/evolve_job.hpp"
#include "gpe/populations.hpp"
#include "io/axes.hpp"

namespace coldfield::frontend {
namespace {

// Rough costs for each point on one core, to choose a device by.
constexpr double search_seconds = 1e-6;
constexpr double gauge_search_seconds = 1e-4;

}  // namespace

// A search is short and is not saved. A scan of them notes the files that it has finished, and skips those
// that are still as it left them.
void EvolveJob::search(const gpe::SearchSettings& settings) {
  const Grid& grid = start_.grid;
  const gpe::Hamiltonian first = build_hamiltonian(ensemble_.members.front().terms, grid).closed();
  const auto points = static_cast<double>(grid.size() * first.components());
  const double seconds =
      first.has_gauge() || !first.is_plain() || settings.keep_start ? gauge_search_seconds : search_seconds;
  const Device device = tool_.device(static_cast<double>(ensemble_.size()) * points * seconds);
  require_room(device,
               points * (gpe::Minimiser::bytes_per_point(first) + sizeof(Complex) +
                         gpe::Operators::bytes_per_point(first)),
               points * sizeof(Complex));
  cli::Checkpoints& checkpoints =
      checkpoints_.emplace(tool_, checkpoint_options_, ensemble_.members[0].path, device, 0);
  open_outputs(points * sizeof(Complex));
  make_form(1);

  using Digest = std::array<char, 32>;
  const auto digest = [&](Index member) {
    Digest found{};
    std::error_code ignored;
    const std::string& path = ensemble_.members[member].path;
    if (std::filesystem::is_regular_file(path, ignored)) hash_file(path).copy(found.data(), found.size());
    return found;
  };
  std::vector<Digest> finished;
  checkpoints.resume_or_start([&](Archive* earlier) {
    finished.clear();
    if (earlier != nullptr) earlier->list(finished);
  });
  finished.resize(ensemble_.size());
  std::vector<Index> unsaved;
  const auto save = [&](Archive& archive) {
    for (const Index member : std::exchange(unsaved, {})) finished[member] = digest(member);
    archive.list(finished);
  };
  for (Index i = 0; i < ensemble_.size(); ++i) {
    if (finished[i] != Digest{} && finished[i] == digest(i)) {
      tool_.note(ensemble_.members[i].path + " was finished before the checkpoint");
      continue;
    }
    const std::size_t failed = failures_.size();
    search_member(i, settings, device);
    if (failures_.size() == failed) unsaved.push_back(i);
    if (i + 1 < ensemble_.size())
      checkpoints.pause(save, [&] { return cat("search ", i + 1, " of ", ensemble_.size()); });
  }
  checkpoints.store().discard();
  report_failures();
}

void EvolveJob::search_member(Index number, gpe::SearchSettings settings, Device device) {
  const Grid& grid = start_.grid;
  const Member& member = ensemble_.members[number];
  cli::Progress progress(tool_.quiet());
  settings.progress = [&](const std::string& stage, const gpe::Descent& descent) {
    progress.update(0, cat("on ", stage, ": iteration ", descent.iterations, ", residual ",
                           rounded(descent.residual, 2)));
  };
  Buffer<Complex> psi = read_start(false);
  if (preparation_.noise > 0)
    gpe::add_noise_at_fixed_norms(psi.span(), grid, preparation_.noise, member.seed);
  settings.seed = member.seed;
  const double began = progress.elapsed_seconds();
  gpe::StationaryState found = gpe::find_stationary_state(
      build_hamiltonian(member.terms, grid).frozen_at(start_.time), grid, device, psi, settings);
  found.observables.time = start_.time;
  progress.clear();
  const io::Group search = output(number).root().create_group("search");
  search.set_number("residual", found.descent.residual);
  search.set_integer("iterations", found.descent.iterations);
  for (double& energy : found.start_energies) energy *= grid.units.scale(dimension::energy);
  if (!found.start_energies.empty()) {
    search.write("start_energies", found.start_energies, grid.units.label(dimension::energy));
    io::name_axes(search, "start_energies", {"start"});
  }
  tool_.note(cat("searched for ", rounded(progress.elapsed_seconds() - began, 4), " s on the ",
                 describe(device), ": residual ", rounded(found.descent.residual, 2),
                 found.start_energies.size() > 1
                     ? cat(", the lowest of ", found.start_energies.size(), " starts")
                     : ""));
  found.psi.download(psi.data());  // whose pages are in place already
  finish(number, grid, psi.span(), {found.observables}, found.components, found.failure);
}

}  // namespace coldfield::frontend
