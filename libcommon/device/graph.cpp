#include "device/graph.hpp"

#include <utility>

namespace coldfield {

void Replayed::run([[maybe_unused]] Device device, const std::function<void()>& work) {
#if COLDFIELD_CUDA
  if (device == Device::gpu && std::exchange(has_run_, true)) {
    if (!graph_) {
      cuda::check(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeThreadLocal),
                  "recording kernels");
      work();
      cudaGraph_t recorded = nullptr;
      cuda::check(cudaStreamEndCapture(cudaStreamPerThread, &recorded), "recording kernels");
      cudaGraphExec_t graph = nullptr;
      const cudaError_t status = cudaGraphInstantiate(&graph, recorded);
      cudaGraphDestroy(recorded);
      cuda::check(status, "building a graph");
      graph_.reset(graph, cudaGraphExecDestroy);
    }
    return cuda::check(cudaGraphLaunch(static_cast<cudaGraphExec_t>(graph_.get()), cudaStreamPerThread),
                       "launching a graph");
  }
#endif
  work();
}

#if COLDFIELD_CUDA
namespace cuda {
namespace {

thread_local cudaStream_t current_stream = cudaStreamPerThread;

}  // namespace

Branches::Branches(int count) {
  for (int i = 0; i < count; ++i) {
    cudaStream_t stream = nullptr;
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "making a stream");
    streams_.emplace_back(stream, cudaStreamDestroy);
  }
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "making an event");
  event_.reset(event, cudaEventDestroy);
}

void Branches::run(Index tasks, const std::function<void(Index)>& work) const {
  const auto order = [&](cudaStream_t first, cudaStream_t second) {
    check(cudaEventRecord(event_.get(), first), "ordering streams");
    check(cudaStreamWaitEvent(second, event_.get()), "ordering streams");
  };
  for (const auto& stream : streams_) order(cudaStreamPerThread, stream.get());
  for (Index task = 0; task < tasks; ++task) {
    current_stream = streams_[task % streams_.size()].get();
    work(task);
  }
  current_stream = cudaStreamPerThread;
  for (const auto& stream : streams_) order(stream.get(), cudaStreamPerThread);
}

cudaStream_t Branches::current() { return current_stream; }

}  // namespace cuda
#endif

}  // namespace coldfield
