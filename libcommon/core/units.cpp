#include "core/units.hpp"

#include <cmath>
#include <utility>
#include <vector>

#include "core/error.hpp"

namespace coldfield {

Units Units::of_species(const std::string& name) {
  static const std::vector<std::pair<std::string_view, std::string_view>> embedded{
#include "species.inc"
  };
  const auto rows = split(trim(embedded.front().second), '\n');
  std::vector<std::string> known;
  for (auto row = rows.begin() + 1; row != rows.end(); ++row) {
    const auto cells = split(*row, ',');
    if (lower_case(cells[0]) == lower_case(name)) return {std::stod(cells[1]) * si::dalton, cells[0]};
    known.push_back(cells[0]);
  }
  fail("unknown species '", name, "'; use one of ", join(known, ", "), ", or give --mass");
}

double Units::scale(const Dimension& of) const {
  if (!is_si()) return 1;
  constexpr double length = 1e-6;
  const double time = mass * length * length / si::hbar;
  return std::pow(length, of.metre) * std::pow(mass, of.kilogram) * std::pow(time, of.second);
}

std::string Units::label(const Dimension& of) const {
  if (!is_si() || of == dimension::none) return "1";
  if (of == dimension::energy) return "J";
  std::vector<std::string> factors;
  for (const auto& [name, power] : {std::pair{"kg", of.kilogram}, {"m", of.metre}, {"s", of.second}}) {
    if (power != 0) factors.push_back(power == 1 ? name : cat(name, "^", power));
  }
  return join(factors, " ");
}

std::string Units::show(double value, const Dimension& of) const {
  return is_si() && of != dimension::none ? cat(value * scale(of), " ", label(of)) : cat(value);
}

std::string Units::as_option(double value, const Dimension& of) const {
  return cat(rounded(value * scale(of), 3), is_si() ? label(of) : "");
}

}  // namespace coldfield
