#include <algorithm>

#include "cli/tool.hpp"
#include "core/error.hpp"
#include "expr/quantity.hpp"
#include "frontend/gpe/state_file.hpp"
#include "frontend/gpe/term_file.hpp"
#include "io/grid_file.hpp"
#include "stencil/curl_field.hpp"

using namespace coldfield;

int main(int argc, char** argv) {
  cli::Tool tool("analyze-curl",
                 "Writes B = curl A of a gauge field, with |B| (/Babs) and div A (/divA).\n"
                 "In 2D, B is /Bz alone. Differences are one-sided at the edges, at the full order.",
                 "analyze-curl gauge.h5 --order 8 -o field.h5");
  std::string input;
  std::string time;
  std::string components = "cartesian";
  stencil::CurlSettings settings;
  tool.option("gauge", &input, "A gauge file, or a state file that has a gauge")
      .placeholder("FILE")
      .required();
  tool.option("--order", &settings.order, "Order of the differences").choices({"2", "4", "6", "8"});
  tool.option("--time", &time, "When to take a field that depends on t (default: a state's own time, or 0)")
      .placeholder("T");
  tool.option("--components", &components, "/Bx /By /Bz, or /Br /Btheta /Bz about the z axis")
      .choices({"cartesian", "cylindrical"});
  return tool.run(argc, argv, [&] {
    const io::Group source = tool.open_input(input);
    const Grid grid = io::read_grid(source);
    const bool is_state = source.has("psi");
    const frontend::StateHeader state =
        is_state ? frontend::read_state_header(source) : frontend::StateHeader{};
    if (is_state ? std::ranges::none_of(state.terms, &frontend::Term::is_gauge)
                 : source.text("kind") != "gauge" || !source.has("terms")) {
      fail("'", input, "' holds no gauge field; make one with gen-gauge, whose --from imports arrays");
    }
    const double when =
        time.empty() ? state.time : expr::parse_quantity("--time", time, dimension::time, {0, grid.units});
    tool.resolve("--time", when * grid.units.scale(dimension::time));
    const auto points = static_cast<double>(grid.size());
    const Device device = tool.device(5e-9 * points);
    const int results = grid.dims == 3 ? 5 : grid.dims + 1;
    require_memory(device, 8 * points * (grid.dims + results - 1), "the field");
    io::OutputFile file(tool.output_path(), "curl");
    file.require_space(8 * points * results);

    // A is a momentum, so B is a charge times a magnetic field.
    constexpr Dimension unit = dimension::mass * dimension::frequency;
    settings.scale = grid.units.scale(unit);
    settings.cylindrical = components == "cylindrical";
    stencil::CurlField field =
        stencil::curl_field(grid, frontend::sample_vector_potential(source, grid, when, device), settings);

    io::write_grid(file.root(), grid);
    Buffer<double> copy(Device::cpu, device == Device::gpu ? grid.size() : 0);
    const auto write = [&](const std::string& name, const Buffer<double>& values) {
      if (!copy.empty()) values.download(copy.data());
      io::write_field(file.root(), name, grid, (copy.empty() ? values : copy).data(), unit);
      file.start_sync();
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
