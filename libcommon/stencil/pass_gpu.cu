// The GPU executor. A block marches a tile along z, and copies each plane once, with its halo, into shared
// memory, two planes ahead of its use. All outputs of a pass share the block, and so those copies.
#include "stencil/pass.hpp"

#ifdef __CUDACC__
#include <cuda_pipeline.h>

#include <algorithm>
#include <array>
#include <cstdint>

#include "device/cuda.hpp"
#include "stencil/gpu_walk.hpp"

namespace coldfield::stencil {
namespace {

constexpr int batch = 4;  // copies that a thread starts together

// An input that a block copies, and which of its halos.
struct Source {
  const double* values;
  bool x_halo;
  bool y_halo;
};

// Shared memory holds a table of where each cell comes from, `stages` planes of cells, and the bands' rows.
// A plane is (source, row, column), with the halos.
struct Tiling {
  unsigned across;  // tiles along x
  unsigned down;    // and along y
  int planes;       // that a block writes
  int lead;         // planes that it reads before and after those
  int y_halo;
  int rows;
  int cells;      // rounded up to whole batches
  int stages;     // 2 or 3
  int band_rows;  // for all outputs and axes
  int source_count;
  Source sources[3];                          // NOLINT(*-avoid-c-arrays)
  Triple<int> first_cell[Pass::max_outputs];  // NOLINT(*-avoid-c-arrays): of each term's source

