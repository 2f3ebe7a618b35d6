#include "device/reduce.hpp"

namespace coldfield::detail {

void* reduction_scratch() {
  thread_local Buffer<char> scratch(Device::gpu, reduction_scratch_bytes);
  return scratch.data();
}

}  // namespace coldfield::detail
