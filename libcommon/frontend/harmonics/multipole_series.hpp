// What `analyze-multipoles` does: the multipoles of each frame of a density, written to a file.
#pragma once

#include <string>

#include "cli/tool.hpp"

namespace coldfield::frontend {

struct MultipoleOptions {
  std::string input;  // a state file, or FILE:/name
  int lmax = 4;
  std::string centre;
  std::string spacing;
  std::string fit;  // "l,m", or empty
  bool no_profiles = false;
};

// Returns a line that sums up the result.
std::string analyze_multipoles(cli::Tool& tool, const MultipoleOptions& options, const io::OutputFile& file);

}  // namespace coldfield::frontend
