// How a GPU block transforms its lines on the chip. The host plans with it, and kernels get it as a constant.
//
// The forward transform decimates in frequency and the backward one in time, both in place. A convolution
// never needs the modes in order, so nothing is permuted, and each exchange needs only one barrier.
#pragma once

#include "core/portable.hpp"

namespace coldfield::fft {

struct LineLayout {
  static constexpr int max_stages = 5;
  static constexpr int prefetch_group = 128;

  int size = 0;  // of the transform
  int stages = 0;
  int radix[max_stages]{};   // NOLINT(*-avoid-c-arrays)
  int threads = 1;           // that a block gives to one line
  int lines = 1;             // in a block
  int cluster = 1;           // blocks that share each line
  bool interleaved = false;  // neighbouring threads take neighbouring lines, as strided axes need
  int resident_blocks = 1;   // on a multiprocessor; this sets the register budget
  // Twiddle factors stay in registers and the multiplier is fetched early. This pays where too few threads
  // run to hide the wait for a load.
  bool holds_tables = false;
  // Gaps in shared memory, against bank conflicts: after each last butterfly, each first part, each line.
  int inner_pad = 0;
  int outer_pad = 0;
  int line_pad = 0;
  int prefetch = 0;  // how many lines ahead a block fetches, where no other block covers its loads

  // With no run-time index and no loop here, a kernel's copy of the layout folds away entirely.
  COLDFIELD_HD constexpr int radix_of(int stage) const {
    return stage == 0   ? radix[0]
           : stage == 1 ? radix[1]
           : stage == 2 ? radix[2]
           : stage == 3 ? radix[3]
                        : radix[4];
  }
  // The length of the sub-transforms that a stage works on.
  COLDFIELD_HD constexpr int span(int stage) const {
    const auto before = [&](int other) { return other < stage ? radix_of(other) : 1; };
    return size / (before(0) * before(1) * before(2) * before(3) * before(4));
  }
  // The distance between the points of one butterfly.
  COLDFIELD_HD constexpr int step(int stage) const { return span(stage + 1); }
  COLDFIELD_HD constexpr int last_radix() const { return radix_of(stages - 1); }
  COLDFIELD_HD constexpr int block_threads() const { return threads * lines; }
  COLDFIELD_HD constexpr int line_of(int thread) const {
    return interleaved ? thread % lines : thread / threads;
  }
  COLDFIELD_HD constexpr int lane_of(int thread) const {
    return interleaved ? thread / lines : thread % threads;
  }

  // Whether each run of `count` lanes of a line lies in one warp.
  COLDFIELD_HD constexpr bool within_warp(int count) const {
    return 32 % (interleaved ? count * lines : count) == 0;
  }
  // After the first stage a line falls into independent parts. Where a team within a warp can take each,
  // the later stages need no block-wide barrier.
  COLDFIELD_HD constexpr int teams(int stage) const {
    const int parts = radix[0] / cluster;
    return stage > 0 && stages > 2 && threads % parts == 0 && within_warp(threads / parts) ? parts : 1;
  }
  COLDFIELD_HD constexpr int butterflies(int stage) const { return size / radix_of(stage) / cluster; }
  COLDFIELD_HD constexpr int turns(int stage) const { return (butterflies(stage) + threads - 1) / threads; }
  COLDFIELD_HD constexpr int most_turns() const {
    int most = 0;
    for (int stage = 0; stage < stages; ++stage) most = turns(stage) > most ? turns(stage) : most;
    return most;
  }
  COLDFIELD_HD constexpr int largest_radix() const {
    int largest = 0;
    for (const int size : radix) largest = size > largest ? size : largest;
    return largest;
  }
  // The block's butterfly that a lane does in a turn, if has_work.
  COLDFIELD_HD constexpr int butterfly(int stage, int lane, int turn) const {
    const int team = threads / teams(stage);
    return lane / team * (butterflies(stage) / teams(stage)) + lane % team + turn * team;
  }
  COLDFIELD_HD constexpr bool has_work(int stage, int lane, int turn) const {
    const int team = threads / teams(stage);
    const int share = butterflies(stage) / teams(stage);
    return (turn + 1) * team <= share || lane % team + turn * team < share;
  }
  COLDFIELD_HD constexpr int first_point(int stage, int butterfly) const {
    return butterfly / step(stage) * span(stage) + butterfly % step(stage);
  }

  // Where a point lies in shared memory. It is additive over a butterfly's points.
  COLDFIELD_HD constexpr int offset(int point) const {
    return (point + inner_pad * (point / last_radix()) + outer_pad * (point / span(1))) *
           (interleaved ? lines : 1);
  }
  COLDFIELD_HD constexpr int line_offset(int line) const {
    return interleaved ? line : line * (offset(size / cluster) + line_pad);
  }
  COLDFIELD_HD constexpr int line_elements() const {
    return interleaved ? offset(size / cluster) : line_offset(lines);
  }
  // A block of a cluster also has an inbox for its first stage's points, and two mailboxes' counters.
  COLDFIELD_HD constexpr int shared_elements() const {
    return stages == 1 ? 0 : line_elements() + (cluster > 1 ? size / cluster * lines + 2 : 0);
  }

  // The twiddle table holds exp(-2 pi i j r/span) at twiddle_offset(stage) + (r - 1) step + j.
  COLDFIELD_HD constexpr int twiddle_offset(int stage) const { return size - span(stage); }
  // Output r of a last-stage butterfly is the mode first_mode(butterfly) + r size/last_radix.
  COLDFIELD_HD constexpr int first_mode(int butterfly) const {
    const auto digit = [&](int s) {
      return s < stages - 1 ? butterfly / (step(s) / last_radix()) % radix_of(s) * (size / span(s)) : 0;
    };
    return digit(0) + digit(1) + digit(2) + digit(3);
  }
};

}  // namespace coldfield::fft