  int shared_bytes() const {
    return static_cast<int>(sizeof(double)) * cells * (stages + 1) +
           static_cast<int>(sizeof(Row)) * band_rows;
  }
};

// Halos wrap around the array, which is what a periodic face needs and no other reads.
template <int Radius>
__device__ void list_cells(const Layout& layout, const Tiling& tiling, bool corners, int left, int top,
                           const double** table) {
  const int part_cells = tile_columns / layout.parts + 2 * Radius;
  const int width = min(tile_columns / layout.parts, layout.points.x);
  const int height = min(static_cast<int>(blockDim.y) * patch_rows, layout.points.y);
  const int threads = tile_columns * blockDim.y * blockDim.z;
#pragma unroll 1
  for (int cell = (threadIdx.z * blockDim.y + threadIdx.y) * tile_columns + threadIdx.x; cell < tiling.cells;
       cell += threads) {
    const int row = cell / pitch_of(Radius);
    const int slot = (row >= tiling.rows ? 1 : 0) + (row >= 2 * tiling.rows ? 1 : 0);
    const int part = cell % pitch_of(Radius) < part_cells ? 0 : 1;
    const int i = cell % pitch_of(Radius) - part * part_cells - Radius;
    const int j = row - slot * tiling.rows - tiling.y_halo;
    const bool beside = i < 0 || i >= width;
    const bool above = j < 0 || j >= height;
    const Source& source = tiling.sources[slot];
    const bool needed = slot < tiling.source_count && part < layout.parts && i < width + Radius &&
                        j < height + tiling.y_halo && (source.x_halo || !beside) &&
                        (source.y_halo || !above) && (corners || !beside || !above);
    const int column = wrapped(left + i, layout.points.x) * layout.parts + part;
    table[cell] =
        needed ? source.values + Index{wrapped(top + j, layout.points.y)} * layout.width() + column : nullptr;
  }
}

// *to = from[offset], at some time before the pipeline's wait, unless `from` is null.
__device__ void copy_async(double* to, const double* from, Index offset) {
#if __CUDA_ARCH__ >= 800
  // As one predicated instruction. The compiler would branch, and work the offset out anew each time.
  asm volatile(
      "{ .reg .pred p; .reg .u64 a; setp.ne.u64 p, %1, 0; add.u64 a, %1, %2; @p cp.async.ca.shared.global "
      "[%0], [a], 8; }" ::"r"(static_cast<unsigned>(__cvta_generic_to_shared(to))),
      "l"(from), "l"(offset * 8)
      : "memory");
#else
  if (from != nullptr) __pipeline_memcpy_async(to, from + offset, sizeof(double));
#endif
}

// NOLINTBEGIN(bugprone-implicit-widening-of-multiplication-result): shared memory has 32-bit offsets

// Starts this thread's share of the copies of the plane at `offset` into `stage`.
__device__ void fetch(const double* const* table, int first, int cells, Index offset, double* stage) {
#pragma unroll 1
  for (int cell = first; cell < cells; cell += batch * tile_columns * blockDim.y * blockDim.z) {
    const double* from[batch];  // NOLINT(*-avoid-c-arrays)
#pragma unroll
    for (int k = 0; k < batch; ++k) from[k] = table[cell + k * tile_columns];
#pragma unroll
    for (int k = 0; k < batch; ++k) copy_async(stage + cell + k * tile_columns, from[k], offset);
  }
}

// The general forms read from the pass which terms an output has. The widest stencils are bound by
// instructions, so their commonest uses have kernels that know.
enum class Form : std::uint8_t { sums, products, x_axis, y_axis, z_axis, three_axes, curl };

// Keeps a value in a register, where the compiler would rebuild it from the thread's index in every plane.
__device__ int kept(unsigned value) {
  return static_cast<int>(__shfl_sync(0xffffffffU, value, static_cast<int>(threadIdx.x)));
}

template <int Radius, Form Known>
__global__ void __launch_bounds__(Known == Form::products || (Known == Form::sums && Radius > 3) ? 384 : 512,
                                  1)
    march(const __grid_constant__ Pass pass, const __grid_constant__ Tiling tiling) {
  extern __shared__ double shared[];  // NOLINT(*-avoid-c-arrays)
  const Layout& layout = pass.layout;
  // The last tiles shift inwards, so that they hold the points of one-sided rows. They skip the overlap.
  const int height = blockDim.y * patch_rows;
  const int own_left = blockIdx.x % tiling.across * tile_columns;
  const int own_top = blockIdx.x / tiling.across % tiling.down * height;
  const int left = max(min(own_left, layout.width() - tile_columns), 0);
  const int top = max(min(own_top, layout.points.y - height), 0);
  const int column = left + threadIdx.x;
  const int halving = layout.parts - 1;
  const int x = column >> halving;
  const int y = top + threadIdx.y * patch_rows;
  const bool active =
      column >= own_left && column < layout.width() && y + patch_rows > own_top && y < layout.points.y;
  const int begin = blockIdx.x / tiling.across / tiling.down * tiling.planes;
  const int which = Known == Form::sums || Known == Form::products || Known == Form::curl ? threadIdx.z : 0;
  Row* rows =
      reinterpret_cast<Row*>(shared + (tiling.stages + 1) * tiling.cells) + which * 3 * (2 * Radius + 1);
  if (threadIdx.y == 0 && threadIdx.x <= 2 * Radius) {
    for (int axis = 0; axis < 3; ++axis) {
      const Term& term = pass.outputs[which].term(axis);
      if (term.input != nullptr) rows[axis * (2 * Radius + 1) + threadIdx.x] = term.band.rows[threadIdx.x];
    }
  }
  Walk<Radius> walk{{x, y, layout.points.y - 1 - y, x >= Radius && x < layout.points.x - Radius, rows},
                    begin,
                    min(begin + tiling.planes, layout.points.z)};

  const int start = max(begin - tiling.lead, 0);
  const int stop = min(walk.end + tiling.lead, layout.points.z);
  const int cells = tiling.cells;
  const int own_cell =
      kept((tiling.y_halo + threadIdx.y * patch_rows) * pitch_of(Radius) +
           (threadIdx.x & halving) * pitch_of(Radius) / 2 + (threadIdx.x >> halving) + Radius);
  const int first_copy = kept((threadIdx.z * blockDim.y + threadIdx.y) * batch * tile_columns + threadIdx.x);
  auto* table = reinterpret_cast<const double**>(shared);
  list_cells<Radius>(layout, tiling, Known == Form::products, left >> halving, top, table);

  // Stages are numbered from 1. Each turn refills the one that the turn before read.
  int stage = 1;
  for (int z = start - tiling.stages + 1; z < stop; ++z) {
    tiling.stages == 2 ? __pipeline_wait_prior(0) : __pipeline_wait_prior(1);
    __syncthreads();
    if (const int next = z + tiling.stages - 1; next < stop)
      fetch(table, first_copy, cells, next * layout.plane(), shared + stage * cells);
    __pipeline_commit();
    stage = stage == tiling.stages ? 1 : stage + 1;
    if (z < start || !active) continue;

    const double* f = shared + stage * cells + own_cell;
    const Index at = z * layout.plane() + Index{y} * layout.width() + column;
    if constexpr (Known >= Form::x_axis && Known <= Form::three_axes) {
      constexpr bool all = Known == Form::three_axes;
      walk.step(layout, pass.outputs[0],
                {all || Known == Form::x_axis, all || Known == Form::y_axis, all || Known == Form::z_axis},
                false, {}, z, f, at);
    } else if constexpr (Known == Form::curl) {
#pragma unroll
      for (int k = 0; k < 3; ++k) {
        if (k == which)
          walk.step(layout, pass.outputs[k], {k != 0, k != 1, k != 2}, false, tiling.first_cell[k], z, f, at);
      }
    } else {
      const Output& output = pass.outputs[threadIdx.z];
      walk.step(layout, output, output.axes(), Known == Form::products && output.is_product,
                tiling.first_cell[threadIdx.z], z, f, at);
    }
  }
}

// NOLINTEND(bugprone-implicit-widening-of-multiplication-result)

struct Launch {
  unsigned patches;  // down a tile
  int planes;
  int stages;
};

Tiling tiling_of(const Pass& pass, const Launch& launch) {
  Tiling tiling{
      .across = static_cast<unsigned>(ceil_div(pass.layout.width(), tile_columns)),
      .down = static_cast<unsigned>(ceil_div(pass.layout.points.y, Index{launch.patches} * patch_rows)),
      .planes = launch.planes,
      .stages = launch.stages,
      .band_rows = pass.count * 3 * (2 * pass.radius + 1)};
  for (const Output& output : pass.outputs) {
    if (output.y.input != nullptr) tiling.y_halo = pass.radius;
    if (output.z.input != nullptr) tiling.lead = pass.radius;
  }
  tiling.rows = static_cast<int>(launch.patches) * patch_rows + 2 * tiling.y_halo;
  for (int k = 0; k < pass.count; ++k) {
    for (int axis = 0; axis < 3; ++axis) {
      const double* input = pass.outputs[k].term(axis).input;
      if (input == nullptr) continue;
      int slot = 0;
      while (slot < tiling.source_count && tiling.sources[slot].values != input) ++slot;
      tiling.source_count = std::max(tiling.source_count, slot + 1);
      Source& source = tiling.sources[slot];
      source = {input, source.x_halo || axis == 0, source.y_halo || axis == 1};
      tiling.first_cell[k][axis] = slot * tiling.rows * pitch_of(pass.radius);
    }
  }
  constexpr int round = batch * tile_columns;
  tiling.cells =
      static_cast<int>(ceil_div(Index{tiling.source_count} * tiling.rows * pitch_of(pass.radius), round)) *
      round;
  return tiling;
}

bool is_curl(const Pass& pass) {
  const auto lacks_only = [&](int k) {
    return pass.outputs[k].axes() == Triple<bool>{k != 0, k != 1, k != 2};
  };
  return pass.count == 3 && lacks_only(0) && lacks_only(1) && lacks_only(2);
}

auto kernel_for(const Pass& pass, const Tiling& tiling) {
  constexpr std::array of_sums{march<1, Form::sums>, march<2, Form::sums>, march<3, Form::sums>,
                               march<4, Form::sums>, march<5, Form::sums>};
  constexpr std::array of_products{march<1, Form::products>, march<2, Form::products>,
                                   march<3, Form::products>, march<4, Form::products>};
  constexpr std::array of_three_axes{march<3, Form::three_axes>, march<4, Form::three_axes>,
                                     march<5, Form::three_axes>};
  if (std::ranges::any_of(pass.outputs, &Output::is_product)) return of_products[pass.radius - 1];
  const auto has = [&](int k, Triple<bool> axes) { return pass.outputs[k].axes() == axes; };
  if (pass.count == 1 && tiling.source_count == 1) {
    if (pass.radius >= 3 && has(0, {true, true, true})) return of_three_axes[pass.radius - 3];
    if (pass.radius == 4 && has(0, {true, false, false})) return &march<4, Form::x_axis>;
    if (pass.radius == 4 && has(0, {false, true, false})) return &march<4, Form::y_axis>;
    if (pass.radius == 4 && has(0, {false, false, true})) return &march<4, Form::z_axis>;
  }
  return pass.radius == 4 && is_curl(pass) ? &march<4, Form::curl> : of_sums[pass.radius - 1];
}

void run(const Pass& pass, const Launch& launch) {
  const Tiling tiling = tiling_of(pass, launch);
  const auto kernel = kernel_for(pass, tiling);
  cuda::check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                   cuda::limits().shared_bytes_per_block),
              "reserving shared memory");
  const Index blocks = ceil_div(pass.layout.points.z, tiling.planes) * tiling.across * tiling.down;
  kernel<<<blocks, dim3(tile_columns, launch.patches, pass.count), tiling.shared_bytes()>>>(pass, tiling);
  cuda::check_launch();
}

