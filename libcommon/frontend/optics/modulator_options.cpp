#include <algorithm>
#include <numeric>

#include "core/error.hpp"
#include "core/grid.hpp"
#include "expr/parser.hpp"
#include "expr/quantity.hpp"
#include "frontend/optics/hologram_options.hpp"
#include "io/table_file.hpp"

namespace coldfield::frontend {
namespace {

void require_size(const std::string& option, const Image& image, optics::Size size) {
  if (image.width == size.x && image.height == size.y) return;
  fail(option, " has ", image.width, " x ", image.height, " pixels, but --slm has ", size.x, " x ", size.y,
       "; give it at the device's own size");
}

double radians_in(const std::string& unit) {
  if (unit.empty() || unit.starts_with("rad")) return 1;
  if (unit.starts_with("deg") || unit == "°") return pi / 180;
  if (unit.starts_with("wave") || unit == "2pi") return 2 * pi;
  if (unit == "pi") return pi;
  fail("a phase cannot be in '", unit, "'; use rad, deg, waves or pi");
}

}  // namespace

double parse_extent(const std::string& option, const std::string& text, bool physical) {
  const double value = expr::parse_number(option, text, dimension::length);
  if (!physical && expr::parse(text, expr::Scope(0, Units{.mass = 1})).dimension != dimension::none) {
    fail(option, ": '", text,
         "' has a unit; give --pixel, --wavelength and --focal-length, or a number of pixels");
  }
  return value;
}

ModulatorOptions::ModulatorOptions(cli::Tool& tool) : tool_(tool) {
  tool.section("The modulator and its optics");
  tool.option("--slm", &size_, "The device's pixels").placeholder("NX,NY").required();
  const auto pixel = tool.option("--pixel", &pixel_, "Its pitch. Without it, all lengths count pixels")
                         .placeholder("LENGTH");
  const auto wavelength =
      tool.option("--wavelength", &wavelength_, "Of the light").placeholder("LENGTH").needs(pixel);
  const auto focal =
      tool.option("--focal-length", &focal_length_, "Of the lens").placeholder("LENGTH").needs(pixel);
  pixel.needs(wavelength).needs(focal);
  tool.option("--padded", &padded_, "Pixels of the focal plane (default: twice the longer side)")
      .placeholder("NX,NY");
  const auto waist = tool.option("--beam-waist", &waist_, "A Gaussian beam's 1/e^2 radius (default: uniform)")
                         .placeholder("WX,WY");
  tool.option("--beam", &beam_, "The measured intensity on each pixel").placeholder("IMAGE").excludes(waist);
  tool.option("--lut", &lut_, "A table of grey level and phase (default: 2 pi over 256)").placeholder("CSV");
  tool.option("--correction", &correction_, "A phase to add: full scale is 2 pi, floats are radians")
      .placeholder("IMAGE");
  tool.option("--fill-factor", &fill_factor_, "Undo the sinc envelope of pixels of this area").within(0.1, 1);
}

optics::Lens ModulatorOptions::lens() const {
  const optics::Size size = parse_size("--slm", size_);
  if (std::min(size.x, size.y) < 4) fail("--slm needs at least 4 pixels a side");
  const auto twice = static_cast<int>(next_fast_size(Index{2} * std::max(size.x, size.y)));
  const optics::Size padded = padded_.empty() ? optics::Size{twice, twice} : parse_size("--padded", padded_);
  if (padded.x < size.x || padded.y < size.y) fail("--padded must be at least --slm");
  require_memory(Device::cpu,
                 16.0 * static_cast<double>(area(padded)) + 100.0 * static_cast<double>(area(size)),
                 "the hologram");
  tool_.resolve("--padded", cat(padded.x, ",", padded.y));
  if (!is_physical()) return optics::Lens::in_pixels(size, padded);
  return {{size, parse_pixel("--pixel", pixel_), parse_positive_length("--wavelength", wavelength_)},
          padded,
          parse_positive_length("--focal-length", focal_length_)};
}

Image ModulatorOptions::beam(const optics::Lens& lens) const {
  const optics::Size size = lens.front.size;
  if (!beam_.empty()) {
    Image image = read_image(tool_, "--beam", beam_);
    require_size("--beam", image, size);
    for (double& value : image.values) value = std::sqrt(std::max(value, 0.0));
    return image;
  }
  optics::Pair<std::vector<double>> profile;
  for (int axis = 0; axis < 2; ++axis) {
    const double waist =
        parse_extent("--beam-waist", expr::list_items("--beam-waist", waist_, 2)[axis], is_physical()) /
        (is_physical() ? lens.front.pixel[axis] : 1);
    if (waist < 1) fail("--beam-waist is under one pixel; give it in ", is_physical() ? "metres" : "pixels");
    for (int i = 0; i < size[axis]; ++i)
      profile[axis].push_back(std::exp(-square((i - middle(size)[axis]) / waist)));
  }
  Image image(size.x, size.y);
  for (Index y = 0; y < size.y; ++y) {
    for (Index x = 0; x < size.x; ++x) image(x, y) = profile.x[x] * profile.y[y];
  }
  return image;
}

void ModulatorOptions::read_response(optics::Modulator& modulator) const {
  const io::Table table = io::read_table(lut_);
  tool_.record_input(lut_);
  if (table.columns.size() != 2)
    fail("it has ", table.columns.size(), " columns; give two: grey level and phase");
  const int phase = table.find({"phase"}) == 0 ? 0 : 1;
  const double unit = radians_in(table.units.empty() ? "" : lower_case(table.units[phase]));
  std::vector<std::size_t> order(table.lines.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t row) { return table.columns[1 - phase][row]; });
  std::vector<double> levels;
  std::vector<double> phases;
  for (const std::size_t row : order) {
    levels.push_back(table.columns[1 - phase][row]);
    phases.push_back(table.columns[phase][row] * unit);
  }
  modulator.set_response(levels, phases);
}

optics::Modulator ModulatorOptions::read() const {
  optics::Modulator modulator(lens());
  modulator.fill_factor = fill_factor_;
  if (!beam_.empty() || !waist_.empty()) modulator.set_beam(beam(modulator.lens));
  if (!lut_.empty()) in_context("--lut", [&] { read_response(modulator); });
  if (!correction_.empty()) {
    double levels = 0;
    modulator.correction = read_image(tool_, "--correction", correction_, &levels);
    require_size("--correction", modulator.correction, modulator.lens.front.size);
    for (double& value : modulator.correction.values)
      value = levels > 0 ? value * 2 * pi / levels : std::remainder(value, 2 * pi);
  }
  return modulator;
}

}  // namespace coldfield::frontend
