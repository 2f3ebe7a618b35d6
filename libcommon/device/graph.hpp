#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "device/cuda.hpp"
#include "device/device.hpp"

namespace coldfield {

// Work that repeats with the same arguments. The GPU runs it directly the first time, which lets it make
// its plans and buffers, and from then on replays a CUDA graph of it, which launches far faster.
class Replayed {
 public:
  // After its first run, `work` must not allocate, wait or copy to the host.
  void run(Device device, const std::function<void()>& work);

 private:
  bool has_run_ = false;
  std::shared_ptr<void> graph_;
};

#if COLDFIELD_CUDA
namespace cuda {

// Streams on which run-time kernels go side by side.
class Branches {
 public:
  explicit Branches(int count);
  // work(i) for 0 <= i < tasks, dealt over the branches. It follows earlier work, and later work follows it.
  void run(Index tasks, const std::function<void(Index)>& work) const;
  // The stream that this thread's run-time kernels go to now.
  static cudaStream_t current();

 private:
  std::vector<std::shared_ptr<CUstream_st>> streams_;
  std::shared_ptr<CUevent_st> event_;
};

}  // namespace cuda
#endif

}  // namespace coldfield
