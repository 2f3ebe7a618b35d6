// Stores that pass the CPU's caches by. They spare a large output the reading of each line that it replaces.
#pragma once

#include "core/portable.hpp"

namespace coldfield::harmonics {

void stream_copy(double* to, const double* from, Index count);
// Other threads may read what this thread has streamed once this returns.
void finish_streaming();

}  // namespace coldfield::harmonics
