#include "fft/plan.hpp"

#include <fftw3.h>

#include <array>
#include <functional>
#include <numeric>
#include <optional>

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
#endif

}  // namespace

template <class Real>
struct Plan<Real>::Handles {
  std::array<typename Fftw<Real>::Handle, 2> cpu{};
  std::optional<int> gpu;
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
    std::vector<long long> sizes(extents.begin(), extents.end());  // NOLINT(google-runtime-int)
    auto* embedding = in_place ? nullptr : sizes.data();
    std::size_t work_bytes = 0;
    cufftHandle& plan = handles_->gpu.emplace();
    check(COLDFIELD_FIND(cufft(), cufftCreate)(&plan));
    check(COLDFIELD_FIND(cufft(), cufftMakePlanMany64)(
        plan, rank, sizes.data(), embedding, 1, pitch, embedding, 1, pitch,
        sizeof(Real) == 8 ? CUFFT_Z2Z : CUFFT_C2C, batch, &work_bytes));
    check(COLDFIELD_FIND(cufft(), cufftSetStream)(plan, cudaStreamPerThread));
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
#if COLDFIELD_CUDA
  if (handles_->gpu) COLDFIELD_FIND(cufft(), cufftDestroy)(*handles_->gpu);
#endif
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
