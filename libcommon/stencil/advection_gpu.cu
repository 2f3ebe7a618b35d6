// Advection on the GPU. The weights differ from point to point, so a thread takes one point at a time, and
// finds most of its neighbours in the L1 cache.
#include "stencil/pass.hpp"

#ifdef __CUDACC__
#include <array>

#include "device/cuda.hpp"

namespace coldfield::stencil {
namespace {

constexpr int block_threads = 256;
constexpr int block_planes = 16;

template <int Taps>
__device__ double derivative(const Band& band, int i, const double* point, Index stride) {
  double sum = 0;
  if (band.is_interior(i)) {
    const double* first = point + band.interior.offset * stride;
#pragma unroll
    for (int k = 0; k < Taps; ++k) sum += band.interior.weight[k] * __ldg(first + k * stride);
  } else {
    band.for_each_tap(i, [&](int j, double weight) { sum += weight * __ldg(point + (j - i) * stride); });
  }
  return sum;
}

template <int Taps>
__global__ void __launch_bounds__(block_threads)
    advect(const __grid_constant__ AdvectionPass pass, unsigned across, unsigned down) {
  const Layout& layout = pass.layout;
  const int column = blockIdx.x % across * blockDim.x + threadIdx.x;
  const int y = blockIdx.x / across % down * blockDim.y + threadIdx.y;
  const int begin = blockIdx.x / across / down * block_planes;
  if (column >= layout.width() || y >= layout.points.y) return;
  for (int z = begin; z < min(begin + block_planes, layout.points.z); ++z) {
    const Triple<int> place{column >> (layout.parts - 1), y, z};
    const Index at = z * layout.plane() + Index{y} * layout.width() + column;
    Triple<double> beta{};
#pragma unroll
    for (int axis = 0; axis < 3; ++axis) {
      if (axis < pass.dims) beta[axis] = __ldcs(pass.beta[axis] + (at >> (layout.parts - 1)));
    }
    double total = 0;
#pragma unroll
    for (int axis = 0; axis < 3; ++axis) {
      if (axis >= pass.dims) break;
      const Term& term = (AdvectionPass::leans_up(beta[axis]) ? pass.up : pass.down).term(axis);
      total +=
          beta[axis] * derivative<Taps>(term.band, place[axis], pass.up.x.input + at, layout.stride(axis));
    }
    __stcs(pass.up.values + at, total);
  }
}

}  // namespace

void run_on_gpu(const AdvectionPass& pass) {
  constexpr std::array kernels{advect<3>, advect<5>, advect<7>, advect<9>};
  const dim3 block = pass.dims == 1 ? dim3(block_threads) : dim3(32, block_threads / 32);
  const Index across = ceil_div(pass.layout.width(), block.x);
  const Index down = ceil_div(pass.layout.points.y, block.y);
  const auto kernel = kernels[pass.up.x.band.interior.taps / 2 - 1];
  kernel<<<ceil_div(pass.layout.points.z, block_planes) * across * down, block>>>(pass, across, down);
  cuda::check_launch();
}

}  // namespace coldfield::stencil
#endif
