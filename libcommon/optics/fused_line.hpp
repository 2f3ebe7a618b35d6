// One kind of line work in one kernel. Device code, for run-time compilation.
//
// `Plan` is generated (optics/fused_pass.cpp). Beside what LineConvolution needs, it has the type Work, the
// direction, and whether each span is the whole transform.
#pragma once

#include "fft/line_convolution.hpp"
#include "optics/line_work.hpp"

namespace coldfield::optics {

template <class Plan>
__device__ __forceinline__ void run_fused_line(const typename Plan::Work& work, const Lines& lines,
                                               const ComplexOf<typename Plan::Real>* twiddles,
                                               const ComplexOf<typename Plan::Real>* twiddles_again,
                                               typename Plan::Real* thread_sums,
                                               ComplexOf<typename Plan::Real>* shared) {
  using Work = typename Plan::Work;
  using Line = fft::LineConvolution<Plan>;
  using Value = typename Line::Value;
  constexpr fft::LineLayout layout = Plan::layout();
  constexpr int size = layout.size;
  constexpr int last_radix = layout.last_radix();
  const Span in = Plan::whole_in ? Span{0, size} : lines.in;
  const Span out = Plan::whole_out ? Span{0, size} : lines.out;
  // Threads past the last line repeat it, so that they reach the barriers, and store nothing.
  const int wanted =
      static_cast<int>(blockIdx.x) * layout.lines + layout.line_of(static_cast<int>(threadIdx.x));
  const bool stores = wanted < lines.count * lines.planes;
  const int number = stores ? wanted : lines.count * lines.planes - 1;
  const int plane = number / lines.count;
  const auto pixel = [&](int place) {
    return pixel_on_line<Work::axis>(plane, number - plane * lines.count, place);
  };
  // The backward transform is the conjugate of the forward one of the conjugate.
  const auto oriented = [](Value value) { return Plan::backward ? conj(value) : value; };

  Line line(shared, twiddles);
  const auto each_point = [&](const auto& visit) {
#pragma unroll
    for (int turn = 0; turn < Line::turns; ++turn) {
      if (!line.has_work(turn)) continue;
#pragma unroll
      for (int r = 0; r < Line::radix; ++r) {
        const int entry = line.first_point(turn) + r * Line::step;
        const int place = Plan::whole_in ? entry : place_in(in, entry, size);
        visit(line.values[turn][r], pixel(place), Plan::whole_in || place < in.count);
      }
    }
  };
  typename Plan::Real sum = 0;
  const auto each_mode = [&](auto& modes, int butterfly) {
    const int first = Plan::layout().first_mode(butterfly);
    const auto each = [&](const auto& visit) {
#pragma unroll
      for (int r = 0; r < last_radix; ++r) {
        const int entry = first + r * (size / last_radix);
        const int place = Plan::whole_out ? entry : place_in(out, entry, size);
        visit(r, pixel(place), Plan::whole_out || place < out.count);
      }
    };
    using Given = decltype(work.given({}));
    Given given[last_radix];  // NOLINT(*-avoid-c-arrays)
    each([&](int r, Pixel at, bool inside) { given[r] = inside ? work.given(at) : Given{}; });
    each([&](int r, Pixel at, bool inside) {
      if constexpr (Work::returns) {
        modes[r] = inside ? oriented(work.turn(oriented(modes[r]), given[r], sum)) : Value{};
      } else if (inside && stores) {
        work.store(at, oriented(modes[r]), given[r]);
      }
    });
  };

  const Index thread = Index{blockIdx.x} * blockDim.x + threadIdx.x;
  gpu::wait_for_previous_kernel();
  if constexpr (Work::returns) sum = thread_sums[thread];
  each_point(
      [&](Value& value, Pixel at, bool inside) { value = inside ? oriented(work.load(at)) : Value{}; });
  line.template visit_modes<Work::returns>(twiddles_again, each_mode);
  if constexpr (Work::returns) {
    each_point([&](Value& value, Pixel at, bool inside) {
      if (inside && stores) work.store(at, oriented(value), {});
    });
    if (stores) thread_sums[thread] = sum;
  }
}

}  // namespace coldfield::optics
