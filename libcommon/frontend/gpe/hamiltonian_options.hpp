#pragma once

#include <string>
#include <vector>

#include "frontend/gpe/interaction_options.hpp"

namespace coldfield::frontend {

// --potential, --gauge, the interaction and --param. What is not given again is inherited.
class HamiltonianOptions {
 public:
  explicit HamiltonianOptions(cli::Tool& tool);

  const std::vector<std::string>& parameters() const { return parameters_; }
  // `owner` is the file that gave the grid and the inherited terms. It prints what it uses.
  // With `new_parameters`, a --param that no term knows is left for the tool's own formulas.
  Terms resolve(Terms inherited, const Grid& grid, const std::string& owner,
                bool new_parameters = false) const;

 private:
  cli::Tool& tool_;
  std::vector<std::string> potentials_;
  std::vector<std::string> gauges_;
  std::optional<InteractionOptions> interaction_;
  std::vector<std::string> parameters_;
};

}  // namespace coldfield::frontend
