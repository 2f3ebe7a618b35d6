#include <cmath>
#include <random>

#include "expr/parser.hpp"
#include "harmonics/multipoles.hpp"
#include "harmonics/oscillation.hpp"
#include "support/devices.hpp"
#include "support/errors.hpp"

namespace coldfield::harmonics {
namespace {

using Numbers = std::vector<double>;

struct Table {
  Index count;
  Numbers values;
  Numbers gradients;

  double at(int l, int m, Index i) const { return values[row_of(Convention::espresso, l, m) * count + i]; }
};

Table table_of(Device device, int lmax, const Numbers& vectors, bool with_gradients = false) {
  const Evaluator evaluator(device, lmax);
  const Index count = std::ssize(vectors) / 3;
  const Index size = evaluator.all_degrees().rows() * count;
  const Buffer<double> input(device, vectors);
  Buffer<double> values(device, Numbers(size, NAN));
  Buffer<double> gradients(device, Numbers(with_gradients ? 3 * size : 0, NAN));
  evaluator.evaluate({input.data(), count, evaluator.all_degrees(), values.data(), gradients.data()});
  return {count, values.to_vector(), gradients.to_vector()};
}

Numbers random_vectors(Index count) {
  std::mt19937 engine(5);
  Numbers vectors(3 * count);
  for (double& value : vectors) value = std::normal_distribution()(engine);
  return vectors;
}

// The textbook recurrence in z, in extended precision.
long double legendre(int l, long double z) {
  long double below = 0;
  long double value = 1;
  for (int k = 0; k < l; ++k) below = std::exchange(value, ((2 * k + 1) * z * value - k * below) / (k + 1));
  return value;
}

DEVICE_SUITE(Harmonics);

TEST_P(Harmonics, ObeyTheAdditionTheoremToTheHighestDegree) {
  const Numbers v{0, 0, 1, 1e-3, 2e-3, -1, 0.3, 0.2, 0.93, 1, -2, 0, 3e-9, 0, 1, -0.5, 0.6, -0.4};
  const Table table = table_of(device(), max_legendre_degree, v);
  for (const double value : table.values) ASSERT_TRUE(std::isfinite(value));
  const auto dot = [&](Index i, Index j) {
    return 1.0L * v[3 * i] * v[3 * j] + 1.0L * v[3 * i + 1] * v[3 * j + 1] +
           1.0L * v[3 * i + 2] * v[3 * j + 2];
  };
  for (const int l : {1, 2, 37, 100, 555, 1000, max_legendre_degree}) {
    for (Index i = 0; i < table.count; ++i) {
      for (Index j = 0; j <= i; ++j) {
        double sum = 0;
        for (int m = -l; m <= l; ++m) sum += table.at(l, m, i) * table.at(l, m, j);
        const long double wanted = legendre(l, dot(i, j) / std::sqrt(dot(i, i) * dot(j, j)));
        EXPECT_NEAR(sum * 4 * pi / (2 * l + 1), static_cast<double>(wanted), 1e-12)
            << l << " " << i << " " << j;
      }
    }
  }
}

TEST_P(Harmonics, KeepFullPrecisionNearAPole) {
  for (const double angle : {1e-7, 1e-4, 3e-3, 0.01, 0.03}) {
    const Table table = table_of(device(), 100, {angle, 0, -1});
    const long double wanted =
        std::sqrt(201 / (4.0L * pi)) * legendre(100, -1 / std::sqrt(1 + 1.0L * angle * angle));
    EXPECT_NEAR(table.at(100, 0, 0), static_cast<double>(wanted), 1e-14) << angle;
  }
}

TEST_P(Harmonics, DependOnlyOnTheDirection) {
  const Table unit = table_of(device(), 30, {3, -4, 12});
  for (const double scale : {0x1p-1070, 1e-300, 1e-150, 1e150, 1e307}) {
    const Table scaled = table_of(device(), 30, {3 * scale, -4 * scale, 12 * scale});
    for (std::size_t row = 0; row < unit.values.size(); ++row)
      ASSERT_NEAR(scaled.values[row], unit.values[row], 1e-13) << scale;
  }
  const Table zero = table_of(device(), 7, {0, 0, 0}, true);
  Numbers wanted(64);
  wanted[0] = unit.values[0];
  EXPECT_EQ(zero.values, wanted);
  EXPECT_EQ(zero.gradients, Numbers(192));
}

TEST_P(Harmonics, HaveTheGradientsOfTheirValues) {
  Numbers vectors = random_vectors(300);
  vectors.insert(vectors.end(), {0, 0, 2, 0, 0, -0.5, 1, 1, 0});
  const Table table = table_of(device(), 9, vectors, true);
  const std::size_t size = table.values.size();
  for (int axis = 0; axis < 3; ++axis) {
    Numbers slope(size);
    for (const auto& [step, weight] : {std::pair{-2, 1.0}, {-1, -8.0}, {1, 8.0}, {2, -1.0}}) {
      Numbers moved = vectors;
      for (Index i = 0; i < table.count; ++i) moved[3 * i + axis] += 2e-5 * step;
      const Numbers values = table_of(device(), 9, moved).values;
      for (std::size_t k = 0; k < size; ++k) slope[k] += weight * values[k] / (12 * 2e-5);
    }
    for (std::size_t k = 0; k < size; ++k)
      ASSERT_NEAR(table.gradients[axis * size + k], slope[k], 1e-9) << axis << " " << k;
  }
}

TEST_P(Harmonics, ResumeFromOneRangeOfDegreesToTheNext) {
  const Numbers vectors = random_vectors(301);
  const Table whole = table_of(device(), 40, vectors, true);
  const Evaluator evaluator(device(), 40);
  const Buffer<double> input(device(), vectors);
  Buffer<double> state(device(), evaluator.state_size(301, true));
  for (const Degrees degrees : {Degrees{0, 1}, {1, 17}, {17, 18}, {18, 41}}) {
    const Index size = degrees.rows() * 301;
    Buffer<double> block(device(), 4 * size);
    evaluator.evaluate({input.data(), 301, degrees, block.data(), block.data() + size, state.data()});
    const Numbers found = block.to_vector();
    const Index offset = degrees.first_row() * 301;
    EXPECT_TRUE(std::equal(found.begin(), found.begin() + size, whole.values.begin() + offset));
    EXPECT_TRUE(std::equal(found.begin() + size, found.begin() + 2 * size, whole.gradients.begin() + offset));
  }
}

// About a Gaussian's centre d, q_lm = |d|^l Y_lm(d), as r^l Y_lm is harmonic. Its profiles follow from
// exp(r . d) = 4 pi sum of i_l(r d) Y_lm(r) Y_lm(d).
TEST_P(Harmonics, ExpandAnOffsetGaussian) {
  const Grid grid({61, 58, 63}, {18, 18.5, 19});
  const Triple<double> centre{0.2, -0.1, 0.15};
  const Numbers d{0.6, -0.7, 0.4};
  const double distance = std::hypot(d[0], d[1], d[2]);
  const double peak = std::pow(2 * pi, -1.5);
  Numbers density(grid.size());
  for (Index i = 0; i < grid.size(); ++i) {
    const Triple<double> p = grid.position(grid.shape().point(i).at);
    density[i] = peak * std::exp(-0.5 * square(std::hypot(p.x - centre.x - d[0], p.y - centre.y - d[1],
                                                          p.z - centre.z - d[2])));
  }
  const Buffer<double> input(device(), density);
  Multipoles multipoles(device(), grid, centre, 5);
  const Numbers moments = multipoles.moments(input.data());
  const Numbers profiles = multipoles.profiles(input.data());
  const Numbers& radii = multipoles.radii();
  const Table direction = table_of(Device::cpu, 5, d);
  EXPECT_GT(radii.back(), 8);
  for (std::size_t row = 0; row < moments.size(); ++row) {
    const int l = static_cast<int>(std::sqrt(row));
    EXPECT_NEAR(moments[row], std::pow(distance, l) * direction.values[row], 1e-10) << row;
    for (std::size_t shell = 0; shell < radii.size(); ++shell) {
      const double s = radii[shell] * distance;
      const double bessel = s == 0 ? l == 0 : std::sqrt(pi / (2 * s)) * std::cyl_bessel_i(l + 0.5, s);
      const double envelope = peak * std::exp(-0.5 * (square(radii[shell]) + square(distance)));
      EXPECT_NEAR(profiles[row * radii.size() + shell], 4 * pi * envelope * bessel * direction.values[row],
                  2e-5 * peak);
    }
  }
}

TEST(HarmonicFormulas, MatchTheTable) {
  const expr::Scope scope(3, {});
  const auto value = [&](const std::string& text, const Numbers& at) {
    expr::Expression formula = expr::parse(text, scope).re;
    for (int axis = 0; axis < 3; ++axis) formula = formula.substitute(expr::coordinate(axis), at[axis]);
    return formula.value();
  };
  for (const Numbers& at : {Numbers{0.3, -1.2, 0.7}, {2, 1, -3}, {0, 0, -1}, {0, 0, 0}}) {
    const Table table = table_of(Device::cpu, 100, at);
    for (const auto& [l, m] :
         {std::pair{0, 0}, {1, -1}, {1, 0}, {1, 1}, {2, 0}, {5, -2}, {6, 3}, {100, 7}, {100, -100}}) {
      EXPECT_NEAR(value(cat("Ylm(", l, ",", m, ")"), at), table.at(l, m, 0), 1e-13) << l << " " << m;
    }
  }
  EXPECT_NEAR(value("Ylm(1, 1, x - 1, y, z)", {3, 0, 0}), -std::sqrt(3 / (4 * pi)), 1e-15);
  for (const char* text : {"Ylm(2,3)", "Ylm(1.5,0)", "Ylm(x,0)", "Ylm(101,0)"}) {
    EXPECT_TRUE(fails_with("|m| <= l <= 100", [&] { expr::parse(text, scope); }));
  }
  EXPECT_TRUE(fails_with("write Ylm(l, m)", [&] { expr::parse("Ylm(2)", scope); }));
}

TEST(OscillationFit, RecoversASinusoid) {
  for (const double frequency : {0.4, 1.414, 9.0}) {
    Numbers times;
    Numbers values;
    for (int k = 0; k < 41; ++k) {
      times.push_back(3 + 0.25 * k);
      values.push_back(5 + 0.01 * std::cos(frequency * times.back() + 0.4));
    }
    const Oscillation fit = fit_oscillation(times, values);
    EXPECT_NEAR(fit.frequency, frequency, 1e-9);
    EXPECT_NEAR(fit.amplitude, 0.01, 1e-10);
  }
}

}  // namespace
}  // namespace coldfield::harmonics
