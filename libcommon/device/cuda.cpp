#include "device/cuda.hpp"

#if COLDFIELD_CUDA
#include "core/error.hpp"

namespace coldfield::cuda {

void check(cudaError_t status, const char* action) {
  if (status != cudaSuccess) {
    fail("CUDA failed while ", action, ": ", cudaGetErrorString(status), "; --device cpu avoids the GPU");
  }
}

const Limits& limits() {
  const auto read = [](cudaDeviceAttr attribute) {
    int value = 0;
    check(cudaDeviceGetAttribute(&value, attribute, 0), "reading the GPU's limits");
    return value;
  };
  static const Limits found{
      10 * read(cudaDevAttrComputeCapabilityMajor) + read(cudaDevAttrComputeCapabilityMinor),
      read(cudaDevAttrMultiProcessorCount),
      read(cudaDevAttrMaxSharedMemoryPerBlockOptin),
      read(cudaDevAttrMaxSharedMemoryPerMultiprocessor),
      read(cudaDevAttrMaxThreadsPerMultiProcessor),
      read(cudaDevAttrL2CacheSize)};
  return found;
}

}  // namespace coldfield::cuda
#endif
