#include "gpe/auto_grid.hpp"

#include <array>
#include <cmath>

#include "core/error.hpp"
#include "core/portable.hpp"

namespace coldfield::gpe {
namespace {

// mu of the Thomas-Fermi cloud, from g = (2/(d + 2)) mu volume.
double thomas_fermi_mu(const std::vector<double>& frequencies, double coupling) {
  const auto dims = static_cast<double>(frequencies.size());
  double unit_volume = std::array{2.0, pi, 4 * pi / 3}[frequencies.size() - 1];
  for (const double frequency : frequencies) unit_volume *= std::sqrt(2) / frequency;
  return std::pow(std::fmax(coupling, 0) * (dims + 2) / (2 * unit_volume), 2 / (dims + 2));
}

}  // namespace

GridNeeds grid_needs(const std::vector<double>& frequencies, double coupling, double rotation) {
  if (rotation != 0 && frequencies.size() < 2) fail("rotation needs a 2D or 3D grid");
  std::vector<double> effective;
  double gaussian_density = 1;
  for (std::size_t axis = 0; axis < frequencies.size(); ++axis) {
    const double squared = square(frequencies[axis]) - (axis < 2 ? square(rotation) : 0);
    if (!(frequencies[axis] > 0 && squared > 0)) {
      fail(
          "each trap frequency must be positive, and above the rotation rate in the plane; else give "
          "--length");
    }
    effective.push_back(std::sqrt(squared));
    gaussian_density *= std::sqrt(frequencies[axis] / pi);
  }
  const double mu = thomas_fermi_mu(effective, coupling);
  // An attractive cloud narrows: in 1D to a soliton of width 2/|g|, and otherwise by a bounded factor.
  const double attraction = std::fmax(-coupling, 0);
  const double narrowing =
      frequencies.size() == 1 ? 5 * attraction : 14 * std::sqrt(attraction * gaussian_density);
  // With xi = 1/sqrt(mu), a vortex needs a spacing of 0.8 xi and a dark soliton one under 0.5 xi.
  const double core = frequencies.size() == 1 ? 48 : 16;
  GridNeeds needs;
  for (std::size_t axis = 0; axis < frequencies.size(); ++axis) {
    const double radius = std::sqrt(2 * mu) / effective[axis];
    // A fifth more leaves the cloud room to move.
    needs.lengths.push_back(2.4 * std::hypot(radius, 5 / std::sqrt(effective[axis])));
    const double flow =
        axis < 2 && rotation != 0 ? std::abs(rotation) * std::sqrt(2 * mu) / effective[1 - axis] : 0;
    needs.spacings.push_back(pi / (std::sqrt(49 * frequencies[axis] + core * mu) + flow + narrowing));
  }
  return needs;
}

}  // namespace coldfield::gpe
