#pragma once

#if COLDFIELD_CUDA
#include <vector>

#include "gpe/executor.hpp"
#include "gpe/fused_kernel.hpp"

namespace coldfield::gpe {

// The fused executor with given kernels, one for each axis. Tests and the layout benchmark choose their own.
std::unique_ptr<Executor> make_fused_executor(Operators& operators, Wave& wave,
                                              std::vector<FusedKernel> kernels);

}  // namespace coldfield::gpe
#endif
