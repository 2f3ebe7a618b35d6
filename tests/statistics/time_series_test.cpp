#include "statistics/time_series.hpp"

#include <gtest/gtest.h>

#include <random>

namespace coldfield::statistics {
namespace {

TEST(TimeSeries, AutocorrelationIsTheSumOverPairs) {
  std::mt19937 random(3);
  std::normal_distribution<double> normal;
  for (const Index length : {9, 64, 65, 333, 1000}) {
    std::vector<double> re(length);
    std::vector<double> im(length);
    for (Index t = 0; t < length; ++t) {
      re[t] = normal(random);
      im[t] = normal(random);
    }
    for (const bool is_real : {false, true}) {
      const Signal signal{re.data(), is_real ? nullptr : im.data(), 1, length, length};
      const Complex centre{signal.centre(0), 0};
      const auto covariance = [&](Index lag) {
        double sum = 0;
        for (Index t = 0; t + lag < length; ++t)
          sum += (conj(signal.at(0, t) - centre) * (signal.at(0, t + lag) - centre)).re;
        return sum / static_cast<double>(length - lag);
      };
      for (const Index window : {Index{3}, length / 10, length / 2}) {
        const std::vector<Estimate> rho = autocorrelation(signal, {1, length}, {1, 1, window}).rho;
        ASSERT_EQ(std::ssize(rho), window + 1);
        // A real one has the same constant added at every lag, which drops out of these ratios.
        for (Index lag = 1; lag <= window; ++lag) {
          EXPECT_NEAR((1 - rho[lag].value) / (1 - rho[1].value),
                      (covariance(0) - covariance(lag)) / (covariance(0) - covariance(1)), 1e-12);
          if (is_real) continue;
          EXPECT_NEAR(rho[lag].value, covariance(lag) / covariance(0), 1e-13);
        }
      }
    }
  }
}

}  // namespace
}  // namespace coldfield::statistics
