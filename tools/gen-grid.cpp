#include <algorithm>
#include <cmath>

#include "core/error.hpp"
#include "expr/quantity.hpp"
#include "frontend/gpe/interaction_options.hpp"
#include "gpe/auto_grid.hpp"
#include "io/grid_file.hpp"

using namespace coldfield;

namespace {

Units chosen_units(const std::string& species, const std::string& mass) {
  if (mass.empty()) return species.empty() ? Units{} : Units::of_species(species);
  const double kilograms = expr::parse_number("--mass", mass, dimension::mass);
  if (kilograms < 1e-40 || kilograms > 1e-15)
    fail("--mass must lie within 1e-40 to 1e-15 kg; write a unit, as in 87u");
  return {.mass = kilograms};
}

}  // namespace

int main(int argc, char** argv) {
  cli::Tool tool("gen-grid",
                 "Writes the position and momentum axes of a periodic box, with x_i = -L/2 + i L/N.",
                 "gen-grid --points 256,192 --length 24,18 -o grid.h5");
  std::string points;
  std::string length;
  std::string species;
  std::string mass;
  std::string harmonic;
  std::string rotation = "0";
  tool.option("--points", &points, "Points on each axis").placeholder("NX,NY,NZ");
  tool.option("--length", &length, "The whole box on each axis").placeholder("LX,LY,LZ");
  const auto atom = tool.option("--species", &species, "Use SI, for an isotope such as Na23, Rb87 or Dy164")
                        .placeholder("NAME");
  tool.option("--mass", &mass, "Use SI, for atoms of this mass, such as 84u")
      .placeholder("MASS")
      .excludes(atom);
  tool.section("Choosing the length, the points or both for a ground state");
  const auto trap =
      tool.option("--harmonic", &harmonic, "The trap frequency on each axis").placeholder("WX,WY,WZ");
  tool.option("--rotation", &rotation, "The rotation rate").placeholder("OMEGA").needs(trap);
  const frontend::InteractionOptions interaction(tool);

  return tool.run(argc, argv, [&] {
    const Units units = chosen_units(species, mass);
    const expr::Scope scope(0, units);
    if (harmonic.empty() && (points.empty() || length.empty() || interaction.given())) {
      fail("give --points and --length, or --harmonic and the interaction to have them chosen");
    }
    const auto dims = static_cast<int>(
        std::max({split(points, ',').size(), split(length, ',').size(), split(harmonic, ',').size()}));
    const Grid layout(std::vector<Index>(dims, 2), std::vector(dims, 1.0), units);
    gpe::GridNeeds needs;
    if (!harmonic.empty()) {
      frontend::Terms terms;
      if (interaction.given()) interaction.resolve(terms, layout, {});
      needs =
          gpe::grid_needs(expr::parse_quantities("--harmonic", harmonic, dimension::frequency, scope, dims),
                          frontend::build_hamiltonian(terms, layout).coupling.at(0),
                          expr::parse_quantity("--rotation", rotation, dimension::frequency, scope));
    }
    const auto lengths = length.empty()
                             ? needs.lengths
                             : expr::parse_quantities("--length", length, dimension::length, scope, dims);
    std::vector<Index> counts;
    for (int axis = 0; axis < dims; ++axis) {
      const auto listed = [&] { return parse_integer(expr::list_items("--points", points, dims)[axis]); };
      const auto needed = [&] {
        return std::fmin(std::ceil(lengths[axis] / needs.spacings[axis]), 2.0 * Grid::max_axis_points);
      };
      counts.push_back(points.empty() ? next_fast_size(static_cast<Index>(needed())) : listed());
    }
    const Grid grid(counts, lengths, units);
    io::OutputFile file(tool.output_path(), "grid");
    io::write_grid(file.root(), grid);
    tool.commit(file);
    cli::Tool::result(grid.describe());
  });
}
