#pragma once

#include "gpe/local_site.hpp"
#include "gpe/wave.hpp"

namespace coldfield::gpe {

// Applies the pointwise factor to every point of every member.
void propagate_whole_state(Wave& wave, Index members, const LocalFields& fields, const Factor& factor,
                           Device device);

}  // namespace coldfield::gpe
