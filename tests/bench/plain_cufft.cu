// The strongest ordinary GPU code for the real-time step: two in-place cuFFT transforms and two pointwise
// kernels, replayed as a graph. It shares no numerical code with the library.
//
//   bench-plain-cufft 1024x1024 256x256x256/single ...
//
// For each grid it prints: the name, microseconds a step, microseconds for a copy of psi, and the x width
// after the run that plain_problem.hpp describes.
#include "bench/plain_problem.hpp"
#include "device/buffer.hpp"
#include "device/graph.hpp"

#ifdef __CUDACC__
#include <cufft.h>
#include <cufftXt.h>

namespace coldfield {
namespace {

template <class Real>
__global__ void kick(Index size, ComplexOf<Real>* psi, const Real* potential, Real g, Real dt) {
  const Index i = blockIdx.x * Index{256} + threadIdx.x;
  if (i >= size) return;
  const Real half_turns = -dt * Real(1 / pi) * (potential[i] + g * abs2(psi[i]));
  ComplexOf<Real> phase;
  if constexpr (sizeof(Real) == 8)
    sincospi(half_turns, &phase.im, &phase.re);
  else
    sincospif(half_turns, &phase.im, &phase.re);
  psi[i] = psi[i] * phase;
}

template <class Real>
__global__ void drift(Triple<unsigned> n, ComplexOf<Real>* psi, Triple<const ComplexOf<Real>*> factor) {
  const unsigned in_plane = blockIdx.x * 256 + threadIdx.x;
  if (in_plane >= n.x * n.y) return;
  const Index i = Index{blockIdx.y} * n.x * n.y + in_plane;
  psi[i] = psi[i] * (factor.x[in_plane % n.x] * factor.y[in_plane / n.x] * factor.z[blockIdx.y]);
}

template <class Real>
void measure(const PlainProblem& problem) {
  const auto& box = problem.box;
  const Index size = box.size();
  auto psi = problem.start<Real>().move_to(Device::gpu);
  const auto potential = problem.potential<Real>().move_to(Device::gpu);
  Triple<Buffer<ComplexOf<Real>>> tables;
  for (int axis = 0; axis < 3; ++axis) tables[axis] = problem.kinetic<Real>(axis).move_to(Device::gpu);
  const auto extents = box.extents();
  std::vector<int> sizes(extents.begin(), extents.end());
  cufftHandle plan = 0;
  cufftPlanMany(&plan, box.dims, sizes.data(), nullptr, 1, 0, nullptr, 1, 0,
                sizeof(Real) == 8 ? CUFFT_Z2Z : CUFFT_C2C, 1);
  cufftSetStream(plan, cudaStreamPerThread);
  const Triple<unsigned> n{unsigned(box.points.x), unsigned(box.points.y), unsigned(box.points.z)};

  const auto kick_for = [&](double dt) {
    kick<Real><<<ceil_div(size, 256), 256>>>(size, psi.data(), potential.data(), PlainProblem::g, dt);
  };
  const auto step = [&] {
    cufftXtExec(plan, psi.data(), psi.data(), CUFFT_FORWARD);
    drift<Real><<<dim3(ceil_div(box.points.x * box.points.y, 256), n.z), 256>>>(
        n, psi.data(), {tables.x.data(), tables.y.data(), tables.z.data()});
    cufftXtExec(plan, psi.data(), psi.data(), CUFFT_INVERSE);
    kick_for(problem.dt);
  };
  kick_for(problem.dt / 2);
  for (int i = 0; i < PlainProblem::check_steps; ++i) step();
  const double width = problem.width(psi.copy_to(Device::cpu));

  const Index repeats = std::clamp<Index>(200000000 / size, 2, 200);
  const auto time = [&](const std::function<void()>& work) {
    Replayed graph;
    return median_microseconds([&] {
             graph.run(Device::gpu, [&] {
               for (Index i = 0; i < repeats; ++i) work();
             });
             synchronize(Device::gpu);
           }) /
           static_cast<double>(repeats);
  };
  const double step_time = time(step);
  Buffer<ComplexOf<Real>> copy(Device::gpu, size);
  const double copy_time =
      time([&] { copy_bytes(copy.data(), Device::gpu, psi.data(), Device::gpu, psi.bytes()); });
  cufftDestroy(plan);
  problem.report(step_time, copy_time, width);
}

}  // namespace
}  // namespace coldfield
#endif

int main([[maybe_unused]] int argc, [[maybe_unused]] char** argv) {
  if (!coldfield::gpu_available()) return 1;
#ifdef __CUDACC__
  for (int i = 1; i < argc; ++i) {
    const coldfield::PlainProblem problem(argv[i]);
    problem.single ? coldfield::measure<float>(problem) : coldfield::measure<double>(problem);
  }
#endif
}
