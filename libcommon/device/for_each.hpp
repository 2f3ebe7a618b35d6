// Runs a kernel over an index space on either device. Include it from .cu files only.
//
// A kernel is a struct with a COLDFIELD_HD call operator. It is not a lambda because nvcc calls a
// host/device lambda through a pointer on the host, which stops inlining and vectorisation.
// Calls must be independent of each other. GPU launches return at once.
#pragma once

#include <algorithm>

#include "core/shape.hpp"
#include "device/cuda.hpp"
#include "device/device.hpp"

#if COLDFIELD_CUDA && !defined(__CUDACC__) && !defined(__clang_analyzer__)
#error "Kernels belong in .cu files"
#endif

namespace coldfield {
namespace detail {

constexpr int block_threads = 256;
// The CPU's share of work. Fixed, so that sums do not depend on the thread count.
constexpr Index cpu_chunk = 4096;

#ifdef __CUDACC__
template <class Kernel>
__global__ void __launch_bounds__(block_threads) for_each_kernel(Index count, Kernel kernel) {
  const Index i = Index{blockIdx.x} * block_threads + threadIdx.x;
  if (i < count) kernel(i);
}
#endif

template <class Kernel>
struct AtPoint {
  Shape shape;
  Kernel kernel;
  COLDFIELD_HD auto operator()(Index i) const { return kernel(shape.point(i)); }
};

// Calls visit(first point, length) for each stretch of a row within the indices [begin, end).
template <class Visit>
void for_each_row(const Shape& shape, Index begin, Index end, Visit visit) {
  while (begin < end) {
    const Point first = shape.point(begin);
    const Index length = std::min(shape.points.x - first.at.x, end - begin);
    visit(first, length);
    begin += length;
  }
}

COLDFIELD_HD Point along_row(const Point& first, Index i) {
  return {{first.at.x + i, first.at.y, first.at.z}, first.member, first.index + i};
}

// Calls visit(begin, end) for chunks of [0, count), on all CPU threads if there are enough chunks.
template <class Visit>
void for_each_chunk(Index count, Visit visit) {
#pragma omp parallel for schedule(static) if (count > cpu_chunk)
  for (Index begin = 0; begin < count; begin += cpu_chunk) visit(begin, std::min(begin + cpu_chunk, count));
}

}  // namespace detail

// kernel(i) for 0 <= i < count
template <class Kernel>
void for_each([[maybe_unused]] Device device, Index count, const Kernel& kernel) {
  if (count <= 0) return;
#ifdef __CUDACC__
  if (device == Device::gpu) {
    detail::for_each_kernel<<<ceil_div(count, detail::block_threads), detail::block_threads>>>(count, kernel);
    return cuda::check_launch();
  }
#endif
  detail::for_each_chunk(count, [&](Index begin, Index end) {
    const Kernel local = kernel;  // a copy that stores cannot alias
#pragma GCC ivdep
    for (Index i = begin; i < end; ++i) local(i);
  });
}

// kernel(Point) for each point of the shape
template <class Kernel>
void for_each_point(Device device, const Shape& shape, const Kernel& kernel) {
  if (device == Device::gpu) return for_each(device, shape.size(), detail::AtPoint<Kernel>{shape, kernel});
  detail::for_each_chunk(shape.size(), [&](Index begin, Index end) {
    const Kernel local = kernel;
    detail::for_each_row(shape, begin, end, [&](const Point first, const Index length) {
#pragma GCC ivdep
      for (Index i = 0; i < length; ++i) local(detail::along_row(first, i));
    });
  });
}

}  // namespace coldfield
