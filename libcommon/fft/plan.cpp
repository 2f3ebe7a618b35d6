#include "fft/plan.hpp"

#include <fftw3.h>

#include <array>
#include <functional>
#include <map>
#include <numeric>

#include "core/error.hpp"
#include "device/buffer.hpp"
#include "device/cuda.hpp"
#include "device/shared_library.hpp"

#if COLDFIELD_CUDA
#include <cufft.h>
#include <cufftXt.h>
#endif

namespace coldfield::fft {
namespace {

template <class Real>
struct Fftw {
  static constexpr auto plan = fftw_plan_guru64_dft;
  static constexpr auto execute = fftw_execute_dft;
  static constexpr auto destroy = fftw_destroy_plan;
  using Handle = fftw_plan;
  using Number = fftw_complex;
};

template <>
struct Fftw<float> {
  static constexpr auto plan = fftwf_plan_guru64_dft;
  static constexpr auto execute = fftwf_execute_dft;
  static constexpr auto destroy = fftwf_destroy_plan;
  using Handle = fftwf_plan;
  using Number = fftwf_complex;
};

#if COLDFIELD_CUDA
const SharedLibrary& cufft() {
  static const SharedLibrary library(cat("libcufft.so.", CUFFT_VER_MAJOR));
  return library;
}

void check(cufftResult status) {
  if (status == CUFFT_ALLOC_FAILED)
    fail("cuFFT ran out of GPU memory; use fewer points, or sizes with small factors");
  if (status != CUFFT_SUCCESS)
    fail("cuFFT failed with code ", static_cast<int>(status), "; try --device cpu");
}

struct GpuProblem {
  std::vector<Index> extents;
  Index batch;
  Index pitch;
  bool in_place;
  cufftType type;

  auto operator<=>(const GpuProblem&) const = default;
};

// Planning takes longer than a small transform, so a thread keeps the plans that hold little memory.
std::shared_ptr<const cufftHandle> gpu_plan(const GpuProblem& problem) {
  constexpr std::size_t little_bytes = std::size_t{1} << 22;
  constexpr std::size_t most_kept = 64;
  // Never destroyed, as CUDA may have shut down by then.
  thread_local auto& kept = *new std::map<GpuProblem, std::shared_ptr<const cufftHandle>>();
  if (const auto found = kept.find(problem); found != kept.end()) return found->second;

  cufftHandle created = 0;
  check(COLDFIELD_FIND(cufft(), cufftCreate)(&created));
  const std::shared_ptr<const cufftHandle> plan(new cufftHandle(created), [](const cufftHandle* handle) {
    COLDFIELD_FIND(cufft(), cufftDestroy)(*handle);
    delete handle;
  });
  std::vector<long long> sizes(problem.extents.begin(), problem.extents.end());  // NOLINT(google-runtime-int)
  auto* embedding = problem.in_place ? nullptr : sizes.data();
  std::size_t work_bytes = 0;
  check(COLDFIELD_FIND(cufft(), cufftMakePlanMany64)(*plan, static_cast<int>(sizes.size()), sizes.data(),
                                                     embedding, 1, problem.pitch, embedding, 1, problem.pitch,
                                                     problem.type, problem.batch, &work_bytes));
  check(COLDFIELD_FIND(cufft(), cufftSetStream)(*plan, cudaStreamPerThread));
  if (work_bytes <= little_bytes && kept.size() < most_kept) kept[problem] = plan;
  return plan;
}
#endif

}  // namespace

template <class Real>
struct Plan<Real>::Handles {
  std::array<typename Fftw<Real>::Handle, 2> cpu{};
  std::shared_ptr<const int> gpu;
};

template <class Real>
Plan<Real>::Plan(Device device, const std::vector<Index>& extents, Index batch) {
  make(device, extents, batch, std::reduce(extents.begin(), extents.end(), Index{1}, std::multiplies()),
       true);
}

template <class Real>
Plan<Real>::Plan(Device device, Index points, Index batch, Index pitch) {
  make(device, {points}, batch, pitch, false);
}

template <class Real>
void Plan<Real>::make([[maybe_unused]] Device device, const std::vector<Index>& extents, Index batch,
                      Index pitch, bool in_place) {
  handles_ = std::make_unique<Handles>();
  const int rank = static_cast<int>(extents.size());
#if COLDFIELD_CUDA
  if (device == Device::gpu) {
    handles_->gpu = gpu_plan({extents, batch, pitch, in_place, sizeof(Real) == 8 ? CUFFT_Z2Z : CUFFT_C2C});
    return;
  }
#endif
  std::vector<fftw_iodim64> axes(rank);
  Index size = 1;
  for (int axis = rank - 1; axis >= 0; --axis) {
    axes[axis] = {extents[axis], size, size};
    size *= extents[axis];
  }
  const fftw_iodim64 repeats{batch, pitch, pitch};
  Buffer<ComplexOf<Real>> aligned(Device::cpu, 128);  // an estimated plan looks only at the address
  auto* data = reinterpret_cast<typename Fftw<Real>::Number*>(aligned.data());
  for (const int sign : {FFTW_FORWARD, FFTW_BACKWARD}) {
    handles_->cpu[sign == FFTW_BACKWARD] = Fftw<Real>::plan(rank, axes.data(), 1, &repeats, data,
                                                            in_place ? data : data + 64, sign, FFTW_ESTIMATE);
  }
}

template <class Real>
Plan<Real>::~Plan() {
  for (const auto plan : handles_->cpu) {
    if (plan != nullptr) Fftw<Real>::destroy(plan);
  }
}

template <class Real>
void Plan<Real>::run(Direction direction, ComplexOf<Real>* from, ComplexOf<Real>* to) const {
  const bool backward = direction == Direction::backward;
#if COLDFIELD_CUDA
  if (handles_->gpu) {
    static auto* const execute = COLDFIELD_FIND(cufft(), cufftXtExec);
    return check(execute(*handles_->gpu, from, to, backward ? CUFFT_INVERSE : CUFFT_FORWARD));
  }
#endif
  using Number = typename Fftw<Real>::Number;
  Fftw<Real>::execute(handles_->cpu[backward], reinterpret_cast<Number*>(from),
                      reinterpret_cast<Number*>(to));
}

template class Plan<float>;
template class Plan<double>;

}  // namespace coldfield::fft
