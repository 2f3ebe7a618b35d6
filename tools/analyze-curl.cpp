#include "cli/tool.hpp"
#include "core/error.hpp"
#include "io/grid_file.hpp"
#include "stencil/curl_field.hpp"

using namespace coldfield;

int main(int argc, char** argv) {
  cli::Tool tool("analyze-curl",
                 "Writes B = curl A of a gauge field, with |B| (/Babs) and div A (/divA).\n"
                 "In 2D, B is /Bz alone. Differences are one-sided at the edges, at the full order.",
                 "analyze-curl gauge.h5 --order 8 -o field.h5");
  std::string input;
  std::string components = "cartesian";
  stencil::CurlSettings settings;
  tool.option("gauge", &input, "A gauge file, or a state file that has a gauge")
      .placeholder("FILE")
      .required();
  tool.option("--order", &settings.order, "Order of the differences").choices({"2", "4", "6", "8"});
  tool.option("--components", &components, "/Bx /By /Bz, or /Br /Btheta /Bz about the z axis")
      .choices({"cartesian", "cylindrical"});
  return tool.run(argc, argv, [&] {
    const io::Group source = tool.open_input(input);
    const Grid grid = io::read_grid(source);
    const auto points = static_cast<double>(grid.size());
    const Device device = tool.device(5e-9 * points);
    const int results = grid.dims == 3 ? 5 : grid.dims + 1;
    require_memory(device, 8 * points * (grid.dims + results), "the field");
    io::OutputFile file(tool.output_path(), "curl");
    file.require_space(8 * points * results);

    std::vector<Buffer<double>> potential;
    for (int axis = 0; axis < grid.dims; ++axis) {
      potential.push_back(
          io::read_field<double>(source.dataset(cat("A", axis_names[axis])), grid).move_to(device));
    }
    // A is a momentum, so B is a charge times a magnetic field.
    constexpr Dimension unit = dimension::mass * dimension::frequency;
    settings.scale = 1 / grid.units.scale(dimension::length);
    settings.cylindrical = components == "cylindrical";
    stencil::CurlField field = stencil::curl_field(grid, potential, settings);
    potential.clear();

    io::write_grid(file.root(), grid);
    const auto write = [&](const std::string& name, Buffer<double>& values) {
      io::write_field(file.root(), name, grid, values.move_to(Device::cpu).data(), unit);
    };
    if (grid.dims == 3) {
      write(settings.cylindrical ? "Br" : "Bx", field.components[0]);
      write(settings.cylindrical ? "Btheta" : "By", field.components[1]);
    }
    if (grid.dims > 1) write("Bz", field.components.back());
    write("Babs", field.magnitude);
    write("divA", field.divergence);
    tool.commit(file);
    const std::string label = grid.units.is_si() ? cat(" ", grid.units.label(unit)) : "";
    cli::Tool::result(cat("|B| from ", field.least_magnitude, " to ", field.greatest_magnitude, label,
                          ", |div A| up to ", field.greatest_divergence, label));
  });
}
