// The conversion between SI and the kernels' units, in which hbar = m = 1 and lengths are micrometres.
#pragma once

#include <string>

#include "core/portable.hpp"

namespace coldfield {

namespace si {
constexpr double h = 6.62607015e-34;
constexpr double hbar = h / (2 * pi);
constexpr double boltzmann = 1.380649e-23;
constexpr double dalton = 1.66053906660e-27;       // CODATA 2018
constexpr double bohr_radius = 5.29177210903e-11;  // CODATA 2018
}  // namespace si

// Powers of the SI base units.
struct Dimension {
  double metre = 0;
  double kilogram = 0;
  double second = 0;
  double kelvin = 0;

  constexpr Dimension operator*(const Dimension& b) const {
    return {metre + b.metre, kilogram + b.kilogram, second + b.second, kelvin + b.kelvin};
  }
  constexpr Dimension power(double p) const { return {metre * p, kilogram * p, second * p, kelvin * p}; }
  bool operator==(const Dimension&) const = default;
};

namespace dimension {
constexpr Dimension none{};
constexpr Dimension length{1, 0, 0};
constexpr Dimension mass{0, 1, 0};
constexpr Dimension time{0, 0, 1};
constexpr Dimension temperature{0, 0, 0, 1};
constexpr Dimension frequency{0, 0, -1};
constexpr Dimension momentum{1, 1, -1};
constexpr Dimension energy{2, 1, -2};
constexpr Dimension action{2, 1, -1};
}  // namespace dimension

struct Units {
  double mass = 0;  // of one atom in kg; 0 means dimensionless
  std::string species;

  static Units of_species(const std::string& name);

  bool is_si() const { return mass > 0; }
  // The size of the kernels' unit of `of`, in the files' units.
  double scale(const Dimension& of) const;
  // The `units` attribute, such as "J" or "m^-1". It is "1" in dimensionless files.
  std::string label(const Dimension& of) const;
  // A kernel value as users read it, such as "0.005 s".
  std::string show(double value, const Dimension& of) const;
  // The same as users type it, such as "0.005s".
  std::string as_option(double value, const Dimension& of) const;
};

}  // namespace coldfield
