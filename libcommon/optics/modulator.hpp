// A phase-only spatial light modulator in front of a lens.
#pragma once

#include <cstdint>
#include <vector>

#include "core/image.hpp"
#include "optics/lens.hpp"

namespace coldfield::optics {

constexpr int grey_levels = 256;

// Picks the grey level whose phase is nearest, on either device.
struct Quantiser {
  static constexpr int bins = 1 << 14;

  const std::uint8_t* level_of_bin;
  const double* phase_of_level;
  const double* correction;  // for each pixel

  COLDFIELD_HD std::uint8_t level(Index pixel, double phase) const {
    return level_of_bin[static_cast<Index>(floor((phase + correction[pixel]) * (bins / (2 * pi)))) &
                        (bins - 1)];
  }
  // The correction cancels the device's own error, so the light does not carry it.
  COLDFIELD_HD double phase(Index pixel, std::uint8_t level) const {
    return phase_of_level[level] - correction[pixel];
  }
};

struct Modulator {
  Lens lens;
  Image beam;                          // the amplitude on each pixel
  Image correction;                    // radians that are added before display
  std::vector<double> phase_of_level;  // the measured response
  double fill_factor = 0;              // of a pixel's area; 0 takes pixels as points

  // A uniform beam, no correction, and 2 pi over the 256 levels.
  explicit Modulator(const Lens& lens);

  // Scales the beam so that the whole focal plane holds power 1.
  void set_beam(Image amplitude);
  // Interpolates between measured points, whose levels ascend. Levels beyond them are never used.
  void set_response(const std::vector<double>& levels, const std::vector<double>& phases);

  // For a Quantiser.
  std::vector<std::uint8_t> level_of_bin() const;
  std::vector<std::uint8_t> quantise(const std::vector<double>& phase) const;
  std::vector<double> phase_shown(const std::vector<std::uint8_t>& levels) const;
  // The share of intensity that the shape of a pixel leaves at a place, in focal pixels.
  double envelope(double x, double y) const;

  // beam exp(i phase), once for each plane, with that plane's defocus.
  template <class Real>
  Buffer<ComplexOf<Real>> light(Device device, const std::vector<double>& phase,
                                std::span<const double> planes) const {
    return lens.defocused<Real>(
        device, planes, [&](Index x, Index y) { return unit_phase(phase[y * beam.width + x]) * beam(x, y); });
  }
  // The field that a phase makes in a window of one plane, with the envelope, on the host.
  std::vector<Complex> focal_field(const std::vector<double>& phase, const Window& window, double z) const;
};

struct Hologram {
  std::vector<double> phase;  // before quantising, without the correction
  std::vector<std::uint8_t> levels;
  std::vector<double> losses;
};

}  // namespace coldfield::optics
