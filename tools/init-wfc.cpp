#include "core/error.hpp"
#include "frontend/gpe/combined_state.hpp"
#include "frontend/gpe/hamiltonian_options.hpp"
#include "frontend/gpe/imports.hpp"
#include "frontend/gpe/state_file.hpp"
#include "frontend/gpe/term_file.hpp"
#include "frontend/gpe/wave_options.hpp"
#include "frontend/vortex/edit_options.hpp"
#include "frontend/vortex/state_series.hpp"
#include "gpe/initial_state.hpp"
#include "gpe/populations.hpp"
#include "io/grid_file.hpp"

using namespace coldfield;
using namespace coldfield::frontend;

int main(int argc, char** argv) {
  cli::Tool tool("init-wfc",
                 "Writes a state of norm 1 at t = 0: one shape, times any vortices, phases and noise.\n"
                 "Without a shape it changes the given state, which keeps its Hamiltonian and its time.",
                 "init-wfc grid.h5 --gaussian 1,1 --winding 1 -o start.h5");
  std::string grid_path, import;
  std::vector<std::string> parts;
  WaveOptions wave;
  double noise = 0;
  Index seed = 1, component = 0;
  tool.option("grid", &grid_path, "Any file on the grid, or the state to change")
      .placeholder("FILE")
      .required();
  add_component_option(tool, component);
  tool.section("Shape");
  wave.add_shapes(tool);
  const auto from = tool.option("--from", &import, "An array in HDF5 or text, or two as REAL,IMAGINARY");
  const Importer importer(tool, from.placeholder("FILE:/name"), true);
  tool.option("--combine", &parts, "A state for each component of a mixture").placeholder("FILE");
  tool.section("Phase and noise");
  wave.add_factors(tool);
  tool.option("--noise", &noise, "Times 1 + X z at each point, with z complex normal").within(0, 1e6);
  tool.option("--seed", &seed, "Of the noise");
  EditOptions edits(tool);
  HamiltonianOptions hamiltonian_options(tool);

  return tool.run(argc, argv, [&] {
    const int shapes = wave.shapes() + !import.empty() + !parts.empty();
    const bool multiplies = wave.multiplies();
    const io::Group input = tool.open_input(grid_path);
    const bool changes_state = shapes == 0 && input.has("psi") &&
                               (edits.given() || multiplies || noise > 0 || tool.given("--populations"));
    if (shapes != 1 && !changes_state) {
      fail(
          "give exactly one of --gaussian, --thomas-fermi, --torus, --uniform, --expr, --from and --combine; "
          "or a state file and a change to it, such as --imprint");
    }
    if (changes_state) require_whole_phase(input, "a changed state");
    const ShapeContext context(tool, grid_path, hamiltonian_options.parameters(), wave.center());
    const Grid& grid = context.grid;
    StateHeader start = changes_state ? read_state_header(input) : StateHeader{};
    if (changes_state && !tool.given("--seed")) seed = continued_seed(input, start.terms, seed);
    if (parts.size() > 1) set_components(start.terms, grid, static_cast<int>(parts.size()), "");
    override_parameters(start.terms, hamiltonian_options.parameters(), grid, true);
    const Terms terms = hamiltonian_options.resolve(start.terms, grid, grid_path, true);
    const gpe::Hamiltonian hamiltonian = build_hamiltonian(terms, grid).frozen_at(start.time);
    const auto points = static_cast<double>(grid.size() * hamiltonian.components());
    const Device device = tool.device(points * 3e-8);
    require_memory(Device::cpu, points * (import.empty() && !changes_state ? 24 : 40), "the state");
    io::OutputFile file(tool.output_path(), "state");
    file.require_space(points * sizeof(Complex));

    if (!parts.empty() && (edits.given() || multiplies || noise > 0))
      fail("--combine takes its states as they are; change each one before, or the mixture after");
    // Formulas alone need no work on the host.
    const bool is_formula =
        wave.shapes() == 1 && !edits.given() && noise == 0 && hamiltonian_options.populations().empty();
    const Device maker = is_formula ? device : Device::cpu;
    double stored_norm = 0;
    Buffer<Complex> psi = changes_state    ? read_psi(input, grid, stored_norm)
                          : !parts.empty() ? read_combined_state(tool, parts, grid, grid_path)
                                           : wave.sample(context, hamiltonian, maker);
    const Index chosen =
        parts.empty() && (!changes_state || component > 0 || edits.given() || multiplies || noise > 0)
            ? pick_component(component, psi.size() / grid.size(), grid_path)
            : 0;
    const std::span part(psi.data() + chosen * grid.size(), grid.size());
    const auto multiply_by = [&](const Buffer<Complex>& factors) {
      for (Index i = 0; i < grid.size(); ++i) part[i] = part[i] * factors[i];
    };
    if (!import.empty()) multiply_by(importer.state(context, import));
    // A component keeps its share of the atoms.
    const double norm = changes_state || edits.given() ? gpe::normalise(part, grid) : 1;
    const double share = psi.size() > grid.size() ? norm : 1;
    const gpe::Hamiltonian own = hamiltonian.component(static_cast<int>(chosen));
    const double atoms = share * (start.keeps_norm ? stored_norm : 1);
    edits.apply(part, context, atoms * own.mass * own.coupling.value(), changes_state);
    if (changes_state && multiplies) multiply_by(wave.sample(context, hamiltonian, maker));
    if (noise > 0) gpe::add_noise(part, noise, seed);
    gpe::normalise(part, grid, maker);
    if (share != 1) {
      for (Complex& entry : part) entry = entry * std::sqrt(share);
    }
    if (const auto shares = hamiltonian_options.populations(); !shares.empty())
      psi = gpe::with_populations(std::move(psi), grid, shares);
    if (!parts.empty()) gpe::normalise(psi.span(), grid);
    if (start.keeps_norm) {
      for (Complex& entry : psi.span()) entry = entry * std::sqrt(stored_norm);
      mark_kept_norm(file.root());
    }

    gpe::Operators operators(hamiltonian, grid, device);
    operators.require_finite(start.time, grid.units);
    psi = psi.move_to(device);
    operators.fit_dipoles({psi.data()}, 1e-10);
    gpe::Observer observer(operators);
    const auto records = observer.measure({psi.data()}, start.time);
    psi = psi.move_to(Device::cpu);
    io::write_grid(file.root(), grid);
    write_state(file, grid, terms, psi.span(), records, observer.components());
    tool.commit(file);
    cli::Tool::result(summary(records.front(), grid));
  });
}
