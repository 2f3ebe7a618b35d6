// What a state file holds in /observables.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "frontend/gpe/term.hpp"
#include "gpe/observables.hpp"

namespace coldfield::frontend {

struct Series {
  std::string name;
  std::string units;
  std::vector<double> values;
};

// In the file's units, with t first. `component_records` is (record, component), or empty for a single one.
std::vector<Series> observable_series(const Grid& grid, const Terms& terms,
                                      const std::vector<gpe::Observables>& records,
                                      std::span<const gpe::ComponentObservables> component_records);
// The same, without meaningful values.
std::vector<Series> blank_series(const Grid& grid, const Terms& terms, Index records);

}  // namespace coldfield::frontend
