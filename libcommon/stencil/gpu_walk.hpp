// The arithmetic of one thread of the GPU executor. It owns a patch: a few rows of one column of one output.
// Terms along x and y read a plane in shared memory. Those along z go into a queue of partial sums.
#pragma once

#ifdef __CUDACC__
#include "device/sums.hpp"
#include "stencil/pass.hpp"

namespace coldfield::stencil {

constexpr int tile_columns = 32;  // a warp
constexpr int patch_rows = 4;
using Column = Sums<patch_rows>;

// A shared row has the tile's points between their halos: for complex data, first the real parts and then
// the imaginary ones. As it is a constant, every offset goes into a load instruction.
__host__ __device__ constexpr int pitch_of(int radius) { return tile_columns + 4 * radius; }

inline __device__ int wrapped(int i, int points) { return i < 0 ? i + points : i >= points ? i - points : i; }

// A row's sum about `point` in global memory, for the rare case that needs no speed.
inline __device__ __noinline__ double slow_sum(const Band& band, int i, const double* point, int stride) {
  double sum = 0;
  band.for_each_tap(i, [&](int j, double weight) { sum += weight * point[Index{j - i} * stride]; });
  return sum;
}

// NOLINTBEGIN(bugprone-implicit-widening-of-multiplication-result): shared memory has 32-bit offsets

// A thread's place. `f` points at its first row, in shared memory unless said otherwise.
template <int Radius>
struct Patch {
  static constexpr int pitch = pitch_of(Radius);

  int x;
  int y;
  int last_row;  // of the array, counted from y
  bool x_interior;
  // The output's Band::rows, by axis. They are in shared memory, because a global load would queue behind the
  // copies of the planes. A register that spills costs as much.
  const Row* rows;

  __device__ const Row& row_at(int axis, const Band& band, int i) const {
    return rows[axis * (2 * Radius + 1) + band.row_number(i)];
  }

  // Calls visit(offset, weight) for a row near a face. Unrolled, so that its loads overlap.
  template <class Visit>
  static __device__ void edge_taps(const Row& row, Visit visit) {
    const int offset = row.offset;
    const int last = row.taps - 1;
#pragma unroll
    for (int k = 0; k < min(2 * Radius + 2, max_taps); ++k) visit(offset + min(k, last), row.weight[k]);
  }

  // sums[r] += X f at row r
  template <int Count>
  __device__ void add_x(const Band& band, const double* f, Sums<Count>& sums) const {
    const auto add = [&](int shift, double weight) {
#pragma unroll
      for (int r = 0; r < Count; ++r) sums[r] += weight * f[r * pitch + shift];
    };
    if (!x_interior) return edge_taps(row_at(0, band, x), add);
#pragma unroll
    for (int k = 0; k <= 2 * Radius; ++k) add(k - Radius, band.interior.weight[k]);
  }

  // Y f, or Y X f if `inner` is X.
  __device__ Column along_y(const Band& band, const Band* inner, const double* f) const {
    if (y < Radius || last_row < patch_rows - 1 + Radius) return along_y_near_face(band, inner, f);
    Sums<patch_rows + 2 * Radius> window;
    if (inner != nullptr) {
      add_x(*inner, f - Radius * pitch, window);
    } else {
#pragma unroll
      for (int r = 0; r < patch_rows + 2 * Radius; ++r) window[r] = f[(r - Radius) * pitch];
    }
    Column sums;
#pragma unroll
    for (int k = 0; k <= 2 * Radius; ++k) {
#pragma unroll
      for (int r = 0; r < patch_rows; ++r) sums[r] += band.interior.weight[k] * window[r + k];
    }
    return sums;
  }

  __device__ Column along_y_near_face(const Band& band, const Band* inner, const double* f) const {
    Column sums;
#pragma unroll 1
    for (int r = 0; r < patch_rows && r <= last_row; ++r) {
      const Row& row = row_at(1, band, y + r);
      double sum = 0;
      if (inner == nullptr) {
        edge_taps(row, [&](int offset, double weight) { sum += weight * f[(r + offset) * pitch]; });
      } else {
#pragma unroll 1
        for (int k = 0; k < row.taps; ++k) {
          Sums<1> slope;
          add_x(*inner, f + (r + row.offset + k) * pitch, slope);
          sum += row.weight[k] * slope[0];
        }
      }
#pragma unroll
      for (int k = 0; k < patch_rows; ++k) sums[k] = k == r ? sum : sums[k];
    }
    return sums;
  }

