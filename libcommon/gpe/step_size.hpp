#pragma once

#include <vector>

#include "gpe/observables.hpp"

namespace coldfield::gpe {

// The phases that the grid's greatest kinetic energy, and the state's typical energy, may turn in a step.
constexpr double stable_phase = 0.6 * pi;
constexpr double accurate_phase(int order) { return order == 2 ? 0.025 : 0.2; }

// The longest real-time step that is both stable and accurate for all members. docs/evolve.md gives the rule.
double default_step(Operators& operators, const std::vector<Observables>& start, double duration, int order);

// How many records show the fastest breathing or swing between components, which fewer would alias.
Index records_for_oscillations(const Operators& operators, const std::vector<Observables>& start,
                               double duration);

}  // namespace coldfield::gpe
