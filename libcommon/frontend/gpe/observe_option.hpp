#pragma once

#include "cli/tool.hpp"
#include "frontend/gpe/evolve_job.hpp"

namespace coldfield::frontend {

// --observe NAME=FORMULA: evolve records the formula's mean over the cloud as /observables/NAME.
class ObserveOption {
 public:
  static constexpr std::size_t max_formulas = 100;

  ObserveOption(cli::Tool& tool, const cli::Option& time);

  void add_recorder(Keepsakes& keep, const StateHeader& start, Index members, bool imaginary) const;

 private:
  std::vector<std::string> definitions_;
};

}  // namespace coldfield::frontend
