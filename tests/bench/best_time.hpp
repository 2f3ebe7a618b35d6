#pragma once

#include <algorithm>
#include <chrono>
#include <random>
#include <vector>

#include "device/buffer.hpp"

namespace coldfield::bench {

// Seconds for one call: the least of five batches, after a first call that is not timed.
template <class Work>
double best_time(Device device, Work work) {
  const int calls = device == Device::gpu ? 4 : 1;
  work();
  double best = 1e300;
  for (int batch = 0; batch < 5; ++batch) {
    synchronize(device);
    const auto start = std::chrono::steady_clock::now();
    for (int call = 0; call < calls; ++call) work();
    synchronize(device);
    best = std::min(best,
                    std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / calls);
  }
  return best;
}

// Values within -1 to 1, which repeat after about a million.
inline Buffer<double> noise(Device device, Index size) {
  std::mt19937_64 engine(1);
  std::vector<double> pattern(std::min<Index>(size, 1000003));
  for (double& value : pattern) value = std::uniform_real_distribution(-1.0, 1.0)(engine);
  const Buffer<double> source(device, pattern);
  Buffer<double> values(device, size);
  for (Index first = 0; first < size; first += source.size()) {
    copy_bytes(values.data() + first, device, source.data(), device,
               sizeof(double) * std::min(source.size(), size - first));
  }
  return values;
}

}  // namespace coldfield::bench
