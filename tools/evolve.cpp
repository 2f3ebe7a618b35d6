#include <algorithm>

#include "core/error.hpp"
#include "expr/quantity.hpp"
#include "frontend/gpe/allow_option.hpp"
#include "frontend/gpe/evolve_job.hpp"
#include "frontend/gpe/hamiltonian_options.hpp"
#include "frontend/gpe/kick_options.hpp"
#include "frontend/gpe/observe_option.hpp"
#include "frontend/gpe/vortex_options.hpp"

using namespace coldfield;
using namespace coldfield::frontend;

namespace {

double time_value(const std::string& option, const std::string& text, const Grid& grid,
                  bool positive = true) {
  const double value = expr::parse_quantity(option, text, dimension::time, {0, grid.units});
  if (positive && value <= 0) fail(option, " must be positive, not ", text);
  return value;
}

}  // namespace

int main(int argc, char** argv) {
  cli::Tool tool("evolve",
                 "Solves i dpsi/dt = [(p - A)^2/2 + V + g |psi|^2] psi, or finds its ground state.\n"
                 "The state's own Hamiltonian and time are used where none is given.",
                 "evolve start.h5 --potential trap.h5 --gauge gauge.h5 --g 500 --ground-state -o ground.h5\n"
                 "  evolve ground.h5 --potential stir.h5 --time 10 --frames 100 -o run.h5");
  std::string state_path, duration, dt, start_time, scan;
  std::string order = "2", precision = "double", kernel = "auto";
  std::vector<std::string> allow;
  bool ground_state = false, flight = false;
  Preparation preparation;
  Index seed = 1;
  gpe::EvolutionSettings run;
  gpe::SearchSettings search;
  FrameOptions frame_options;
  cli::CheckpointOptions checkpoint_options;
  tool.option("state", &state_path, "A file from init-wfc or evolve").placeholder("FILE").required();
  const HamiltonianOptions hamiltonian_options(tool);

  tool.section("Evolution");
  const auto time = tool.option("--time", &duration, "How long to evolve").placeholder("DURATION");
  tool.option("--dt", &dt, "The longest step (default: a stable, accurate one)")
      .placeholder("DT")
      .needs(time);
  const auto imaginary =
      tool.option("--imaginary", &run.imaginary, "Evolve in imaginary time, at fixed t").needs(time);
  tool.option("--flight", &flight, "Switch V and A off, and let the grid grow with the cloud")
      .needs(time)
      .excludes(imaginary);
  tool.option("--order", &order, "Of the splitting, in real time").choices({"2", "4"}).needs(time);
  tool.option("--precision", &precision, "Of the steps, in real time").choices({"double", "single"});
  tool.option("--kernel", &kernel, "Fused GPU kernels, or cuFFT and FFTW")
      .choices({"auto", "fused", "library"});
  tool.option("--start-time", &start_time, "Set the state's t").placeholder("T");
  tool.option("--records", &run.records, "Record the observables this many times")
      .within(1, gpe::Timeline::max_records)
      .needs(time);
  frame_options.add_to(
      tool, tool.option("--frames", &run.frames, "Keep this many frames, evenly spaced up to the end")
                .within(0, gpe::Timeline::max_records)
                .needs(time));
  const ObserveOption observe_option(tool, time);
  const VortexOptions vortex_options(tool, time);
  const KickOptions kick_options(tool);

  tool.section("Stationary states");
  const auto ground =
      tool.option("--ground-state", &ground_state, "Minimise the energy").excludes(time).excludes(imaginary);
  tool.option("--tolerance", &search.tolerance, "On |(H - mu) psi|, relative to the energy scale")
      .within(1e-15, 1)
      .needs(ground);
  tool.option("--max-iterations", &search.max_iterations, "On each grid").within(1, 1e9).needs(ground);
  tool.option("--starts", &search.starts, "How many to try in a gauge field").within(1, 1000).needs(ground);
  tool.option("--keep-start", &search.keep_start, "Relax only the given state").needs(ground);
  tool.option("--pin-phase", &search.pin_phase, "The same, and hold its phase").needs(ground);

  tool.section("Ensembles and checks");
  tool.option("--scan", &scan,
              "One run for each value of g, rotation, seed or a parameter, into -o 'run-{}.h5'")
      .placeholder("NAME=A,B,..|A:B:N");
  tool.option("--noise", &preparation.noise, "First multiply each point by 1 + X z, with z complex normal")
      .within(0, 1e6);
  tool.option("--wigner", &preparation.adds_vacuum,
              "First add half an atom of noise to each mode; see analyze-ensemble")
      .needs(time)
      .excludes(imaginary);
  tool.option("--seed", &seed, "Of all noise, and of a search's starts");
  tool.option("--allow", &allow, "Lift a check: " + join(gpe::check_names, ", ")).placeholder("CHECK");
  tool.section("Stopping and continuing");
  checkpoint_options.add_to(tool);

  return tool.run(argc, argv, [&] {
    if (!ground_state && duration.empty()) fail("say what to do: --time DURATION, or --ground-state");
    if ((ground_state || run.imaginary) && (order == "4" || precision == "single" || kernel == "fused")) {
      fail("--order 4, --precision single and --kernel fused are for real time; remove the option");
    }
    if ((ground_state || run.imaginary) && kick_options.given()) fail("--kick is for real time; remove it");
    run.allowed = search.allowed = allowed_checks(allow);
    const io::Group input = tool.open_input(state_path);
    StateHeader start = read_state_header(input);
    const Grid grid = start.grid;
    if (!start_time.empty()) start.time = time_value("--start-time", start_time, grid, false);
    if (flight) {
      run.flight = {.chirp = read_chirp(input, grid)};
      std::erase_if(start.terms, std::mem_fn(&Term::acts_from_outside));
    } else {
      require_whole_phase(input, "a run in a fixed box");
    }
    kick_options.resolve(start, state_path);
    if (ground_state || run.imaginary)
      std::erase_if(start.terms, [](const Term& term) { return term.target == "vacuum"; });
    start.terms = hamiltonian_options.resolve(start.terms, grid, state_path, false, preparation.adds_vacuum);
    run.has_vacuum = has_target(start.terms, "vacuum");
    if (tool.given("--chemical-potential") && has_target(start.terms, "chemical_potential") &&
        (ground_state || run.imaginary || !has_target(start.terms, "damping")))
      fail("--chemical-potential acts only through --damping, in real time; otherwise the norm sets mu");
    preparation.populations = hamiltonian_options.populations();
    if (flight && std::ranges::any_of(start.terms, &Term::acts_from_outside))
      fail("--flight is free of potentials, fields, kicks and reservoirs; apply them in a run before it");
    if (!tool.given("--seed")) seed = continued_seed(input, start.terms, seed);
    const auto ensemble =
        in_context("--scan", [&] { return Ensemble(scan, tool.output_path(), start.terms, grid, seed); });
    if (ensemble.scan && ensemble.scan->name == "seed" && preparation.noise == 0 && !ground_state &&
        !preparation.adds_vacuum && !has_target(start.terms, "temperature"))
      fail("a scan over seeds needs --noise, --wigner or --temperature");
    if (ensemble.scan && ensemble.scan->name == "atoms" && run.has_vacuum && !preparation.adds_vacuum)
      fail("the state's vacuum noise is that of its own atom number; scan it in the run that has --wigner");
    EvolveJob job(tool, input, start, ensemble, preparation, checkpoint_options);
    if (ground_state) {
      search.keep_start = search.keep_start || search.pin_phase;
      return job.search(search);
    }
    run.start_time = start.time;
    run.duration = time_value("--time", duration, grid);
    if (!dt.empty()) run.dt = time_value("--dt", dt, grid);
    run.order = order == "4" ? 4 : 2;
    run.precision = precision == "single" ? gpe::Precision::float32 : gpe::Precision::float64;
    run.kernel = kernel == "auto"    ? gpe::KernelChoice::automatic
                 : kernel == "fused" ? gpe::KernelChoice::fused
                                     : gpe::KernelChoice::library;
    Keepsakes keep{frame_options.format(grid)};
    vortex_options.add_recorder(keep, grid, ensemble.size(), count_components(start.terms));
    observe_option.add_recorder(keep, start, ensemble.size(), run.imaginary);
    job.evolve(run, keep);
  });
}
