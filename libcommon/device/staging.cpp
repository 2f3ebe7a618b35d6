#include "device/staging.hpp"

#include "device/cuda.hpp"

namespace coldfield {

std::shared_ptr<void> allocate_staging([[maybe_unused]] Device device, std::size_t bytes) {
  require_memory(Device::cpu, static_cast<double>(bytes), "an output buffer");
#if COLDFIELD_CUDA
  if (device == Device::gpu) {
    void* memory = nullptr;
    cuda::check(cudaMallocHost(&memory, bytes), "locking host memory");
    return {memory, cudaFreeHost};
  }
#endif
  return {allocate(Device::cpu, bytes), [](void* memory) { release(Device::cpu, memory); }};
}

}  // namespace coldfield
