#include "device/device.hpp"

#include <omp.h>

#include "core/error.hpp"
#include "device/cuda.hpp"

namespace coldfield {

std::string gpu_absence() {
#if COLDFIELD_CUDA
  static const std::string reason = []() -> std::string {
    int count = 0;
    const cudaError_t status = cudaGetDeviceCount(&count);
    if (status == cudaErrorInsufficientDriver) return "no NVIDIA driver, or one older than this build's CUDA";
    if (status != cudaSuccess) return cudaGetErrorString(status);
    return cuda::limits().compute_capability < 75 ? "the card's compute capability is below 7.5" : "";
  }();
  return reason;
#else
  return "this build has no CUDA";
#endif
}

bool gpu_available() { return gpu_absence().empty(); }

std::string describe([[maybe_unused]] Device device) {
#if COLDFIELD_CUDA
  if (device == Device::gpu) {
    cudaDeviceProp properties{};
    cuda::check(cudaGetDeviceProperties(&properties, 0), "reading the GPU's name");
    return cat("gpu (", properties.name, ")");
  }
#endif
  return cat("cpu (", cpu_threads(), cpu_threads() == 1 ? " thread)" : " threads)");
}

int cpu_threads() { return omp_get_max_threads(); }

void set_cpu_threads(int threads) { omp_set_num_threads(threads); }

void synchronize([[maybe_unused]] Device device) {
#if COLDFIELD_CUDA
  if (device == Device::gpu) cuda::check(cudaStreamSynchronize(cudaStreamPerThread), "running a kernel");
#endif
}

}  // namespace coldfield