// The shapes that measured fastest on an H100.
Launch launch_for(const Pass& pass) {
  if (pass.layout.points.y == 1) return {1, 1, 2};
  const Tiling probe = tiling_of(pass, {2, 1, 2});
  Launch launch{4, probe.lead > 0 ? 64 : 8, 3};
  if (pass.count > 3) launch.patches = 2;
  if (is_curl(pass)) launch.patches = 5;
  if (pass.count == 1 && pass.outputs[0].axes() == Triple<bool>{false, true, false}) launch.patches = 8;
  if (pass.count == 1 && probe.source_count == 1 && probe.lead > 0 && probe.y_halo > 0) launch.planes = 40;
  // Two stages let more blocks share a multiprocessor.
  if (pass.layout.points.z == 1 || (pass.count == 1 && probe.source_count > 1)) launch.stages = 2;
  // A tile keeps 8 rows or more, which with the halo hold a one-sided row.
  const auto fits = [&] {
    return tiling_of(pass, launch).shared_bytes() <= cuda::limits().shared_bytes_per_block;
  };
  while (launch.patches > 2 && !fits()) --launch.patches;
  if (!fits()) launch.stages = 2;
  return launch;
}

}  // namespace

void run_on_gpu(const Pass& pass) { run(pass, launch_for(pass)); }

}  // namespace coldfield::stencil
#endif
