// The GPU executor for large lattices: one pass over memory a step. A block marches a tile along the last
// axis, a thread to a site. The three phases of a step follow each other one plane apart, so one barrier a
// plane serves all. Two halo sites on each side recompute what the neighbouring tiles send in.
#include "lattice/executors.hpp"

#ifdef __CUDACC__
#include <algorithm>
#include <utility>

#include "device/cuda.hpp"

namespace coldfield::lattice {
namespace {

// Planes that a block passes before its first result.
constexpr int lead_planes = 3;

// Two blocks then share a multiprocessor, and one works while the other waits at its barrier.
constexpr int max_threads = 512;

// A tile that spans its axis wraps around, and needs no halo.
COLDFIELD_HD int halo(int tile, int side) { return tile < side ? 2 : 0; }
COLDFIELD_HD int with_halo(int tile, int side) { return tile + 2 * halo(tile, side); }

// What the threads show to their neighbours in the plane.
template <class Real, int Dims>
struct Shown {
  using Plane = Few<Real, max_threads>;
  Plane sigma;
  Plane n;
  Plane m;
  Few<Few<Quanta<Real>, max_threads>, Dims - 1> flux;
};

// A thread's place on one axis of the plane.
struct Place {
  int site;
  bool owned;
  int behind;  // in threads
  int ahead;

  __device__ Place(int thread, int tile_number, int tile, int side) {
    const int inner = thread - halo(tile, side);
    site = (tile_number * tile + inner + side) % side;
    owned = inner >= 0 && inner < tile && tile_number * tile + inner < side;
    behind = before(thread, with_halo(tile, side)) - thread;
    ahead = after(thread, with_halo(tile, side)) - thread;
  }
};

struct TileCounts {
  int across;
  int down;
  int deep;

