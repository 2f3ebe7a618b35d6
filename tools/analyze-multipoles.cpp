#include "cli/tool.hpp"
#include "frontend/harmonics/multipole_series.hpp"
#include "harmonics/multipoles.hpp"

using namespace coldfield;

int main(int argc, char** argv) {
  cli::Tool tool(
      "analyze-multipoles",
      "Writes, for each frame of a 3D density n, the moments q_lm = integral of n r^l Y_lm (/moments)\n"
      "and the radial profiles in n = sum of n_lm(r) Y_lm (/profiles). Rows are as in gen-harmonics.",
      "analyze-multipoles run.h5 --lmax 4 --fit 2,0 -o multipoles.h5");
  frontend::MultipoleOptions options;
  tool.option(
          "state", &options.input,
          "A state file, whose frames are used if it has any; or a density or wave function as FILE:/name")
      .placeholder("FILE")
      .required();
  tool.option("--lmax", &options.lmax, "The highest degree").within(0, harmonics::Multipoles::max_degree);
  tool.option("--center", &options.centre, "The point to expand about (default: the origin)")
      .placeholder("X,Y,Z");
  tool.option("--fit", &options.fit, "Fit a sinusoid to this moment over time, and report its frequency")
      .placeholder("L,M");
  tool.option("--no-profiles", &options.no_profiles, "Write only the moments, which is faster");
  tool.option("--spacing", &options.spacing,
              "For a dataset without coordinates; its origin is at the index N/2")
      .placeholder("DX,DY,DZ");
  return tool.run(argc, argv, [&] {
    io::OutputFile file(tool.output_path(), "multipoles");
    const std::string summary = frontend::analyze_multipoles(tool, options, file);
    tool.commit(file);
    cli::Tool::result(summary);
  });
}
