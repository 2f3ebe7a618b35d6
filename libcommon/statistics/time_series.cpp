#include "statistics/time_series.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "device/buffer.hpp"
#include "fft/plan.hpp"

namespace coldfield::statistics {
namespace {

// Sums over rho reach this many memory times.
constexpr double window_times = 8;
// The lags that are tried first, and that a short piece of a series holds.
constexpr Index first_lags = 256;

std::vector<double> centres(const Signal& signal) {
  std::vector<double> values(signal.replicas);
#pragma omp parallel for if (signal.replicas * signal.length > many_samples)
  for (Index replica = 0; replica < signal.replicas; ++replica) values[replica] = signal.centre(replica);
  return values;
}

// Calls visit(block, scratch of `size` numbers) on all threads.
template <class Visit>
void for_each_block(const Blocks& blocks, Index size, Visit visit) {
  const Index workers = std::min<Index>(cpu_threads(), blocks.count());
  std::vector<Buffer<Complex>> scratch;
  scratch.reserve(workers);
  for (Index worker = 0; worker < workers; ++worker) scratch.emplace_back(Device::cpu, size);
#pragma omp parallel for schedule(static, 1) if (blocks.replicas * blocks.length > many_samples)
  for (Index worker = 0; worker < workers; ++worker) {
    for (Index block = worker; block < blocks.count(); block += workers) visit(block, scratch[worker].data());
  }
}

// Re <f(t + lag) f*(t)> within each block, for lags up to `last`. The series goes through the transforms in
// pieces as long as that, which stay in the cache: a piece meets only itself and the next. A real series has
// its second half as the imaginary part of its first.
BlockMeans autocovariance(const Signal& signal, const Blocks& blocks, Index last) {
  const auto piece = static_cast<Index>(std::bit_ceil<std::size_t>(std::max<Index>(last, 32)));
  const Index size = 2 * piece;
  const fft::Plan<double> transform(Device::cpu, size, 1, size);
  const std::vector<double> replica_centres = centres(signal);
  BlockMeans means(blocks, last + 1);
  for_each_block(blocks, 4 * size, [&](Index block, Complex* values) {
    const Index replica = blocks.replica(block);
    const Index length = blocks.end(block) - blocks.begin(block);
    const Index start = replica * signal.stride + blocks.begin(block);
    const bool is_real = signal.im == nullptr;
    const Index span = ceil_div(length, is_real ? size : piece) * piece;
    const double centre = replica_centres[replica];
    const auto transform_piece = [&](Index first, Complex* modes) {
      std::fill_n(values, size, Complex{});
      for (Index t = first; t < std::min(first + piece, length); ++t)
        values[t - first].re = signal.re[start + t] - centre;
      const double* second = is_real ? signal.re + span : signal.im;
      for (Index t = first; t < std::min(first + piece, is_real ? length - span : length); ++t)
        values[t - first].im = second[start + t] - centre;
      transform.run(fft::Direction::forward, values, modes);
    };
    Complex* present = values + size;
    Complex* next = present + size;
    Complex* products = next + size;
    std::fill_n(products, size, Complex{});
    transform_piece(0, present);
    for (Index first = piece; first <= span; first += piece) {
      transform_piece(first, next);
      // The next piece lies half a period on, which turns the odd modes round.
      for (Index k = 0; k < size; k += 2) {
        products[k] += conj(present[k]) * (present[k] + next[k]);
        products[k + 1] += conj(present[k + 1]) * (present[k + 1] - next[k + 1]);
      }
      std::swap(present, next);
    }
    transform.run(fft::Direction::backward, products, values);
    for (Index lag = 0; lag <= last; ++lag)
      means.of(block)[lag] = values[lag].re / static_cast<double>(size * (length - lag));
  });
  return means;
}

// As far as lags up to `last` tell.
Memory memory_within(const Signal& signal, Index last) {
  const std::vector<double> covariance =
      autocovariance(signal, {signal.replicas, signal.length}, last).overall();
  Memory memory{covariance[0], 0.5, 0};
  double squares = 1;
  while (memory.variance > 0 && memory.window < last &&
         static_cast<double>(memory.window) < window_times * memory.time) {
    const double rho = covariance[++memory.window] / memory.variance;
    // Values within twice Bartlett's error are noise, and would keep the window from closing.
    if (square(rho) * static_cast<double>(signal.replicas * signal.length) > 4 * squares)
      memory.time += std::abs(rho);
    squares += 2 * square(rho);
  }
  return memory;
}

// The mean of one number a replica, with the error that their scatter gives.
Estimate over_replicas(const Signal& signal, const std::function<double(Index replica)>& value) {
  BlockMeans means({signal.replicas, 1}, 1);
  for (Index replica = 0; replica < signal.replicas; ++replica) *means.of(replica) = value(replica);
  return means.estimates().front();
}

}  // namespace

double Signal::mean(Index replica, Index begin, Index end) const {
  const double* values = re + replica * stride;
  double sum = 0;  // of differences, so that a constant has no variance at all
#pragma omp simd reduction(+ : sum)
  for (Index t = begin; t < end; ++t) sum += values[t] - values[begin];
  return values[begin] + sum / static_cast<double>(end - begin);
}

double Memory::variance_of_mean(Index samples) const {
  return variance * std::min(1.0, 2 * time / static_cast<double>(samples));
}

Memory memory_of(const Signal& signal) {
  for (Index lags = first_lags;; lags *= 16) {
    const Memory memory = memory_within(signal, std::min(lags, signal.length / 2));
    if (memory.window < lags || lags >= signal.length / 2) return memory;
  }
}

bool replicas_differ(const Signal& signal, const Memory& memory) {
  const double error = over_replicas(signal, [&](Index replica) { return signal.centre(replica); }).error;
  return square(error) * static_cast<double>(signal.replicas) > 6 * memory.variance_of_mean(signal.length);
}

bool drifts(const Signal& signal) {
  const Index half = signal.length / 2;
  if (half < 4) return false;
  const Signal late{signal.re + half, nullptr, signal.replicas, signal.length - half, signal.stride};
  const Memory memory = memory_of(late);
  const std::vector<double> settled = centres(late);
  for (Index early = half; early >= std::max<Index>(half / 64, 1); early /= 4) {
    const Estimate shift = over_replicas(
        signal, [&](Index replica) { return signal.mean(replica, 0, early) - settled[replica]; });
    double error = std::sqrt((memory.variance_of_mean(early) + memory.variance_of_mean(late.length)) /
                             static_cast<double>(signal.replicas));
    if (signal.replicas >= many_replicas) error = std::max(error, shift.error);
    if (std::abs(shift.value) > 4.5 * error) return true;
  }
  return false;
}

Autocorrelation autocorrelation(const Signal& signal, const Blocks& blocks, const Memory& memory) {
  const Index window = std::min(memory.window, blocks.length / blocks.pieces / 2);
  const BlockMeans covariance = autocovariance(signal, blocks, window);
  // The sum over both signs of the lag tapers off over its last part, which averages out oscillations.
  BlockMeans sums(blocks, 2);
  double width = 0;
  for (Index lag = 0; lag <= window; ++lag) {
    const double weight =
        lag == 0 ? 1
                 : 2 * std::min(1.0, 2.5 * (1 - static_cast<double>(lag) / static_cast<double>(window + 1)));
    width += weight;
    for (Index block = 0; block < blocks.count(); ++block)
      sums.of(block)[1] += weight * covariance.of(block)[lag];
  }
  // Subtracting a replica's own mean lowers every lag by the variance of that mean.
  const double restore = signal.im == nullptr ? 1 / (static_cast<double>(signal.length) - width) : 0;
  const auto at_lag = [&](Index block, Index lag) {
    return covariance.of(block)[lag] + restore * sums.of(block)[1];
  };
  BlockMeans pair(blocks, 2);
  const auto ratio = [&](const auto& numerator) {
    for (Index block = 0; block < blocks.count(); ++block) {
      pair.of(block)[0] = numerator(block);
      pair.of(block)[1] = at_lag(block, 0);
    }
    return pair.estimate([](const double* means) { return means[0] / means[1]; });
  };
  Autocorrelation result{
      .time = ratio([&](Index block) { return sums.of(block)[1] * (1 + restore * width) / 2; })};
  for (Index lag = 0; lag <= window; ++lag)
    result.rho.push_back(ratio([&](Index block) { return at_lag(block, lag); }));
  return result;
}

std::vector<Estimate> power_spectrum(const Signal& signal, const Blocks& blocks, Index segment) {
  // Segments overlap by half or more, and blocks are runs of them.
  const Index segments = ceil_div(signal.length - segment, segment / 2) + 1;
  const Blocks runs{signal.replicas, segments, std::clamp<Index>(segments / 4, 1, blocks.pieces)};
  std::vector<double> hann(segment);
  for (Index t = 0; t < segment; ++t)
    hann[t] = square(std::sin(pi * (static_cast<double>(t) + 0.5) / static_cast<double>(segment)));
  double norm = 0;
  for (const double weight : hann) norm += square(weight);
  const fft::Plan<double> transform(Device::cpu, segment, 1, segment);
  const Index pitch = ceil_div(segment, 4) * 4;  // which keeps the alignment
  const std::vector<double> centre = centres(signal);
  BlockMeans power(runs, segment / 2 + 1);
  for_each_block(blocks, 2 * pitch, [&](Index run, Complex* values) {
    if (run >= runs.count()) return;
    const Index replica = runs.replica(run);
    const double weight = 1 / (2 * norm * static_cast<double>(runs.end(run) - runs.begin(run)));
    for (Index number = runs.begin(run); number < runs.end(run); ++number) {
      const Index begin = number * (signal.length - segment) / std::max<Index>(segments - 1, 1);
      for (Index t = 0; t < segment; ++t)
        values[t] = (signal.at(replica, begin + t) - Complex{centre[replica], 0}) * hann[t];
      Complex* modes = values + pitch;
      transform.run(fft::Direction::forward, values, modes);
      double* sums = power.of(run);
      sums[0] += 2 * weight * abs2(modes[0]);
      for (Index k = 1; k <= segment / 2; ++k)
        sums[k] += weight * (abs2(modes[k]) + abs2(modes[segment - k]));
    }
  });
  return power.estimates();
}

}  // namespace coldfield::statistics