  TileCounts(const Geometry& geometry, const Tiling& tiling)
      : across(ceil_div(geometry.width, tiling.width)),
        down(ceil_div(geometry.rows, tiling.rows)),
        deep(ceil_div(geometry.planes, tiling.planes)) {}
  Index total() const { return Index{across} * down * deep; }
};

template <class Real, int Dims>
__global__ void __launch_bounds__(max_threads, sizeof(Real) == 4 ? 2 : 1)
    streaming_kernel(const Steps<Real> steps, int step, const Fields<Real> source, const Fields<Real> target,
                     const Tiling tiling, const TileCounts counts) {
  __shared__ Few<Shown<Real, Dims>, 2> buffers;
  constexpr int last_axis = Dims - 1;
  const Geometry geometry = steps.geometry;
  const int thread = threadIdx.x;
  const int pitch = with_halo(tiling.width, geometry.width);
  const unsigned tile_row = blockIdx.x / counts.across;
  const unsigned stretch = tile_row / counts.down;
  const unsigned member_index = stretch / counts.deep;
  const Place x(thread % pitch, blockIdx.x % counts.across, tiling.width, geometry.width);
  Few<int, last_axis> behind{{thread + x.behind}};
  Few<int, last_axis> ahead{{thread + x.ahead}};
  unsigned in_plane = x.site;
  bool owned = x.owned;
  if constexpr (Dims == 3) {
    const Place y(thread / pitch, tile_row % counts.down, tiling.rows, geometry.rows);
    behind[1] = thread + y.behind * pitch;
    ahead[1] = thread + y.ahead * pitch;
    in_plane += static_cast<unsigned>(y.site) * geometry.width;
    owned &= y.owned;
  }
  const int begin = stretch % counts.deep * tiling.planes;
  const int end = min(begin + tiling.planes, geometry.planes);
  const Member<Real> member = steps.members[member_index];
  const Rule<Real, Dims> rule = steps.template rule<Dims>(member, step);
  const Noise noise = steps.noise(member, step);
  const Fields<Real> from = source.from(member_index * geometry.sites());
  const Fields<Real> to = target.from(member_index * geometry.sites());
  const auto plane_sites = static_cast<unsigned>(geometry.plane_sites());
  const unsigned last_site = (geometry.planes - 1) * plane_sites + in_plane;
  const auto next_plane = [&](unsigned site) { return site == last_site ? in_plane : site + plane_sites; };

  // At plane `lead`, these are of the planes lead - 1, lead and lead + 1.
  Few<unsigned, 3> site;
  Few<Real, 3> sigma;
  Few<Quanta<Real>, 3> quanta;
  unsigned finished = 0;  // the site in lead - 2
  unsigned fetched = before(before(begin, geometry.planes), geometry.planes) * plane_sites + in_plane;
  for (int k = 0; k < 3; ++k) {
    site[k] = fetched;
    sigma[k] = from.sigma[fetched];
    quanta[k] = from.n[fetched];
    fetched = next_plane(fetched);
  }
  Momenta<Real, Dims> momenta{};   // of lead - 1
  Gradient<Real> gradient{};       // of lead - 1
  Few<Quanta<Real>, Dims> flux{};  // of lead - 2
  Quanta<Real> remaining = 0;      // n of lead - 2 after its outflow
  Quanta<Real> flux_below = 0;     // of lead - 3, along the last axis

#pragma unroll 2
  for (int pass = 0; pass < end - begin + lead_planes; ++pass) {
    const int lead = begin - 1 + pass;
    Real next_sigma = 0;
    Quanta<Real> next_quanta = 0;
    Momenta<Real, Dims> next_momenta{};
    if (lead < end) {
      next_sigma = from.sigma[fetched];
      next_quanta = from.n[fetched];
      next_momenta = from.template momenta<Dims>(site[1]);
    }
    Shown<Real, Dims>& shown = buffers[pass & 1];
    Star<Real, Dims> sigma_star{sigma[1]};
    Star<Real, Dims> n_star{rule.density(quanta[1])};
    shown.sigma[thread] = sigma_star.here;
    shown.n[thread] = n_star.here;
    shown.m[thread] = gradient.n;
    for (int axis = 0; axis < last_axis; ++axis) shown.flux[axis][thread] = flux[axis];
    __syncthreads();

    Few<Real, Dims> m_ahead;
    Few<Quanta<Real>, Dims> arriving;
    for (int axis = 0; axis < last_axis; ++axis) {
      sigma_star.behind[axis] = shown.sigma[behind[axis]];
      sigma_star.ahead[axis] = shown.sigma[ahead[axis]];
      n_star.behind[axis] = shown.n[behind[axis]];
      n_star.ahead[axis] = shown.n[ahead[axis]];
      m_ahead[axis] = shown.m[ahead[axis]];
      arriving[axis] = shown.flux[axis][behind[axis]];
    }
    sigma_star.behind[last_axis] = sigma[0];
    sigma_star.ahead[last_axis] = sigma[2];
    n_star.behind[last_axis] = rule.density(quanta[0]);
    n_star.ahead[last_axis] = rule.density(quanta[2]);
    const Gradient<Real> lead_gradient = rule.gradient(sigma_star, n_star);
    m_ahead[last_axis] = lead_gradient.n;
    arriving[last_axis] = flux_below;
    if (owned && pass >= lead_planes) to.n[finished] = remaining + rule.inflow(arriving);

    if (pass > 0 && lead <= end) {
      flux_below = flux[last_axis];
      flux = rule.advance(sigma[0], momenta, quanta[0], gradient, m_ahead, noise.normals<Real>(site[0]));
      remaining = quanta[0] - rule.total(flux);
      if (owned && pass > 1) to.store(site[0], sigma[0], momenta);
    }
    finished = site[0];
    site = {{site[1], site[2], fetched}};
    fetched = next_plane(fetched);
    sigma = {{sigma[1], sigma[2], next_sigma}};
    quanta = {{quanta[1], quanta[2], next_quanta}};
    momenta = next_momenta;
    gradient = lead_gradient;
  }
}

int tile_threads(const Geometry& geometry, const Tiling& tiling) {
  return with_halo(tiling.width, geometry.width) * with_halo(tiling.rows, geometry.rows);
}

// The cut of a plane that takes the fewest warps. Widths are whole memory sectors.
Tiling cut_plane(const Geometry& geometry, int most_threads) {
  Tiling best{};
  double least_cost = 1e300;
  for (int width = 8; width < geometry.width + 8 && width <= most_threads; width += 8) {
    for (int rows = 1; rows <= std::min(geometry.rows, most_threads / 8); ++rows) {
      const Tiling tiling{std::min(width, geometry.width), rows, geometry.planes};
      const int threads = tile_threads(geometry, tiling);
      if (threads > most_threads) continue;
      // Each row of a tile also touches the sectors on both sides of it.
      const double cost = static_cast<double>(TileCounts(geometry, tiling).total() * ceil_div(threads, 32)) *
                          (1 + 8.0 / tiling.width);
      if (cost >= least_cost) continue;
      best = tiling;
      least_cost = cost;
    }
  }
  return best;
}

}  // namespace

template <class Real, int Dims>
Tiling choose_tiling(const Geometry& geometry, Index members, const Launch& launch) {
  Tiling tiling = cut_plane(geometry, Dims == 2 ? 256 : max_threads);
  if (launch.tile_width > 0) tiling.width = std::min(launch.tile_width, geometry.width);
  if (launch.tile_rows > 0) tiling.rows = std::min(launch.tile_rows, geometry.rows);
  if (launch.tile_planes > 0)
    return {tiling.width, tiling.rows, std::min(launch.tile_planes, geometry.planes)};
  int per_multiprocessor = 0;
  cuda::check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&per_multiprocessor, streaming_kernel<Real, Dims>,
                                                            tile_threads(geometry, tiling), 0),
              "sizing a kernel");
  const Index at_once = Index{std::max(per_multiprocessor, 1)} * cuda::limits().multiprocessors;
  // Long stretches waste fewer lead planes, and short ones leave less of the last wave idle.
  Tiling best = tiling;
  Index least_passes = std::numeric_limits<Index>::max();
  for (tiling.planes = std::min(geometry.planes, 256); tiling.planes > 0; --tiling.planes) {
    const Index waves = ceil_div(TileCounts(geometry, tiling).total() * members, at_once);
    const Index passes = waves * (tiling.planes + lead_planes);
    if (passes >= least_passes) continue;
    best = tiling;
    least_passes = passes;
  }
  return best;
}

template <class Real, int Dims>
void step_streaming(const Steps<Real>& steps, Fields<Real>& fields, Fields<Real>& spare,
                    const Tiling& tiling) {
  const TileCounts counts(steps.geometry, tiling);
  for (int step = 0; step < steps.count; ++step) {
    streaming_kernel<Real, Dims>
        <<<counts.total() * steps.member_count, tile_threads(steps.geometry, tiling)>>>(
            steps, step, fields, spare, tiling, counts);
    std::swap(fields, spare);
  }
  cuda::check_launch();
}

#define INSTANTIATE(Real, Dims)                                                     \
  template Tiling choose_tiling<Real, Dims>(const Geometry&, Index, const Launch&); \
  template void step_streaming<Real, Dims>(const Steps<Real>&, Fields<Real>&, Fields<Real>&, const Tiling&);
COLDFIELD_EACH_LATTICE(INSTANTIATE)

}  // namespace coldfield::lattice
#endif
