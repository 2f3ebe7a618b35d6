// The options of gen-hologram that describe the modulator and the target.
#pragma once

#include "frontend/optics/light_files.hpp"
#include "optics/smooth_hologram.hpp"
#include "optics/spot_hologram.hpp"

namespace coldfield::frontend {

class ModulatorOptions {
 public:
  explicit ModulatorOptions(cli::Tool& tool);

  // Whether lengths are in metres. Otherwise they are in pixels: the modulator's, or the focal plane's.
  bool is_physical() const { return !pixel_.empty(); }
  optics::Modulator read() const;

 private:
  optics::Lens lens() const;
  Image beam(const optics::Lens& lens) const;
  void read_response(optics::Modulator& modulator) const;

  cli::Tool& tool_;
  std::string size_, padded_, pixel_, wavelength_, focal_length_;
  std::string waist_, beam_, lut_, correction_;
  double fill_factor_ = 0;
};

class TargetOptions {
 public:
  explicit TargetOptions(cli::Tool& tool);

  bool has_spots() const { return !spots_.empty(); }
  std::vector<optics::Spot> read_spots(const optics::Lens& lens, bool physical) const;
  optics::SmoothTarget read_pattern(const optics::Modulator& modulator, bool physical) const;

 private:
  cli::Tool& tool_;
  std::string spots_;
  std::vector<std::string> images_;
  std::string formula_;
  std::vector<std::string> parameters_;
  std::string offset_ = "0,0";
  std::string planes_ = "0";
  std::string blur_ = "auto";
  std::string image_pixel_, signal_, signal_image_;
  double efficiency_ = optics::SmoothTarget().efficiency;
};

// A length option: with a unit if the optics are given, else a bare number of pixels.
double parse_extent(const std::string& option, const std::string& text, bool physical);

}  // namespace coldfield::frontend
