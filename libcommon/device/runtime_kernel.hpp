#pragma once

#if COLDFIELD_CUDA
#include <memory>
#include <string>
#include <vector>

#include "core/portable.hpp"

namespace coldfield::cuda {

// Machine code for CUDA source, by NVRTC and through the cache. It needs no GPU. The source may include the
// headers that CMakeLists.txt embeds.
std::string compile(const std::string& source, int compute_capability);

struct LaunchShape {
  Index blocks = 1;
  int threads = 32;
  int shared_bytes = 0;
  int cluster = 1;
  // The kernel calls gpu::wait_for_previous_kernel(), so it may start before that one has ended.
  bool early = false;
};

// The function `extern "C" __global__ void kernel(...)` of a source, compiled for this machine's card.
class RuntimeKernel {
 public:
  RuntimeKernel(const std::string& source, int shared_bytes);

  // Each argument is the address of a parameter's value.
  void launch(const LaunchShape& shape, std::vector<void*> arguments) const;
  // Bytes that each thread keeps in local memory, because registers ran out.
  int spilled_bytes() const;

 private:
  std::shared_ptr<void> module_;
  void* function_ = nullptr;
};

}  // namespace coldfield::cuda
#endif
