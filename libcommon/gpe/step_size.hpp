#pragma once

#include <vector>

#include "gpe/observables.hpp"

namespace coldfield::gpe {

// The longest real-time step that is both stable and accurate for all members. docs/evolve.md gives the rule.
double default_step(Operators& operators, const std::vector<Observables>& start, double duration, int order);

}  // namespace coldfield::gpe
