#include "optics/wavefront.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <array>
#include <numeric>

#include "core/error.hpp"
#include "core/evenly_spaced.hpp"
#include "core/grid.hpp"
#include "core/phase.hpp"
#include "optics/plane_transform.hpp"
#include "optics/resample.hpp"

namespace coldfield::optics {
namespace {

// The camera's window blurs the rim of the pupil over this many resolution elements, so the fit leaves it
// out.
constexpr double blurred_rim = 1.0;
constexpr double least_radius_pixels = 24;

double waves_of(Complex value) { return std::atan2(value.im, value.re) / (2 * pi); }

class LeastSquares {
 public:
  explicit LeastSquares(Index unknowns)
      : normal_(Eigen::MatrixXd::Zero(unknowns, unknowns)), right_(Eigen::VectorXd::Zero(unknowns)) {}

  void add(const double* row, double value, double weight) {
    for (Index j = 0; j < right_.size(); ++j) {
      right_[j] += weight * row[j] * value;
      for (Index i = j; i < right_.size(); ++i) normal_(i, j) += weight * row[j] * row[i];
    }
  }
  void add_solution_to(double* unknowns) const {
    Eigen::Map<Eigen::VectorXd>(unknowns, right_.size()) += normal_.ldlt().solve(right_);
  }

