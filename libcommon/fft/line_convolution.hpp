// Transform, multiply, transform back, without leaving the chip. Device code, for run-time compilation.
#pragma once

#include "device/intrinsics.hpp"
#include "fft/butterfly.hpp"
#include "fft/line_layout.hpp"

// NOLINTBEGIN(*-avoid-c-arrays): NVRTC has no std::array
namespace coldfield::fft {

// One thread's share of a line. `Plan` has the type Real and the constexpr function layout().
template <class Plan>
class LineConvolution {
 public:
  using Real = typename Plan::Real;
  using Value = ComplexOf<Real>;
  static constexpr int radix = Plan::layout().radix[0];
  static constexpr int turns = Plan::layout().turns(0);
  static constexpr int step = Plan::layout().step(0);

  // values[turn][r] is the point first_point(turn) + r step, if has_work(turn).
  Value values[turns][radix];

  __device__ __forceinline__ explicit LineConvolution(Value* shared) {
    constexpr LineLayout layout = Plan::layout();
    __builtin_assume(threadIdx.x < layout.block_threads());
    lane_ = layout.lane_of(static_cast<int>(threadIdx.x));
    rank_ = static_cast<int>(blockIdx.x % layout.cluster);
    shared_ = shared + layout.line_offset(layout.line_of(static_cast<int>(threadIdx.x)));
  }

  __device__ __forceinline__ bool has_work(int turn) const {
    constexpr LineLayout layout = Plan::layout();
    return layout.has_work(0, lane_, turn);
  }
  __device__ __forceinline__ int first_point(int turn) const { return whole_butterfly<0>(turn); }

  // multiply(modes, butterfly) gets the outputs of each last-stage butterfly. Nothing is normalised.
  // Both pointers are to the twiddle table. Were they known to be equal, the compiler would hold the
  // factors in registers from one transform to the next, and spill.
  template <class Multiply>
  __device__ __forceinline__ void convolve(const Value* forward, const Value* backward,
                                           const Multiply& multiply) {
    forward_ = forward;
    backward_ = backward;
    if constexpr (Plan::layout().stages == 1) {
      butterfly<-1>(values[0]);
      multiply(values[0], 0);
      butterfly<1>(values[0]);
    } else {
      first_stage<-1>();
      barrier<0>();
      later_stages<1>(multiply);
      barrier<0>();
      first_stage<1>();
    }
  }

  // Call it before the first convolution and after the last: blocks of a cluster use each other's memory.
  __device__ __forceinline__ static void meet_cluster() {
    if constexpr (Plan::layout().cluster > 1) gpu::sync_cluster();
  }

 private:
  template <int Stage>
  __device__ __forceinline__ int whole_butterfly(int turn) const {
    constexpr LineLayout layout = Plan::layout();
    return rank_ * layout.butterflies(Stage) + layout.butterfly(Stage, lane_, turn);
  }

  // Between this stage and the next.
  template <int Stage>
  __device__ __forceinline__ static void barrier() {
    constexpr LineLayout layout = Plan::layout();
    if constexpr (Stage == 0 && layout.cluster > 1) {
      gpu::sync_cluster();
    } else if constexpr (layout.within_warp(layout.threads / layout.teams(Stage))) {
      __syncwarp();
    } else {
      __syncthreads();
    }
  }

  // a[r] *= w^r. Between loads, w^(r+1) = 2 Re(w) w^r - w^(r-1) costs half a complex product.
  template <int Stage, int Sign, int R>
  __device__ __forceinline__ void twiddle(Value (&a)[R], int butterfly) const {
    constexpr LineLayout layout = Plan::layout();
    const Value* table =
        (Sign < 0 ? forward_ : backward_) + layout.twiddle_offset(Stage) + butterfly % layout.step(Stage);
    const Value w = gpu::load_table(table);
    Value before{1, 0};
    Value power = w;
#pragma unroll
    for (int r = 1; r < R; ++r) {
      if (r > 1) {
        const int since_load = r % layout.twiddle_period;
        const Value next = since_load == 0   ? gpu::load_table(table + (r - 1) * layout.step(Stage))
                           : since_load == 1 ? power * w
                                             : multiply_add(power, 2 * w.re, -before);
        before = power;
        power = next;
      }
      a[r] = a[r] * (Sign < 0 ? power : conj(power));
    }
  }

  template <int Sign>
  __device__ __forceinline__ void first_stage() {
    constexpr LineLayout layout = Plan::layout();
    constexpr int parts = radix / layout.cluster;
#pragma unroll
    for (int turn = 0; turn < turns; ++turn) {
      if (!has_work(turn)) continue;
      Value* place = shared_ + layout.offset(first_point(turn));
      const auto slot = [&](int r) -> Value& {
        Value* local = place + Plan::layout().offset(r % parts * step);
        return *(parts == radix ? local : gpu::in_cluster_block(local, r / parts));
      };
      if constexpr (Sign < 0) {
        butterfly<Sign>(values[turn]);
        twiddle<0, Sign>(values[turn], first_point(turn));
#pragma unroll
        for (int r = 0; r < radix; ++r) slot(r) = values[turn][r];
      } else {
#pragma unroll
        for (int r = 0; r < radix; ++r) values[turn][r] = slot(r);
        twiddle<0, Sign>(values[turn], first_point(turn));
        butterfly<Sign>(values[turn]);
      }
    }
  }

  // Calls work(points, butterfly) on each of the lane's butterflies of a stage, in shared memory.
  template <int Stage, class Work>
  __device__ __forceinline__ void in_place(const Work& work) const {
    constexpr LineLayout layout = Plan::layout();
    constexpr int count = layout.radix[Stage];
#pragma unroll
    for (int turn = 0; turn < layout.turns(Stage); ++turn) {
      if (!layout.has_work(Stage, lane_, turn)) continue;
      Value* place = shared_ + layout.offset(layout.first_point(Stage, layout.butterfly(Stage, lane_, turn)));
      Value a[count];
#pragma unroll
      for (int r = 0; r < count; ++r) a[r] = place[layout.offset(r * layout.step(Stage))];
      work(a, whole_butterfly<Stage>(turn));
#pragma unroll
      for (int r = 0; r < count; ++r) place[layout.offset(r * layout.step(Stage))] = a[r];
    }
  }

  template <int Stage, class Multiply>
  __device__ __forceinline__ void later_stages(const Multiply& multiply) const {
    if constexpr (Stage == Plan::layout().stages - 1) {
      in_place<Stage>([&](auto& a, int index) {
        butterfly<-1>(a);
        multiply(a, index);
        butterfly<1>(a);
      });
    } else {
      in_place<Stage>([&](auto& a, int index) {
        butterfly<-1>(a);
        twiddle<Stage, -1>(a, index);
      });
      barrier<Stage>();
      later_stages<Stage + 1>(multiply);
      barrier<Stage>();
      in_place<Stage>([&](auto& a, int index) {
        twiddle<Stage, 1>(a, index);
        butterfly<1>(a);
      });
    }
  }

  const Value* forward_ = nullptr;
  const Value* backward_ = nullptr;
  Value* shared_;
  int lane_;
  int rank_;
};

}  // namespace coldfield::fft
// NOLINTEND(*-avoid-c-arrays)
