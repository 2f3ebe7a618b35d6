#pragma once

#include "core/portable.hpp"

namespace coldfield::gpe {

// Divides a run into steps, and says after which of them it stops to be checked, recorded or saved.
class Timeline {
 public:
  static constexpr Index max_steps = 1'000'000'000'000;
  static constexpr Index max_records = 10'000'000;

  // The step is the longest, up to `longest_dt`, that lands on every frame, every asked-for record and the
  // end. With `may_shorten` it shrinks a little more, so that the default records are evenly spaced too. A
  // count of 0 means no frames, or the default records, of which there are at least `least_records`.
  Timeline(double duration, double longest_dt, bool may_shorten, Index frames, Index records,
           Index least_records = 0);

  Index steps() const { return steps_; }
  double dt() const { return duration_ / static_cast<double>(steps_); }
  double elapsed(Index step) const {
    return duration_ * (static_cast<double>(step) / static_cast<double>(steps_));
  }
  // With the start and the frames.
  Index record_count() const;
  Index next_stop(Index step) const;
  bool is_frame(Index step) const { return is_stop(step, frames_); }
  bool is_record(Index step) const { return is_stop(step, records_) || is_frame(step); }

 private:
  // Of a series of `count` stops.
  Index next_of(Index step, Index count) const;
  bool is_stop(Index step, Index count) const { return count > 0 && next_of(step - 1, count) == step; }

  double duration_;
  Index steps_;
  Index frames_;
  Index records_;
  Index checks_;
};

}  // namespace coldfield::gpe