 private:
  Eigen::MatrixXd normal_;
  Eigen::VectorXd right_;
};

// A beam that meets the camera at an angle has its pupil off the axis. The centroid of the clipped intensity
// finds the aperture, even where it is unevenly lit.
void centre_axes(Wavefront& front) {
  double power = 0;
  double power_squared = 0;
  for (const Complex value : front.pupil) {
    power += abs2(value);
    power_squared += square(abs2(value));
  }
  const double plateau = power_squared / power;
  Pair<double> moment{};
  double total = 0;
  for (Index i = 0; i < area(front.size); ++i) {
    const double mass = std::clamp(abs2(front.pupil[i]) / plateau, 0.03, 0.2) - 0.03;
    moment = {moment.x + mass * front.x[i % front.size.x], moment.y + mass * front.y[i / front.size.x]};
    total += mass;
  }
  for (double& x : front.x) x -= moment.x / total;
  for (double& y : front.y) y -= moment.y / total;
}

// Steps between neighbours need no unwrapping, so they are fitted first. What that leaves is under half a
// wave.
void fit_zernike(Wavefront& front, double reach, int terms) {
  const Index width = front.size.x;
  const auto inside = [&](Index i) {
    return i < area(front.size) && square(front.x[i % width]) + square(front.y[i / width]) < square(reach);
  };
  std::vector<Index> points;
  for (Index i = 0; i < area(front.size); ++i) {
    if (inside(i)) points.push_back(i);
  }
  using Row = std::array<double, max_zernike_terms>;
  const auto row_at = [&](Index i) {
    Row row{};
    zernike_values(front.x[i % width], front.y[i / width], terms, row.data());
    return row;
  };
  std::vector<double>& zernike = front.zernike;
  zernike.assign(terms, 0);
  const auto model = [&](const Row& row) {
    return std::inner_product(zernike.begin(), zernike.end(), row.begin(), 0.0);
  };
  const auto rest = [&](Index i, const Row& row) {
    return front.pupil[i] * unit_phase(-2 * pi * model(row));
  };

  LeastSquares steps(terms - 1);
  for (const Index i : points) {
    const Row here = row_at(i);
    for (const Index next : {i + 1, i + width}) {
      if (!inside(next) || (next == i + 1 && next % width == 0)) continue;
      Row step = row_at(next);
      std::ranges::transform(step, here, step.begin(), std::minus());
      const Complex turn = front.pupil[next] * conj(front.pupil[i]);
      steps.add(&step[1], waves_of(turn), magnitude(turn));
    }
  }
  steps.add_solution_to(&zernike[1]);
  Complex piston{};
  for (const Index i : points) piston += rest(i, row_at(i));
  for (Complex& value : front.pupil) value = value * unit_phase(-2 * pi * waves_of(piston));
  for (int round = 0; round < 2; ++round) {
    LeastSquares values(terms);
    for (const Index i : points) {
      const Row row = row_at(i);
      values.add(row.data(), waves_of(rest(i, row)), abs2(front.pupil[i]));
    }
    values.add_solution_to(zernike.data());
  }

  front.waves = Image(front.size.x, front.size.y, NAN);
  double power = 0;
  for (const Index i : points) {
    const Row row = row_at(i);
    const double left = waves_of(rest(i, row));
    front.waves.values[i] =
        left + std::inner_product(zernike.begin() + 3, zernike.end(), row.begin() + 3, 0.0);
    front.residual += abs2(front.pupil[i]) * square(left);
    power += abs2(front.pupil[i]);
  }
  front.residual = std::sqrt(front.residual / power);
  front.rms = std::sqrt(std::inner_product(zernike.begin() + 3, zernike.end(), zernike.begin() + 3, 0.0));
}

// The pupil with a sharp rim again: where that is blurred, the amplitude from further in and the fitted
// phase.
std::vector<Complex> sharp_pupil(const Wavefront& front, double reach) {
  std::vector<Complex> pupil = front.pupil;
  std::vector<double> row(front.zernike.size());
  const Pair<double> step{front.x[1] - front.x[0], front.y[1] - front.y[0]};
  for (Index i = 0; i < area(front.size); ++i) {
    const Pair<double> at{front.x[i % front.size.x], front.y[i / front.size.x]};
    const double radius = std::hypot(at.x, at.y);
    if (radius < reach) continue;
    const double cover = std::clamp((1 - radius) / step.x + 0.5, 0.0, 1.0);
    pupil[i] = {};
    if (cover == 0) continue;
    const auto inner = [&](int axis, double first) {
      return std::clamp<Index>(std::lround((at[axis] * reach / radius - first) / step[axis]), 0,
                               front.size[axis] - 1);
    };
    zernike_values(at.x, at.y, static_cast<int>(row.size()), row.data());
    pupil[i] = unit_phase(2 * pi * std::inner_product(row.begin(), row.end(), front.zernike.begin(), 0.0)) *
               (cover * magnitude(front.pupil[inner(1, front.y[0]) * front.size.x + inner(0, front.x[0])]));
  }
  return pupil;
}

double enclosed_power(const Wavefront& front, double radius) {
  double power = 0;
  for (Index i = 0; i < area(front.size); ++i) {
    if (std::hypot(front.x[i % front.size.x], front.y[i / front.size.x]) < radius)
      power += abs2(front.pupil[i]);
  }
  return power;
}

// From the focus, sampled finely near the axis.
double strehl_ratio(const Wavefront& front, const std::vector<Complex>& pupil) {
  double flat = 0;
  for (const Complex value : pupil) flat += magnitude(value);
  const Size period{static_cast<int>(next_fast_size(Index{24} * front.size.x)),
                    static_cast<int>(next_fast_size(Index{24} * front.size.y))};
  const Window window = Window::centred({384, 384});
  std::vector<Complex> focus(area(window.size));
  PlaneTransform<double>(Device::cpu, period, Window::centred(front.size), window, 1)
      .forward(pupil.data(), focus.data());
  return abs2(std::ranges::max(focus, {}, abs2<double>)) / square(flat);
}

}  // namespace

ZernikeOrder noll_order(int j) {
  int n = 0;
  while ((n + 1) * (n + 2) / 2 < j) ++n;
  const int place = j - n * (n + 1) / 2;  // from 1
  const int m = n % 2 == 0 ? place / 2 * 2 : (place - 1) / 2 * 2 + 1;
  return {n, j % 2 == 0 ? m : -m};
}

// R_n^m = r (R_(n-1)^|m-1| + R_(n-1)^(m+1)) - R_(n-2)^m
void zernike_values(double x, double y, int count, double* values) {
  constexpr int orders = 23;
  const int highest = noll_order(count).radial;
  const double r = std::sqrt(x * x + y * y);
  std::array<std::array<double, orders>, orders> radial;
  std::array<Complex, orders> turn{{{1, 0}}};
  radial[0] = {1};
  for (int n = 1; n <= highest; ++n) {
    turn[n] = r > 0 ? turn[n - 1] * Complex{x / r, y / r} : Complex{};
    radial[n] = {};
    for (int m = n % 2; m <= n; m += 2) {
      radial[n][m] =
          r * (radial[n - 1][std::abs(m - 1)] + radial[n - 1][m + 1]) - (n > 1 ? radial[n - 2][m] : 0);
    }
  }
  for (int j = 1; j <= count; ++j) {
    const auto [n, m] = noll_order(j);
    values[j - 1] =
        std::sqrt((m == 0 ? 1 : 2) * (n + 1)) * radial[n][std::abs(m)] * (m < 0 ? turn[-m].im : turn[m].re);
  }
}

Wavefront analyze_focus(const Sampling& sampling, const std::vector<Complex>& focus, double aperture,
                        int terms) {
  Wavefront front{};
  Size period{};
  double resolution = 0;  // in pupil radii
  for (int axis = 0; axis < 2; ++axis) {
    const double elements = aperture * sampling.size[axis] * sampling.pixel[axis] / sampling.wavelength;
    const int finer = static_cast<int>(std::ceil(least_radius_pixels / elements));
    resolution = std::max(resolution, 1 / elements);
    if (pi * square(elements - blurred_rim) < 2 * terms || elements < 2 * blurred_rim) {
      fail("the images resolve only ", std::floor(2 * elements), " points across the pupil, too few for ",
           terms, " terms; lower --zernike, use larger images, or check --na and --pixel");
    }
    period[axis] = finer * sampling.size[axis];
    front.size[axis] = std::min(period[axis], 2 * static_cast<int>(1.5 * finer * elements));
    const double step = 1 / (finer * elements);
    (axis == 0 ? front.x : front.y) = evenly_spaced(-step * middle(front.size)[axis], step, front.size[axis]);
  }
  front.pupil.resize(area(front.size));
  PlaneTransform<double>(Device::cpu, period, Window::centred(front.size), Window::centred(sampling.size), 1)
      .backward(focus.data(), front.pupil.data());
  for (Complex& value : front.pupil) value = value * (1 / std::sqrt(static_cast<double>(area(period))));

  centre_axes(front);
  const double reach = 1 - blurred_rim * resolution;
  fit_zernike(front, reach, terms);
  front.strehl = strehl_ratio(front, sharp_pupil(front, reach - resolution));
  front.enclosed = enclosed_power(front, 1 + resolution) /
                   std::transform_reduce(focus.begin(), focus.end(), 0.0, std::plus(), abs2<double>);
  front.rim_intensity =
      (enclosed_power(front, reach) / enclosed_power(front, 0.9 * reach) - 1) / (1 / square(0.9) - 1);
  return front;
}

// The ray from the pupil's point u lands at (wavelength/NA) dW/du - z NA u.
double lost_rays(const Wavefront& front, const Sampling& sampling, double aperture,
                 const std::vector<double>& distances) {
  constexpr double step = 1e-4;
  std::vector<double> row(front.zernike.size());
  const auto waves = [&](double x, double y) {
    zernike_values(x, y, static_cast<int>(row.size()), row.data());
    return std::inner_product(row.begin(), row.end(), front.zernike.begin(), 0.0);
  };
  const auto [nearest, farthest] = std::ranges::minmax(distances);
  const double two_spots = sampling.wavelength / aperture;
  const std::vector<double> places = evenly_spaced(-1, 0.05, 41);
  double rays = 0;
  double lost = 0;
  for (const double y : places) {
    for (const double x : places) {
      if (std::hypot(x, y) > 1) continue;
      const Pair<double> slope{(waves(x + step, y) - waves(x, y)) / step,
                               (waves(x, y + step) - waves(x, y)) / step};
      bool leaves = false;
      for (const int axis : {0, 1}) {
        const double room = sampling.size[axis] * sampling.pixel[axis] / 2 - two_spots;
        for (const double z : {nearest, farthest})
          leaves = leaves || std::abs(two_spots * slope[axis] - z * aperture * (axis == 0 ? x : y)) > room;
      }
      ++rays;
      lost += leaves ? 1 : 0;
    }
  }
  return lost / rays;
}

}  // namespace coldfield::optics
