#include "optics/dipole.hpp"

#include <cmath>

#include "core/error.hpp"
#include "core/units.hpp"

namespace coldfield::optics {
namespace {

constexpr double light_speed = 299792458;
// Closer to a line than this, in Hz, its hyperfine structure matters.
constexpr double least_detuning = 1e11;

// The line's part of alpha/(4 pi epsilon_0), with the counter-rotating term.
double line_volume(double strength, double line_nm, double width_mhz, double wavelength) {
  const double resonance = 2 * pi * light_speed / (line_nm * 1e-9);
  const double laser = 2 * pi * light_speed / wavelength;
  if (std::abs(resonance - laser) < 2 * pi * least_detuning) {
    fail("the light is within 100 GHz of the line at ", line_nm, " nm; detune it, or give --polarizability");
  }
  return strength * 1.5 * std::pow(light_speed, 3) * (2 * pi * width_mhz * 1e6) / square(resonance) /
         (square(resonance) - square(laser));
}

}  // namespace

double alkali_polarizability(const std::string& species, double wavelength) {
  static const std::vector<std::pair<std::string_view, std::string_view>> embedded{
#include "alkali_lines.inc"
  };
  for (const std::string& row : split(trim(embedded.front().second), '\n')) {
    const auto cells = split(row, ',');
    if (cells[0] != species) continue;
    const double volume = line_volume(1.0 / 3, std::stod(cells[1]), std::stod(cells[2]), wavelength) +
                          line_volume(2.0 / 3, std::stod(cells[3]), std::stod(cells[4]), wavelength);
    return volume / std::pow(si::bohr_radius, 3);
  }
  fail("only the alkali species have a built-in polarisability; give --polarizability in atomic units");
}

// The atomic unit is 4 pi epsilon_0 a0^3.
double potential_per_intensity(double polarizability) {
  return -2 * pi * std::pow(si::bohr_radius, 3) * polarizability / light_speed;
}

}  // namespace coldfield::optics
