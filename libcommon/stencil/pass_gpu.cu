// The GPU executor. A thread owns a few rows of one column of one output, and marches along z.
//
// It reads each plane once. Neighbours along x and y come from the L1 cache, and the plane's share of the
// next and last `Radius` results goes into a queue of partial sums in registers. The outputs of a pass
// share a block, so they share its cache too.
#include "stencil/pass.hpp"

#ifdef __CUDACC__
#include <algorithm>
#include <array>

#include "device/cuda.hpp"
#include "device/sums.hpp"

namespace coldfield::stencil {
namespace {

constexpr int max_threads = 512;
constexpr int rows_per_thread = 4;

struct Tiling {
  unsigned across;  // tiles along x
  unsigned down;    // and along y
  int planes;       // that a block writes
  int lead;         // planes that it reads before and after those
  int prefetch;     // how many planes ahead it asks the L2 cache for
};

// Band::for_each_tap, unrolled in the interior.
template <int Taps, class Visit>
__device__ __forceinline__ void unrolled_taps(const Band& band, int i, Visit visit) {
  if (!band.is_interior(i)) return band.for_each_tap(i, [&](int j, double weight) { visit(j - i, weight); });
#pragma unroll
  for (int k = 0; k < Taps; ++k) visit(k - Taps / 2, band.interior.weight[k]);
}

// A thread's place in a plane. `f` always points at its first row.
template <int Radius, int Rows>
struct Patch {
  int x;
  int y;
  int last_row;  // later rows lie outside the array, and repeat this one
  int parts;
  int width;

  __device__ Index offset(int row) const { return Index{min(row, last_row)} * width; }

  // sums[r] += X f at row `first` + r
  template <int Count>
  __device__ void add_x(const Band& band, const double* f, int first, Sums<Count>& sums) const {
    unrolled_taps<2 * Radius + 1>(band, x, [&](int step, double weight) {
#pragma unroll
      for (int r = 0; r < Count; ++r) sums[r] += weight * __ldg(f + offset(first + r) + step * parts);
    });
  }

  // sums += Y f, or Y X f if `inner` is X.
  __device__ void add_y(const Band& band, const Band* inner, const double* f, Sums<Rows>& sums) const {
    if (y < Radius || last_row < Rows - 1 + Radius) return add_y_near_face(band, inner, f, sums);
    Sums<Rows + 2 * Radius> window;
    if (inner != nullptr) {
      add_x(*inner, f, -Radius, window);
    } else {
#pragma unroll
      for (int r = 0; r < Rows + 2 * Radius; ++r) window[r] = __ldg(f + Index{r - Radius} * width);
    }
#pragma unroll
    for (int k = 0; k <= 2 * Radius; ++k) {
#pragma unroll
      for (int r = 0; r < Rows; ++r) sums[r] += band.interior.weight[k] * window[r + k];
    }
  }

  __device__ void add_y_near_face(const Band& band, const Band* inner, const double* f,
                                  Sums<Rows>& sums) const {
#pragma unroll 1
    for (int row = 0; row < Rows && row <= last_row; ++row) {
      double sum = 0;
      unrolled_taps<2 * Radius + 1>(band, y + row, [&](int step, double weight) {
        const double* point = f + Index{row + step} * width;
        sum += weight * (inner == nullptr ? __ldg(point) : slow_along(*inner, x, point, parts));
      });
#pragma unroll
      for (int r = 0; r < Rows; ++r) sums[r] += r == row ? sum : 0;
    }
  }

  static __device__ __noinline__ double slow_along(const Band& band, int i, const double* point, int stride) {
    double sum = 0;
    band.for_each_tap(i, [&](int j, double weight) { sum += weight * __ldg(point + Index{j - i} * stride); });
    return sum;
  }

  // The terms along x and y, in the plane whose first row has the index `at`.
  __device__ Sums<Rows> in_plane(const Output& output, bool is_product, Index at) const {
    Sums<Rows> sums;
    const bool nested = is_product && output.z.input == nullptr;
    if (output.y.input != nullptr)
      add_y(output.y.band, nested ? &output.x.band : nullptr, output.y.input + at, sums);
    if (output.x.input != nullptr && !nested) add_x(output.x.band, output.x.input + at, 0, sums);
    return sums;
  }

