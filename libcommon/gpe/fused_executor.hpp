#pragma once

#if COLDFIELD_CUDA
#include <vector>

#include "gpe/executor.hpp"
#include "gpe/fused_kernel.hpp"

namespace coldfield::gpe {

struct FusedTuning {
  bool alternate = true;
  Index slab_bytes = 0;
  int branches = 2;
};

// The fused executor with given kernels, one for each axis. Tests and the layout benchmark choose their own.
std::unique_ptr<Executor> make_fused_executor(Operators& operators, Wave& wave,
                                              std::vector<FusedKernel> kernels, FusedTuning tuning = {});

}  // namespace coldfield::gpe
#endif
