// Rates a hologram before and after quantising, and writes it. Each function returns the report.
#pragma once

#include "frontend/optics/hologram_options.hpp"

namespace coldfield::frontend {

struct HologramFile {
  io::Group root;
  const optics::Modulator& modulator;
  bool physical;

  std::string write(const optics::Hologram& hologram, const std::vector<optics::Spot>& spots) const;
  std::string write(const optics::Hologram& hologram, const optics::SmoothTarget& target) const;
};

}  // namespace coldfield::frontend
