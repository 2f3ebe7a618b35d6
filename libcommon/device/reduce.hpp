// Deterministic reductions on either device. Include it from .cu files only.
//
// A kernel returns any plain type T for which T{} is the identity and += combines, such as double,
// Sums or Maximum. It is called once an index and may also write. The order of additions depends only on
// the device and the shape, never on the thread count or on timing.
#pragma once

#include <type_traits>
#include <vector>

#include "device/buffer.hpp"
#include "device/for_each.hpp"
#include "device/sums.hpp"

namespace coldfield {
namespace detail {

// The calling thread's GPU memory for partial results. Its address never changes, so graphs may hold it.
constexpr Index most_reduction_blocks = 1024;
constexpr Index partial_bytes = Index{2} << 20;
struct ReductionScratch {
  unsigned finished[most_reduction_blocks];  // NOLINT(*-avoid-c-arrays): blocks of each group; 0 at rest
  alignas(16) char partial[partial_bytes];   // NOLINT(*-avoid-c-arrays)
};
ReductionScratch* reduction_scratch();

template <class Kernel>
struct AtIndex {
  Kernel kernel;
  COLDFIELD_HD auto operator()(const Point& point) const { return kernel(point.index); }
};

#ifdef __CUDACC__
// Lane 0 gets the warp's total.
template <class T>
__device__ T warp_total(T total) {
  constexpr int word_count = sizeof(T) / sizeof(int);
  static_assert(word_count * sizeof(int) == sizeof(T));
  for (int distance = 16; distance > 0; distance /= 2) {
    int words[word_count];  // NOLINT(*-avoid-c-arrays)
    memcpy(words, &total, sizeof(T));
    for (int& word : words) word = __shfl_down_sync(0xffffffffU, word, distance);
    T other;
    memcpy(&other, words, sizeof(T));
    total += other;
  }
  return total;
}

// Thread 0 gets the block's total.
template <class T>
__device__ T block_total(T total) {
  __shared__ alignas(T) char storage[block_threads / 32 * sizeof(T)];  // NOLINT(*-avoid-c-arrays)
  T* warps = reinterpret_cast<T*>(storage);
  total = warp_total(total);
  if (threadIdx.x % 32 == 0) warps[threadIdx.x / 32] = total;
  __syncthreads();
  if (threadIdx.x == 0) {
    for (unsigned warp = 1; warp < blockDim.x / 32; ++warp) total += warps[warp];
  }
  return total;
}

// Block (group, part) sums its share of kernel(i) over the group's `count` indices. The last part to end
// adds up all of them, in their own order.
template <class T, class Kernel>
__global__ void __launch_bounds__(block_threads)
    reduce_kernel(Index count, Kernel kernel, T* totals, ReductionScratch* scratch) {
  T total{};
  for (Index i = Index{blockIdx.y} * blockDim.x + threadIdx.x; i < count;
       i += Index{gridDim.y} * blockDim.x) {
    total += kernel(blockIdx.x * count + i);
  }
  total = block_total(total);
  if (gridDim.y > 1) {
    T* partial = reinterpret_cast<T*>(scratch->partial) + blockIdx.x * gridDim.y;
    bool last = false;
    if (threadIdx.x == 0) {
      partial[blockIdx.y] = total;
      __threadfence();
      last = atomicInc(&scratch->finished[blockIdx.x], gridDim.y - 1) == gridDim.y - 1;
      __threadfence();
    }
    if (__syncthreads_or(last) == 0) return;
    total = T{};
    for (unsigned part = threadIdx.x; part < gridDim.y; part += blockDim.x) total += partial[part];
    total = block_total(total);
  }
  if (threadIdx.x == 0) totals[blockIdx.x] = total;
}

template <class T, class Kernel>
void reduce_on_gpu(Index groups, Index count, const Kernel& kernel, T* totals) {
  const int threads = count > 1024 || (count > 32 && groups < 256) ? block_threads : 32;
  const Index blocks = std::min(most_reduction_blocks, partial_bytes / Index{sizeof(T)});
  const Index parts = count > 1024 ? std::min(count / (2 * block_threads), blocks / groups) : 1;
  reduce_kernel<<<dim3(groups, std::max<Index>(parts, 1)), threads>>>(count, kernel, totals,
                                                                      reduction_scratch());
  cuda::check_launch();
}
#endif

}  // namespace detail

// The kernel that sums an array.
template <class T>
struct Entries {
  const T* values;
  COLDFIELD_HD T operator()(Index i) const { return values[i]; }
};

// totals[member] = the sum of kernel(Point) over that member. `totals` is on the device; nothing waits.
template <class T, class Kernel>
void reduce_members([[maybe_unused]] Device device, const Shape& shape, const Kernel& kernel, T* totals) {
  const Index count = shape.member_size();
#ifdef __CUDACC__
  if (device == Device::gpu) {
    return detail::reduce_on_gpu(shape.members, count, detail::AtPoint<Kernel>{shape, kernel}, totals);
  }
#endif
  const Index chunks = ceil_div(count, detail::cpu_chunk);
  std::vector<T> partial(shape.members * chunks);
#pragma omp parallel for schedule(static) if (shape.size() > detail::cpu_chunk)
  for (Index part = 0; part < shape.members * chunks; ++part) {
    const Kernel local = kernel;
    const Index base = part / chunks * count;
    const Index begin = part % chunks * detail::cpu_chunk;
    T total{};
    detail::for_each_row(shape, base + begin, base + std::min(begin + detail::cpu_chunk, count),
                         [&](const Point first, const Index length) {
                           for (Index i = 0; i < length; ++i) total += local(detail::along_row(first, i));
                         });
    partial[part] = total;
  }
  for (Index member = 0; member < shape.members; ++member) {
    totals[member] = T{};
    for (Index chunk = 0; chunk < chunks; ++chunk) totals[member] += partial[member * chunks + chunk];
  }
}

// totals[g] = the sum of kernel(i) over g count <= i < (g + 1) count. `totals` is on the device.
template <class T, class Kernel>
void reduce_groups(Device device, Index groups, Index count, const Kernel& kernel, T* totals) {
#ifdef __CUDACC__
  if (device == Device::gpu) return detail::reduce_on_gpu(groups, count, kernel, totals);
#endif
  reduce_members(device, Shape{{count, 1, 1}, groups}, detail::AtIndex<Kernel>{kernel}, totals);
}

// Each member's sum of kernel(Point), on the host. It allocates, so loops should use reduce_members.
template <class Kernel>
auto member_totals(Device device, const Shape& shape, const Kernel& kernel) {
  Buffer<std::invoke_result_t<Kernel, Point>> totals(device, shape.members);
  reduce_members(device, shape, kernel, totals.data());
  return totals.to_vector();
}

// The sum of kernel(i) over 0 <= i < count, on the host. It allocates, so loops should use reduce_groups.
template <class Kernel>
auto reduce(Device device, Index count, const Kernel& kernel) {
  Buffer<std::invoke_result_t<Kernel, Index>> total(device, 1);
  reduce_groups(device, 1, count, kernel, total.data());
  return total.to_vector().front();
}

}  // namespace coldfield
