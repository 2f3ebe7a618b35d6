// The GPU executor for small lattices. A thread keeps a column of four sites, along the last axis, in its
// registers, and shows them to its neighbours in shared memory. On cards with clusters, up to eight blocks
// share a lattice, each holding whole layers of columns.
#include "lattice/executors.hpp"

#ifdef __CUDACC__
#if __CUDA_ARCH__ >= 900
#include <cooperative_groups.h>
#endif

#include <algorithm>

#include "device/cuda.hpp"

namespace coldfield::lattice {
namespace {

constexpr int column_sites = 4;
constexpr int max_threads = 1024;
constexpr int max_blocks = 8;

template <class T>
struct alignas(16) Column : Few<T, column_sites> {};

// What a thread shows to its neighbours.
template <class Real, int Dims>
struct Shown {
  Column<Real> sigma;
  Column<Real> n;
  Column<Real> m;
  Few<Column<Quanta<Real>>, Dims - 1> flux;
  Real top_sigma;  // of the column's last site, which may come before the fourth
  Real top_n;
  Quanta<Real> top_flux;
};

template <class Real, int Dims>
struct alignas(16) Padded : Shown<Real, Dims> {
  int4 padding;
};

// An odd multiple of 16 bytes avoids bank conflicts.
template <class Real, int Dims>
using Slot = std::conditional_t<sizeof(Shown<Real, Dims>) % 32 == 0, Padded<Real, Dims>, Shown<Real, Dims>>;

template <bool Clustered>
__device__ void barrier() {
#if __CUDA_ARCH__ >= 900
  if constexpr (Clustered) return cooperative_groups::this_cluster().sync();
#endif
  __syncthreads();
}

template <bool Clustered, class T>
__device__ const T* in_block(const T* local, [[maybe_unused]] int block) {
#if __CUDA_ARCH__ >= 900
  if constexpr (Clustered) return cooperative_groups::this_cluster().map_shared_rank(local, block);
#endif
  return local;
}

// Threads are ordered as (layer, row, x), and `blocks` adjacent blocks hold one member.
template <class Real, int Dims, bool Clustered>
__global__ void __launch_bounds__(max_threads)
    resident_kernel(const Steps<Real> steps, const Fields<Real> fields, int blocks) {
  extern __shared__ int4 shared_memory[];
  auto* slots = reinterpret_cast<Slot<Real, Dims>*>(shared_memory);
  constexpr int last_axis = Dims - 1;
  const Geometry geometry = steps.geometry;
  const int plane_sites = geometry.width * geometry.rows;
  const int layers = (geometry.planes + column_sites - 1) / column_sites;
  const int block_layers = blockDim.x / plane_sites;
  const int in_plane = threadIdx.x % plane_sites;
  const int layer = blockIdx.x % blocks * block_layers + threadIdx.x / plane_sites;
  const int height = min(column_sites, geometry.planes - layer * column_sites);  // at most 0 if idle

  auto& own = slots[threadIdx.x];
  const int x = in_plane % geometry.width;
  const int y = in_plane / geometry.width;
  Few<const Slot<Real, Dims>*, Dims> behind;
  Few<const Slot<Real, Dims>*, Dims> ahead;
  behind[0] = &own + (before(x, geometry.width) - x);
  ahead[0] = &own + (after(x, geometry.width) - x);
  behind[1] = &own + Index{before(y, geometry.rows) - y} * geometry.width;
  ahead[1] = &own + Index{after(y, geometry.rows) - y} * geometry.width;
  const auto in_layer = [&](int other) {
    other %= layers;
    return in_block<Clustered>(slots + (other % block_layers * plane_sites + in_plane), other / block_layers);
  };
  behind[last_axis] = in_layer(layer + layers - 1);
  ahead[last_axis] = in_layer(layer + 1);

  const Member<Real> member = steps.members[blockIdx.x / blocks];
  const int first_site = layer * column_sites * plane_sites + in_plane;
  const Index first = blockIdx.x / blocks * geometry.sites() + first_site;
  Column<Real> sigma{};
  Column<Quanta<Real>> quanta{};
  Few<Momenta<Real, Dims>, column_sites> momenta{};
#pragma unroll
  for (int s = 0; s < column_sites; ++s) {
    if (s >= height) break;
    sigma[s] = fields.sigma[first + s * geometry.plane_sites()];
    quanta[s] = fields.n[first + s * geometry.plane_sites()];
    momenta[s] = fields.template momenta<Dims>(first + s * geometry.plane_sites());
  }
  const auto top = [height](const auto& column) {
    return height > 3 ? column[3] : height > 2 ? column[2] : height > 1 ? column[1] : column[0];
  };
  const auto above = [height](const Column<Real>& column, int s, Real beyond) {
    return s + 1 < column_sites && s + 1 < height ? column[(s + 1) % column_sites] : beyond;
  };

  for (int step = 0; step < steps.count; ++step) {
    const Rule<Real, Dims> rule = steps.template rule<Dims>(member, step);
    Column<Real> n;
    for (int s = 0; s < column_sites; ++s) n[s] = rule.density(quanta[s]);
    own.sigma = sigma;
    own.n = n;
    own.top_sigma = top(sigma);
    own.top_n = top(n);
    barrier<Clustered>();

    const auto stars = [&](const Column<Real>& column, auto shown, Real below) {
      Few<Star<Real, Dims>, column_sites> result;
      const Real beyond = (ahead[last_axis]->*shown)[0];
      for (int axis = 0; axis < last_axis; ++axis) {
        const Column<Real> back = behind[axis]->*shown;
        const Column<Real> front = ahead[axis]->*shown;
        for (int s = 0; s < column_sites; ++s) {
          result[s].behind[axis] = back[s];
          result[s].ahead[axis] = front[s];
        }
      }
      for (int s = 0; s < column_sites; ++s) {
        result[s].here = column[s];
        result[s].behind[last_axis] = s == 0 ? below : result[max(s - 1, 0)].here;
        result[s].ahead[last_axis] = above(column, s, beyond);
      }
      return result;
    };
    const auto sigma_stars = stars(sigma, &Shown<Real, Dims>::sigma, behind[last_axis]->top_sigma);
    const auto n_stars = stars(n, &Shown<Real, Dims>::n, behind[last_axis]->top_n);
    Column<Real> force;
    Column<Real> m;
    for (int s = 0; s < column_sites; ++s) {
      const Gradient<Real> gradient = rule.gradient(sigma_stars[s], n_stars[s]);
      force[s] = gradient.sigma;
      m[s] = gradient.n;
    }
    own.m = m;
    barrier<Clustered>();

    const Noise noise = steps.noise(member, step);
    Few<Column<Real>, last_axis> m_beside;
    for (int axis = 0; axis < last_axis; ++axis) m_beside[axis] = ahead[axis]->m;
    const Real m_beyond = ahead[last_axis]->m[0];
    Few<Column<Quanta<Real>>, Dims> flux;
#pragma unroll
    for (int s = 0; s < column_sites; ++s) {
      Few<Real, Dims> m_ahead;
      for (int axis = 0; axis < last_axis; ++axis) m_ahead[axis] = m_beside[axis][s];
      m_ahead[last_axis] = above(m, s, m_beyond);
      const auto outflow = rule.advance(sigma[s], momenta[s], quanta[s], {force[s], m[s]}, m_ahead,
                                        noise.normals<Real>(first_site + s * plane_sites));
      quanta[s] -= rule.total(outflow);
      for (int axis = 0; axis < Dims; ++axis) flux[axis][s] = outflow[axis];
    }
    for (int axis = 0; axis < last_axis; ++axis) own.flux[axis] = flux[axis];
    own.top_flux = top(flux[last_axis]);
    barrier<Clustered>();

    for (int axis = 0; axis < last_axis; ++axis) flux[axis] = behind[axis]->flux[axis];
    for (int s = column_sites - 1; s > 0; --s) flux[last_axis][s] = flux[last_axis][s - 1];
    flux[last_axis][0] = behind[last_axis]->top_flux;
    for (int s = 0; s < column_sites; ++s) {
      Few<Quanta<Real>, Dims> arriving;
      for (int axis = 0; axis < Dims; ++axis) arriving[axis] = flux[axis][s];
      quanta[s] += rule.inflow(arriving);
    }
  }

#pragma unroll
  for (int s = 0; s < column_sites; ++s) {
    if (s >= height) break;
    fields.store(first + s * geometry.plane_sites(), sigma[s], momenta[s]);
    fields.n[first + s * geometry.plane_sites()] = quanta[s];
  }
  if constexpr (Clustered) barrier<true>();  // no block may leave while another reads its memory
}

Index block_threads(const Geometry& geometry, int blocks) {
  return geometry.plane_sites() * ceil_div(ceil_div(geometry.planes, column_sites), blocks);
}

template <class Real, int Dims>
bool has_clusters() {
  cudaFuncAttributes attributes{};
  cuda::check(cudaFuncGetAttributes(&attributes, resident_kernel<Real, Dims, true>), "loading a kernel");
  return attributes.ptxVersion >= 90 && cuda::limits().compute_capability >= 90;
}

}  // namespace

template <class Real, int Dims>
std::optional<int> resident_blocks(const Geometry& geometry, Index members, const Launch& launch) {
  const cuda::Limits& limits = cuda::limits();
  const Index room = std::min<Index>(max_threads, limits.shared_bytes_per_block / sizeof(Slot<Real, Dims>));
  std::optional<int> best;
  Index least_cost = 0;
  for (int blocks = 1; blocks <= max_blocks && !launch.streaming; ++blocks) {
    const Index threads = block_threads(geometry, blocks);
    if (threads > room || (launch.blocks > 0 && blocks != launch.blocks)) continue;
    // Once the card is full, streaming is faster than large clusters.
    const bool crowded = members * blocks > limits.multiprocessors && blocks > (sizeof(Real) == 4 ? 4 : 1);
    if (crowded && launch.blocks == 0) continue;
    // The time of a step, in threads on the busiest multiprocessor. A cluster's barriers cost about 500.
    const Index cost = ceil_div(members * blocks, limits.multiprocessors) * threads + (blocks > 1 ? 500 : 0);
    if ((best && cost * 5 >= least_cost * 4) || (blocks > 1 && !has_clusters<Real, Dims>())) continue;
    best = blocks;
    least_cost = cost;
  }
  return best;
}

template <class Real, int Dims>
void step_resident(const Steps<Real>& steps, const Fields<Real>& fields, int blocks) {
  const auto kernel = blocks > 1 ? resident_kernel<Real, Dims, true> : resident_kernel<Real, Dims, false>;
  cudaLaunchAttribute cluster{.id = cudaLaunchAttributeClusterDimension};
  cluster.val.clusterDim = {static_cast<unsigned>(blocks), 1, 1};
  const Index threads = block_threads(steps.geometry, blocks);
  const cudaLaunchConfig_t config{.gridDim = dim3(steps.member_count * blocks),
                                  .blockDim = dim3(threads),
                                  .dynamicSmemBytes = threads * sizeof(Slot<Real, Dims>),
                                  .stream = cudaStreamPerThread,
                                  .attrs = &cluster,
                                  .numAttrs = blocks > 1 ? 1U : 0U};
  cuda::check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                   cuda::limits().shared_bytes_per_block),
              "reserving shared memory");
  cuda::check(cudaLaunchKernelEx(&config, kernel, steps, fields, blocks), "launching a kernel");
}

#define INSTANTIATE(Real, Dims)                                                                   \
  template std::optional<int> resident_blocks<Real, Dims>(const Geometry&, Index, const Launch&); \
  template void step_resident<Real, Dims>(const Steps<Real>&, const Fields<Real>&, int);
COLDFIELD_EACH_LATTICE(INSTANTIATE)

}  // namespace coldfield::lattice
#endif
