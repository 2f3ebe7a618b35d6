// The CUDA runtime, for code that exists only on the GPU path. Guard such code with `#if COLDFIELD_CUDA`.
#pragma once

#if COLDFIELD_CUDA
#include <cuda_runtime.h>

#include "core/portable.hpp"

namespace coldfield::cuda {

// Throws an Error that names `action`, unless `status` is success.
void check(cudaError_t status, const char* action);

inline void check_launch() { check(cudaGetLastError(), "launching a kernel"); }

struct Limits {
  int compute_capability;  // 90 for 9.0
  int multiprocessors;
  int shared_bytes_per_block;  // after opting in
  int shared_bytes_per_multiprocessor;
  int threads_per_multiprocessor;
  Index l2_bytes;
};

const Limits& limits();

}  // namespace coldfield::cuda
#endif
