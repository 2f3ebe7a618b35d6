#include "gpe/timeline.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/error.hpp"

namespace coldfield::gpe {
namespace {

// About 200 in a run, but 100 to 2000 steps apart; and in a short run at least 10.
Index default_stops(Index steps) {
  const Index apart = std::clamp<Index>(steps / 200, 100, 2000);
  return std::clamp(steps / apart, std::min<Index>(steps, 10), Timeline::max_records);
}

}  // namespace

Timeline::Timeline(double duration, double longest_dt, bool may_shorten, Index frames, Index records,
                   Index least_records)
    : duration_(duration), frames_(frames) {
  const double needed = std::ceil(duration / longest_dt * (1 - 1e-12));
  if (!(needed <= max_steps))
    fail("this run would take ", needed,
         " steps, over the limit of 1e12; use a shorter --time or a longer --dt");
  const Index parts = std::lcm(std::max<Index>(frames, 1), std::max<Index>(records, 1));
  steps_ = ceil_div(std::max<Index>(static_cast<Index>(needed), 1), parts) * parts;
  if (frames > 0 && records > 0 && parts > std::max(frames, records) &&
      steps_ > 2 * static_cast<Index>(needed)) {
    fail(frames, " frames and ", records, " records fall on whole steps only if there are ", steps_,
         "; make one count a multiple of the other");
  }
  const Index part_steps = steps_ / parts;
  const Index stops = std::max(default_stops(steps_), records > 0 ? 0 : least_records);
  Index per_part = std::min(ceil_div(stops, parts), part_steps);
  if (may_shorten) steps_ = ceil_div(part_steps, per_part) * per_part * parts;
  for (Index even = per_part; even <= 2 * per_part && !may_shorten; ++even) {
    if (part_steps % even != 0) continue;
    per_part = even;
    break;
  }
  checks_ = per_part * parts;
  if (records > 0 && frames > 0 && parts > std::max(frames, records)) checks_ = default_stops(steps_);
  records_ = records > 0 ? records : checks_;
}

Index Timeline::next_of(Index step, Index count) const {
  if (count == 0) return steps_;
  // Stop i is after step ceil(i steps/count).
  const __int128 next = __int128{step} * count / steps_ + 1;
  return static_cast<Index>((next * steps_ + count - 1) / count);
}

Index Timeline::record_count() const {
  return 1 + records_ + (frames_ > 0 ? frames_ - std::gcd(records_, frames_) : 0);
}

Index Timeline::next_stop(Index step) const {
  return std::min({next_of(step, checks_), next_of(step, records_), next_of(step, frames_)});
}

}  // namespace coldfield::gpe
