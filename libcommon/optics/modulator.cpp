#include "optics/modulator.hpp"

#include <algorithm>
#include <numeric>

#include "core/error.hpp"
#include "core/evenly_spaced.hpp"
#include "optics/resample.hpp"

namespace coldfield::optics {

Modulator::Modulator(const Lens& lens)
    : lens(lens),
      correction(lens.front.size.x, lens.front.size.y),
      phase_of_level(evenly_spaced(0, 2 * pi / grey_levels, grey_levels)) {
  set_beam(Image(lens.front.size.x, lens.front.size.y, 1));
}

void Modulator::set_beam(Image amplitude) {
  beam = std::move(amplitude);
  const double power = std::inner_product(beam.values.begin(), beam.values.end(), beam.values.begin(), 0.0);
  if (!(power > 0 && std::isfinite(power))) fail("the beam has no light on the modulator; check its size");
  const double scale = 1 / std::sqrt(power * static_cast<double>(area(lens.padded)));
  for (double& value : beam.values) value *= scale;
}

void Modulator::set_response(const std::vector<double>& levels, const std::vector<double>& phases) {
  if (levels.size() < 2 || levels.front() < 0 || levels.back() >= grey_levels ||
      std::ranges::adjacent_find(levels, std::greater_equal()) != levels.end()) {
    fail("it needs two or more different grey levels within 0 to 255; list each once, with its phase");
  }
  const auto [least, most] = std::ranges::minmax(phases);
  if (most - least < 1.2 * pi / 2 || most - least > 20 * pi) {
    fail("its phases span ", most - least,
         "; give them in radians, or head the column 'phase (deg)' or 'phase (waves)'");
  }
  std::ranges::fill(phase_of_level, NAN);
  for (std::size_t i = 0; i + 1 < levels.size(); ++i) {
    for (int level = static_cast<int>(std::ceil(levels[i])); level <= levels[i + 1]; ++level) {
      phase_of_level[level] =
          std::lerp(phases[i], phases[i + 1], (level - levels[i]) / (levels[i + 1] - levels[i]));
    }
  }
}

// A device with more than 2 pi uses its first turn only, so that neighbouring phases get neighbouring levels.
std::vector<std::uint8_t> Modulator::level_of_bin() const {
  std::vector<std::pair<Complex, int>> usable;
  double origin = NAN;
  for (int level = 0; level < grey_levels; ++level) {
    if (std::isnan(origin)) origin = phase_of_level[level];
    if (std::abs(phase_of_level[level] - origin) < 2 * pi - 1e-9)
      usable.emplace_back(unit_phase(phase_of_level[level]), level);
  }
  std::vector<std::uint8_t> levels(Quantiser::bins);
  for (int bin = 0; bin < Quantiser::bins; ++bin) {
    const Complex wanted = unit_phase(2 * pi * (bin + 0.5) / Quantiser::bins);
    levels[bin] =
        std::ranges::max(usable, {}, [&](const auto& entry) { return real_dot(entry.first, wanted); }).second;
  }
  return levels;
}

std::vector<std::uint8_t> Modulator::quantise(const std::vector<double>& phase) const {
  const std::vector<std::uint8_t> table = level_of_bin();
  const Quantiser quantiser{table.data(), phase_of_level.data(), correction.values.data()};
  std::vector<std::uint8_t> levels(phase.size());
  for (Index i = 0; i < std::ssize(phase); ++i) levels[i] = quantiser.level(i, phase[i]);
  return levels;
}

std::vector<double> Modulator::phase_shown(const std::vector<std::uint8_t>& levels) const {
  const Quantiser quantiser{nullptr, phase_of_level.data(), correction.values.data()};
  std::vector<double> phase(levels.size());
  for (Index i = 0; i < std::ssize(phase); ++i) phase[i] = quantiser.phase(i, levels[i]);
  return phase;
}

// F^2 sinc^2(sqrt(F) x/N) sinc^2(sqrt(F) y/N), for the fill factor F
double Modulator::envelope(double x, double y) const {
  if (fill_factor == 0) return 1;
  const auto sinc = [&](double cycles) {
    const double angle = pi * std::sqrt(fill_factor) * cycles;
    return angle == 0 ? 1 : std::sin(angle) / angle;
  };
  return square(fill_factor * sinc(x / lens.padded.x) * sinc(y / lens.padded.y));
}

std::vector<Complex> Modulator::focal_field(const std::vector<double>& phase, const Window& window,
                                            double z) const {
  std::vector<Complex> field(area(window.size));
  lens.transform<double>(Device::cpu, window, 1)
      .forward(light<double>(Device::cpu, phase, {&z, 1}).data(), field.data());
  for (int y = 0; y < window.size.y && fill_factor > 0; ++y) {
    for (int x = 0; x < window.size.x; ++x) {
      Complex& value = field[Index{y} * window.size.x + x];
      value = value * std::sqrt(envelope(window.first.x + x, window.first.y + y));
    }
  }
  return field;
}

}  // namespace coldfield::optics
