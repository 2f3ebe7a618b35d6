#include "cli/tool.hpp"
#include "core/text.hpp"
#include "expr/quantity.hpp"
#include "io/grid_file.hpp"

using namespace coldfield;

int main(int argc, char** argv) {
  cli::Tool tool("gen-grid", "Writes the position and momentum axes of a periodic box.",
                 "gen-grid --points 256,192 --length 24,18 -o grid.h5");
  std::string points;
  std::string length;
  std::string species;
  tool.option("--points", &points, "Points on each axis").placeholder("NX,NY,NZ");
  tool.option("--length", &length, "The whole box on each axis").placeholder("LX,LY,LZ");
  tool.option("--species", &species, "Use SI").placeholder("NAME");
  return tool.run(argc, argv, [&] {
    std::vector<Index> counts;
    for (const auto& item : split(points, ',')) counts.push_back(parse_integer(item));
    const Units units = species.empty() ? Units{} : Units::of_species(species);
    const Grid grid(counts,
                    expr::parse_quantities("--length", length, dimension::length, {0, units},
                                           static_cast<int>(counts.size())),
                    units);
    io::OutputFile file(tool.output_path(), "grid");
    io::write_grid(file.root(), grid);
    tool.commit(file);
    cli::Tool::result(grid.describe());
  });
}
