#pragma once

#include <functional>

#include "gpe/bogoliubov.hpp"

namespace coldfield::gpe {

// Finds the modes on a grid with half the points, and returns what writes them on this one as starts. It is
// empty unless that grid resolves the state, the potential and each mode, and all of them are stable.
std::function<void(const optimize::Fields&)> coarse_modes(Operators& operators, const Grid& grid,
                                                          const BogoliubovModes& stationary,
                                                          BogoliubovSettings settings);

}  // namespace coldfield::gpe
