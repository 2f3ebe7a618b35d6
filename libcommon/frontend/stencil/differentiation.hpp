// What `differentiate` does: operators on the frames of datasets, written to a file.
#pragma once

#include <string>
#include <vector>

#include "cli/tool.hpp"
#include "frontend/stencil/sampled_array.hpp"

namespace coldfield::frontend {

struct DifferentiationOptions {
  std::vector<std::string> inputs;  // FILE:/name, one for each component
  std::string operators;
  MeshOptions mesh;
  stencil::Scheme scheme;
  std::vector<std::string> boundaries;  // one for all components, or one for each
  std::vector<std::string> beta;
};

// Returns a line that says what it wrote.
std::string differentiate(cli::Tool& tool, const DifferentiationOptions& options, const io::OutputFile& file);

}  // namespace coldfield::frontend
