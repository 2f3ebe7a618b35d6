#include "lattice/analysis.hpp"

#include <algorithm>
#include <map>
#include <random>

#include "lattice/simulation.hpp"
#include "support/devices.hpp"

namespace coldfield::lattice {
namespace {

DEVICE_SUITE(LatticeErrors);

Estimate figure(const Analysis& analysis, const std::string& name) {
  return std::ranges::find(analysis.figures, name, &std::pair<std::string, Estimate>::first)->second;
}

// Counts how often each figure lies within one error of its true value.
class Coverage {
 public:
  explicit Coverage(std::map<std::string, double> truth) : truth_(std::move(truth)) {}

  void add(const Analysis& analysis) {
    ++trials_;
    doubted_ += analysis.too_short || !analysis.drifting.empty() ? 1 : 0;
    for (const auto& [name, exact] : truth_) {
      const Estimate estimate = figure(analysis, name);
      hits_[name] += std::abs(estimate.value - exact) <= estimate.error ? 1 : 0;
    }
  }

  // The rate must be 68.3% within 3.5 binomial errors, and sound series must seldom be doubted.
  void check(const std::string& label) const {
    for (const auto& [name, hits] : hits_) {
      EXPECT_NEAR(hits / trials_, 0.683, 3.5 * std::sqrt(0.683 * 0.317 / trials_)) << label << " " << name;
      testing::Test::RecordProperty(label + "_" + name, std::to_string(hits / trials_));
    }
    EXPECT_LE(doubted_, 0.02 * trials_) << label;
  }

 private:
  std::map<std::string, double> truth_;
  std::map<std::string, double> hits_;
  double trials_ = 0;
  double doubted_ = 0;
};

// sigma' = memory sigma + noise, with unit variance, from `start`. All other series are 0.
Recording autoregression(std::mt19937_64& engine, Index replicas, Index length, double memory,
                         double start = 0) {
  Recording recording{
      .points = {4, 4}, .temperature = 2, .interval = 0.5, .replicas = replicas, .length = length};
  for (int entry = 0; entry < observable::count; ++entry)
    recording.series.emplace_back(Device::cpu, replicas * length).zero();
  std::normal_distribution<double> normal;
  double value = 0;
  for (Index i = 0; i < replicas * length; ++i) {
    value = i % length == 0 ? start + normal(engine)
                            : memory * value + std::sqrt(1 - square(memory)) * normal(engine);
    recording.series[observable::sigma][i] = value;
  }
  return recording;
}

TEST(LatticeAnalysis, CoversTheTruthOfAnAutoregression) {
  std::mt19937_64 engine(1);
  for (const Index replicas : {1, 3, 8}) {
    Coverage coverage({{"sigma", 0},
                       {"abs_sigma", std::sqrt(2 / pi)},
                       {"susceptibility", 8},
                       {"cumulant_3", 0},
                       {"cumulant_4", 0},
                       {"binder", 0},
                       {"tau_sigma", 0.5 * 1.6 / 0.4 / 2}});
    for (int trial = 0; trial < 300; ++trial)
      coverage.add(analyze(autoregression(engine, replicas, 4000 / replicas, 0.6)));
    coverage.check("replicas_" + std::to_string(replicas));
  }
}

TEST(LatticeAnalysis, FindsTheCumulantsOfASkewedSeries) {
  std::mt19937_64 engine(2);
  Recording recording = autoregression(engine, 16, 5000, 0);
  for (double& value : recording.series[observable::sigma].span())
    value = 1e4 + square(value);  // chi-squared: 2, 8, 48
  const Analysis analysis = analyze(recording);
  for (const auto& [name, exact] :
       {std::pair{"cumulant_2", 2.0}, {"cumulant_3", 8.0}, {"cumulant_4", 48.0}}) {
    const Estimate estimate = figure(analysis, name);
    EXPECT_NEAR(estimate.value, exact, 4 * estimate.error);
    EXPECT_LT(estimate.error, 0.15 * exact);
  }
}

TEST(LatticeAnalysis, DoubtsShortAndUnsettledSeries) {
  std::mt19937_64 engine(3);
  for (const Index replicas : {1, 4, 20}) {
    for (int trial = 0; trial < 20; ++trial) {
      EXPECT_TRUE(analyze(autoregression(engine, replicas, 500, 0.99)).too_short);
      EXPECT_FALSE(analyze(autoregression(engine, replicas, 1000, 0.9, 20)).drifting.empty());
    }
  }
  for (const Index length : {1, 2, 3, 9})
    EXPECT_TRUE(analyze(autoregression(engine, 1, length, 0)).too_short);
}

TEST(LatticeAnalysis, TakesReplicasThatDoNotMixAsWholeBlocks) {
  std::mt19937_64 engine(4);
  Recording recording = autoregression(engine, 4, 2000, 0.5);
  EXPECT_EQ(analyze(recording).blocks, 32);
  for (Index i = 0; i < 4000; ++i) recording.series[observable::sigma][i] += 3;
  const Analysis analysis = analyze(recording);
  EXPECT_EQ(analysis.blocks, 4);
  EXPECT_GT(figure(analysis, "sigma").error, 0.8);
}

// Each scan point has its own noise, so 300 of them at one temperature are 300 independent runs.
TEST_P(LatticeErrors, CoverTheTruthOfFreeFields) {
  Plan plan{.model = {.msq_a = 1, .lambda = 0, .coupling = 0, .gamma_a = 2, .gamma_b = 4, .dt = 0.2},
            .points = {4, 4},
            .temperatures = std::vector<expr::Expression>(300, 2.0),
            .mean_n = 0,
            .thermalize = {0, 0, 200},
            .steps = 10000,
            .measure_every = 5,
            .modes = 1};
  plan.check();
  Simulation simulation(device(), plan, plan.choose_quanta());
  simulation.start();
  while (!simulation.finished()) simulation.advance(max_steps);
  double mean_square = 0;
  for (int k = 0; k < 16; ++k) mean_square += 2 / (1 + momentum_sq(k / 4, 4) + momentum_sq(k % 4, 4)) / 16;
  Coverage coverage({{"sigma", 0},
                     {"sigma_sq", mean_square},
                     {"n_sq", mean_square - 2.0 / 16},
                     {"pi_sq", 2},
                     {"susceptibility", 1},
                     {"binder", 0},
                     {"correlation_length", 1},
                     {"specific_heat", 31.0 / 32},
                     {"tau_sigma", 2}});
  for (Index point = 0; point < plan.scan_points(); ++point) {
    Recording recording{.points = plan.points,
                        .modes = 1,
                        .temperature = 2,
                        .interval = 1,
                        .replicas = 1,
                        .length = plan.samples()};
    for (int entry = 0; entry < plan.layout().size(); ++entry) {
      recording.series.emplace_back(Device::cpu, plan.samples()).upload(simulation.series(entry, point));
    }
    coverage.add(analyze(recording));
  }
  coverage.check("free");
}

}  // namespace
}  // namespace coldfield::lattice