  // What the band along z acts on, for a row of a plane near a face.
  __device__ double slow_feed(const Output& output, bool is_product, Index at, int row) const {
    const double* point = output.z.input + at + offset(row);
    if (!is_product) return __ldg(point);
    if (output.x.input != nullptr) return slow_along(output.x.band, x, point, parts);
    return slow_along(output.y.band, y + min(row, last_row), point, width);
  }

  __device__ void prefetch(const double* f) const {
#pragma unroll
    for (int r = 0; r < Rows; ++r) asm volatile("prefetch.global.L2 [%0];" ::"l"(f + offset(r)));
  }

  __device__ void store(double* out, const Sums<Rows>& sums) const {
#pragma unroll
    for (int r = 0; r < Rows; ++r) {
      if (r <= last_row) __stcs(out + Index{r} * width, sums[r]);
    }
  }
};

// The partial sums of the planes z - Radius .. z + Radius - 1, before plane z is read.
template <int Radius, int Rows>
struct Queue {
  Sums<Rows> partial[2 * Radius];  // NOLINT(*-avoid-c-arrays)

  // Takes in plane z, with the terms that act within it, and returns the finished plane z - Radius.
  __device__ Sums<Rows> push(const Row& row, const Sums<Rows>& feed, const Sums<Rows>& in_plane) {
    Sums<Rows> done;
    partial[Radius] += in_plane;
#pragma unroll
    for (int k = 0; k <= 2 * Radius; ++k) {
#pragma unroll
      for (int r = 0; r < Rows; ++r) {
        const double sum = row.weight[2 * Radius - k] * feed[r] + (k < 2 * Radius ? partial[k][r] : 0);
        (k == 0 ? done[r] : partial[k - 1][r]) = sum;
      }
    }
    return done;
  }
};

template <int Radius, bool HasProduct, int Rows = rows_per_thread, int Threads = max_threads>
__global__ void __launch_bounds__(Threads) march(const __grid_constant__ Pass pass, Tiling tiling) {
  const Layout& layout = pass.layout;
  const Output& output = pass.outputs[threadIdx.z];
  const bool is_product = HasProduct && output.is_product;
  const int column = blockIdx.x % tiling.across * blockDim.x + threadIdx.x;
  const int y = (blockIdx.x / tiling.across % tiling.down * blockDim.y + threadIdx.y) * Rows;
  const int begin = blockIdx.x / tiling.across / tiling.down * tiling.planes;
  const int end = min(begin + tiling.planes, layout.points.z);
  const int stop = min(end + tiling.lead, layout.points.z);
  const bool inside = column < layout.width() && y < layout.points.y;
  const Patch<Radius, Rows> patch{column / layout.parts, y, layout.points.y - 1 - y, layout.parts,
                                  layout.width()};
  const Index plane = layout.plane();
  Queue<Radius, Rows> queue;

  for (int z = max(begin - tiling.lead, 0); z < stop; ++z) {
    __syncthreads();  // shares no data: it keeps the block's reads together in the cache
    if (!inside) continue;
    const Index at = z * plane + Index{y} * patch.width + column;
    const bool own = z >= begin && z < end;
    if (tiling.prefetch > 0 && z + tiling.prefetch < stop) {
      const Index ahead = at + tiling.prefetch * plane;
      if (output.z.input != nullptr) patch.prefetch(output.z.input + ahead);
      if (output.y.input != nullptr && output.y.input != output.z.input)
        patch.prefetch(output.y.input + ahead);
      if (output.x.input != nullptr && output.x.input != output.y.input)
        patch.prefetch(output.x.input + ahead);
    }
    const bool has_z = output.z.input != nullptr;
    Sums<Rows> feed;
    Sums<Rows> sums;
    if (has_z && !is_product) {
#pragma unroll
      for (int r = 0; r < Rows; ++r) feed[r] = __ldg(output.z.input + at + patch.offset(r));
    }
    if (own || (has_z && is_product)) sums = patch.in_plane(output, is_product, at);
    if (!has_z) {
      if (own) patch.store(output.values + at, sums);
      continue;
    }
    if (is_product) {
      feed = sums;
      sums = {};
    }
    const Sums<Rows> done = queue.push(output.z.band.interior, feed, sums);
    if (z - Radius >= max(begin, Radius)) patch.store(output.values + at - Radius * plane, done);
    if (own && !output.z.band.is_interior(z)) {
      output.z.band.for_each_tap(z, [&](int j, double weight) {
#pragma unroll
        for (int r = 0; r < Rows; ++r)
          sums[r] += weight * patch.slow_feed(output, is_product, at + (j - z) * plane, r);
      });
      patch.store(output.values + at, sums);
    }
  }
}

// A thread a point, in bricks that keep most neighbours in the L1 cache.
template <int Taps>
__global__ void __launch_bounds__(max_threads)
    advect(const __grid_constant__ AdvectionPass pass, Tiling tiling) {
  const Layout& layout = pass.layout;
  const int column = blockIdx.x % tiling.across * blockDim.x + threadIdx.x;
  const int y = blockIdx.x / tiling.across % tiling.down * blockDim.y + threadIdx.y;
  const int begin = blockIdx.x / tiling.across / tiling.down * tiling.planes;
  if (column >= layout.width() || y >= layout.points.y) return;
  for (int z = begin; z < min(begin + tiling.planes, layout.points.z); ++z) {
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
      const Band& band = (AdvectionPass::leans_up(beta[axis]) ? pass.up : pass.down).term(axis).band;
      const Index stride = layout.stride(axis);
      const int lean = band.is_interior(place[axis]) ? Taps / 2 - band.before() : 0;
      const double* f = pass.up.x.input + at + lean * stride;
      double sum = 0;
      unrolled_taps<Taps>(band, place[axis],
                          [&](int step, double weight) { sum += weight * __ldg(f + step * stride); });
      total += beta[axis] * sum;
    }
    __stcs(pass.up.values + at, total);
  }
}

// About `threads` threads, wider where the array has few rows.
dim3 block_shape(Index rows, unsigned threads, unsigned outputs) {
  dim3 block(32, std::max(threads / 32 / outputs, 1U), outputs);
  while (block.y % 2 == 0 && block.y >= 2 * rows) block = dim3(2 * block.x, block.y / 2, outputs);
  return block;
}

template <class AnyPass>
void launch(void (*kernel)(AnyPass, Tiling), const AnyPass& pass, dim3 block, int rows, Tiling tiling) {
  tiling.across = ceil_div(pass.layout.width(), block.x);
  tiling.down = ceil_div(pass.layout.points.y, Index{block.y} * rows);
  const Index blocks = ceil_div(pass.layout.points.z, tiling.planes) * tiling.across * tiling.down;
  kernel<<<blocks, block>>>(pass, tiling);
  cuda::check_launch();
}

}  // namespace

void run_on_gpu(const Pass& pass) {
  constexpr std::array sums{march<1, false>, march<2, false>, march<3, false>, march<4, false>,
                            march<5, false>};
  constexpr std::array products{march<1, true>, march<2, true>, march<3, true>, march<4, true>};
  const bool has_product = std::ranges::any_of(pass.outputs, &Output::is_product);
  const bool has_z = std::ranges::any_of(pass.outputs, [](const Output& o) { return o.z.input != nullptr; });
  const dim3 block =
      block_shape(ceil_div(pass.layout.points.y, rows_per_thread), pass.count == 1 ? 256 : 384, pass.count);
  const Tiling tiling{.planes = has_z ? 64 : 16, .lead = has_z ? pass.radius : 0, .prefetch = 2};
  launch(has_product ? products[pass.radius - 1] : sums[pass.radius - 1], pass, block, rows_per_thread,
         tiling);
}

void run_on_gpu(const AdvectionPass& pass) {
  constexpr std::array kernels{advect<3>, advect<5>, advect<7>, advect<9>};
  launch(kernels[pass.up.x.band.interior.taps / 2 - 1], pass, block_shape(pass.layout.points.y, 256, 1), 1,
         {.planes = 16});
}

}  // namespace coldfield::stencil
#endif
