#include "device/runtime_kernel.hpp"

#if COLDFIELD_CUDA
#include <cuda.h>
#include <nvrtc.h>

#include <array>
#include <utility>

#include "core/error.hpp"
#include "device/cuda.hpp"
#include "device/graph.hpp"
#include "device/kernel_cache.hpp"
#include "device/shared_library.hpp"

namespace coldfield::cuda {
namespace {

const std::vector<std::pair<const char*, const char*>>& embedded_headers() {
  static const std::vector<std::pair<const char*, const char*>> headers{
#include "kernel_headers.inc"
  };
  return headers;
}

const SharedLibrary& driver() {
  static const SharedLibrary library("libcuda.so.1");
  return library;
}

// The driver's codes are the runtime's.
void check(CUresult status, const char* action) { cuda::check(static_cast<cudaError_t>(status), action); }

std::string run_nvrtc(const std::string& source, const std::vector<const char*>& options) {
  static const SharedLibrary nvrtc(cat("libnvrtc.so.", CUDA_VERSION / 1000));
  std::vector<const char*> names;
  std::vector<const char*> texts;
  for (const auto& [name, text] : embedded_headers()) {
    names.push_back(name);
    texts.push_back(text);
  }
  nvrtcProgram program = nullptr;
  COLDFIELD_FIND(nvrtc, nvrtcCreateProgram)
  (&program, source.c_str(), "kernel.cu", static_cast<int>(names.size()), texts.data(), names.data());
  const bool compiled = COLDFIELD_FIND(nvrtc, nvrtcCompileProgram)(program, static_cast<int>(options.size()),
                                                                   options.data()) == NVRTC_SUCCESS;
  std::size_t size = 0;
  (compiled ? COLDFIELD_FIND(nvrtc, nvrtcGetCUBINSize) : COLDFIELD_FIND(nvrtc, nvrtcGetProgramLogSize))(
      program, &size);
  std::string result(size, '\0');
  (compiled ? COLDFIELD_FIND(nvrtc, nvrtcGetCUBIN) : COLDFIELD_FIND(nvrtc, nvrtcGetProgramLog))(
      program, result.data());
  COLDFIELD_FIND(nvrtc, nvrtcDestroyProgram)(&program);
  if (!compiled) fail("NVRTC could not compile a kernel; --kernel library needs none. It said:\n", result);
  return result;
}

bool kernels_can_start_early() {
  static const bool can = [] {
    int version = 0;
    cudaDriverGetVersion(&version);
    return limits().compute_capability >= 90 && version >= 12030;  // older drivers cannot capture it
  }();
  return can;
}

}  // namespace

std::string compile(const std::string& source, int compute_capability) {
  const std::string architecture = cat("--gpu-architecture=sm_", compute_capability);
  const std::vector options{architecture.c_str(), "--std=c++20", "--device-as-default-execution-space"};
  std::string key = cat(CUDA_VERSION, join(options, " "), source);
  for (const auto& header : embedded_headers()) key += header.second;
  return cached(key, [&] { return run_nvrtc(source, options); });
}

RuntimeKernel::RuntimeKernel(const std::string& source, int shared_bytes) {
  const std::string code = compile(source, limits().compute_capability);
  cuda::check(cudaFree(nullptr), "starting");  // gives this thread the runtime's context
  CUmodule module = nullptr;
  check(COLDFIELD_FIND(driver(), cuModuleLoadData)(&module, code.data()), "loading a kernel");
  module_.reset(module, COLDFIELD_FIND(driver(), cuModuleUnload));
  CUfunction function = nullptr;
  check(COLDFIELD_FIND(driver(), cuModuleGetFunction)(&function, module, "kernel"), "loading a kernel");
  check(COLDFIELD_FIND(driver(), cuFuncSetAttribute)(
            function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, shared_bytes),
        "reserving shared memory");
  function_ = function;
}

void RuntimeKernel::launch(const LaunchShape& shape, std::vector<void*> arguments) const {
  std::array<CUlaunchAttribute, 2> attributes{};
  unsigned count = 0;
  if (shape.cluster > 1) {
    attributes[count].id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION;
    attributes[count++].value.clusterDim = {static_cast<unsigned>(shape.cluster), 1, 1};
  }
  if (shape.early && kernels_can_start_early()) {
    attributes[count].id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
    attributes[count++].value.programmaticStreamSerializationAllowed = 1;
  }
  const CUlaunchConfig config{static_cast<unsigned>(shape.blocks),
                              1,
                              1,
                              static_cast<unsigned>(shape.threads),
                              1,
                              1,
                              static_cast<unsigned>(shape.shared_bytes),
                              Branches::current(),
                              attributes.data(),
                              count};
  static auto* const launch = COLDFIELD_FIND(driver(), cuLaunchKernelEx);
  check(launch(&config, static_cast<CUfunction>(function_), arguments.data(), nullptr), "launching a kernel");
}

int RuntimeKernel::spilled_bytes() const {
  int bytes = 0;
  COLDFIELD_FIND(driver(), cuFuncGetAttribute)
  (&bytes, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, static_cast<CUfunction>(function_));
  return bytes;
}

}  // namespace coldfield::cuda
#endif
