// The CUDA runtime, for code that exists only on the GPU path. Guard such code with `#if COLDFIELD_CUDA`.
#pragma once

#if COLDFIELD_CUDA
#include <cuda_runtime.h>
#endif

#include "core/portable.hpp"

namespace coldfield::cuda {

struct Limits {
  int compute_capability;  // 90 for 9.0
  int multiprocessors;
  int shared_bytes_per_block;  // after opting in
  int shared_bytes_per_multiprocessor;
  int threads_per_multiprocessor;
  Index l2_bytes;
};

#if COLDFIELD_CUDA
const Limits& limits();

// Throws an Error that names `action`, unless `status` is success.
void check(cudaError_t status, const char* action);

inline void check_launch() { check(cudaGetLastError(), "launching a kernel"); }
#endif

}  // namespace coldfield::cuda