  // sums += Z f, or Z times the product's other band, in a plane near a face. `f` is in global memory.
  __device__ void add_z_near_face(const Output& output, bool is_product, const Layout& layout, int z,
                                  const double* f, Column& sums) const {
    if (!is_product) {
      return edge_taps(row_at(2, output.z.band, z), [&](int offset, double weight) {
        const double* point = f + (wrapped(z + offset, layout.points.z) - z) * layout.plane();
#pragma unroll
        for (int r = 0; r < patch_rows; ++r, point += layout.width())
          sums[r] += weight * (r <= last_row ? __ldg(point) : 0);
      });
    }
    output.z.band.for_each_tap(z, [&](int j, double weight) {
#pragma unroll
      for (int r = 0; r < patch_rows; ++r) {
        const int row = min(r, last_row);
        const double* point = f + (j - z) * layout.plane() + Index{row} * layout.width();
        sums[r] +=
            weight * (output.x.input != nullptr ? slow_sum(output.x.band, x, point, layout.parts)
                                                : slow_sum(output.y.band, y + row, point, layout.width()));
      }
    });
  }

  __device__ void store(double* out, Index width, const Column& sums) const {
#pragma unroll
    for (int r = 0; r < patch_rows; ++r, out += width) {
      if (r <= last_row) __stcs(out, sums[r]);
    }
  }
};

// NOLINTEND(bugprone-implicit-widening-of-multiplication-result)

// The partial sums of the planes z - Radius .. z + Radius - 1, before plane z is read.
template <int Radius>
struct Queue {
  Column partial[2 * Radius];  // NOLINT(*-avoid-c-arrays)

  // Takes in plane z, with the terms that act within it, and returns the finished plane z - Radius.
  __device__ Column push(const Row& row, const Column& feed, const Column& in_plane) {
    Column done;
    partial[Radius] += in_plane;
#pragma unroll
    for (int k = 0; k <= 2 * Radius; ++k) {
#pragma unroll
      for (int r = 0; r < patch_rows; ++r) {
        const double sum = row.weight[2 * Radius - k] * feed[r] + (k < 2 * Radius ? partial[k][r] : 0);
        (k == 0 ? done[r] : partial[k - 1][r]) = sum;
      }
    }
    return done;
  }
};

// A thread's walk along z.
template <int Radius>
struct Walk {
  Patch<Radius> patch;
  int begin;  // the planes that it writes
  int end;
  Queue<Radius> queue;

  // Takes in plane z, in which the patch lies at `f` in shared memory and at the index `at` of the arrays.
  __device__ __forceinline__ void step(const Layout& layout, const Output& output, Triple<bool> has,
                                       bool is_product, const Triple<int>& first_cell, int z, const double* f,
                                       Index at) {
    const bool own = z >= begin && z < end;
    const bool nested = is_product && !has.z;
    Column sums;
    if (own || is_product) {
      if (has.y) sums = patch.along_y(output.y.band, nested ? &output.x.band : nullptr, f + first_cell.y);
      if (has.x && !nested) patch.add_x(output.x.band, f + first_cell.x, sums);
    }
    if (has.z) {
      Column feed = sums;
      if (is_product) {
        sums = {};
      } else {
#pragma unroll
        for (int r = 0; r < patch_rows; ++r) feed[r] = f[first_cell.z + r * patch.pitch];
      }
      const Column done = queue.push(output.z.band.interior, feed, sums);
      if (z - Radius >= max(begin, Radius))
        patch.store(output.values + at - Radius * layout.plane(), layout.width(), done);
      if (!own || (z >= Radius && z < layout.points.z - Radius)) return;
      patch.add_z_near_face(output, is_product, layout, z, output.z.input + at, sums);
    }
    if (own) patch.store(output.values + at, layout.width(), sums);
  }
};

}  // namespace coldfield::stencil
#endif
