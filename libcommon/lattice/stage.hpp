#pragma once

#include <cstdint>

#include "core/portable.hpp"

namespace coldfield::lattice {

// The stages of a run, in order. Each counts its steps from 0.
enum class Stage : std::uint8_t { start, breaking, exchanging, settling, measuring };

// What the counter of the noise has room for.
constexpr Index max_scan_points = Index{1} << 16;
constexpr Index max_replica = (Index{1} << 32) - 1;
constexpr Index max_steps = Index{1} << 44;

}  // namespace coldfield::lattice
