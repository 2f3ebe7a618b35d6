#include <filesystem>

#include "cli/progress.hpp"
#include "core/error.hpp"
#include "frontend/optics/hologram_file.hpp"

using namespace coldfield;
using namespace coldfield::frontend;

int main(int argc, char** argv) {
  cli::Tool tool(
      "gen-hologram", "Designs the phase for a spatial light modulator in front of a lens.",
      "gen-hologram --slm 1272,1024 --beam-waist 400 --spots spots.csv --png slm.png -o hologram.h5");
  std::string png_path;
  std::string precision = "single";
  Index iterations = 0;
  Index seed = 1;
  tool.option("--png", &png_path, "Also write the 8-bit picture for the device").placeholder("FILE");
  tool.option("--iterations", &iterations, "Default: 60 for spots, at most 300 for patterns").within(1, 1e6);
  tool.option("--seed", &seed, "Of the spots' first phases");
  add_precision(tool, &precision, "Of the design; it is rated in double");
  TargetOptions target(tool);
  ModulatorOptions device_options(tool);

  return tool.run(argc, argv, [&] {
    const std::filesystem::path output = tool.output_path();
    if (lower_case(output.extension().string()) == ".png" ||
        (!png_path.empty() &&
         weakly_canonical(absolute(output)) == weakly_canonical(std::filesystem::absolute(png_path)))) {
      fail("-o names the HDF5 file; name the picture with --png, as in --png slm.png -o hologram.h5");
    }
    const optics::Modulator modulator = device_options.read();
    const optics::Lens& lens = modulator.lens;
    const bool physical = device_options.is_physical();
    const bool single = precision == "single";
    io::OutputFile file(tool.output_path(), "hologram");
    std::optional<io::PendingFile> png;
    if (!png_path.empty()) png.emplace(png_path);

    if (iterations == 0) iterations = target.has_spots() ? optics::SpotSettings().iterations : 300;
    const auto device_for = [&](std::size_t planes) {
      return tool.device(2e-8 * static_cast<double>(iterations * area(lens.front.size)) *
                         static_cast<double>(planes));
    };
    cli::Progress progress(tool.quiet());
    const auto show = [&](Index done) {
      progress.update(static_cast<double>(done) / static_cast<double>(iterations), cat("iteration ", done));
    };
    const HologramFile writer{file.root(), modulator, physical};
    optics::Hologram hologram;
    std::string report;
    if (target.has_spots()) {
      const std::vector<optics::Spot> spots = target.read_spots(lens, physical);
      const auto design = single ? optics::design_spots<float> : optics::design_spots<double>;
      hologram = design(device_for(planes_of(spots).size()), modulator, spots, {iterations, seed, show});
      report = writer.write(hologram, spots);
    } else {
      const optics::SmoothTarget pattern = target.read_pattern(modulator, physical);
      const auto design = single ? optics::design_pattern<float> : optics::design_pattern<double>;
      hologram = design(device_for(pattern.planes.size()), modulator, pattern,
                        {iterations, 0.02, 0.01, [&](Index done, double) { show(done); }});
      report = writer.write(hologram, pattern);
    }
    progress.clear();
    if (png) io::write_png(*png, lens.front.size.x, lens.front.size.y, hologram.levels.data());
    tool.commit(file);
    if (png) png->commit();
    cli::Tool::result(report);
  });
}
