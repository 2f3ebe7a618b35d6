// Correlations in time. Times and lags count samples.
#pragma once

#include <vector>

#include "core/complex.hpp"
#include "statistics/jackknife.hpp"

namespace coldfield::statistics {

// A view of one quantity over (replica, time). A real one fluctuates about each replica's own mean.
// A complex one is a Fourier mode, whose mean is 0.
struct Signal {
  const double* re;
  const double* im;  // null if it is real
  Index replicas;
  Index length;
  Index stride;  // between replicas

  Complex at(Index replica, Index time) const {
    return {re[replica * stride + time], im == nullptr ? 0 : im[replica * stride + time]};
  }
  double mean(Index replica, Index begin, Index end) const;
  double centre(Index replica) const { return im == nullptr ? mean(replica, 0, length) : 0; }
};

// How long a signal remembers.
struct Memory {
  double variance;
  // 1/2 + sum |rho(t)|. Unlike the autocorrelation time, it is not shortened by oscillations.
  double time;
  Index window;  // the lag by which rho has died out

  // An upper estimate of the variance of a mean over `samples`.
  double variance_of_mean(Index samples) const;
};

Memory memory_of(const Signal& signal);

// Whether the replicas' means differ by more than their motion explains, as with a frozen total n.
bool replicas_differ(const Signal& signal, const Memory& memory);
// Whether the start of a real signal differs from its second half by more than 4.5 errors.
bool drifts(const Signal& signal);

struct Autocorrelation {
  std::vector<Estimate> rho;  // from lag 0
  Estimate time;              // 1/2 + sum rho(t)
};

Autocorrelation autocorrelation(const Signal& signal, const Blocks& blocks, const Memory& memory);

// sum_t exp(i w t) <f(t) f*(0)> at w = 2 pi k/segment, for k = 0 to segment/2, averaged over both signs of w.
// This is Welch's estimate, with Hann windows. `segment` is even, and no longer than the signal.
std::vector<Estimate> power_spectrum(const Signal& signal, const Blocks& blocks, Index segment);

}  // namespace coldfield::statistics
