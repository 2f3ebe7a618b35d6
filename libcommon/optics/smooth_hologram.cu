#include <algorithm>
#include <numeric>

#include "device/reduce.hpp"
#include "optics/ray_map.hpp"
#include "optics/smooth_hologram.hpp"

namespace coldfield::optics {
namespace {

// With a logarithm of the error, no error is large enough to be worth giving up the light for.
// A shortfall of 0.17 costs as much as doubling the error, and errors under the floor hardly count.
constexpr double shortfall_weight = 50;
constexpr double error_floor = 0.003;

// Sums over a plane's signal region, with the intensity I, the target T and the weight w.
enum Moment { w_i_i, w_i_t, w_t_t, power };

Image without_nan(Image image) {
  std::ranges::replace_if(image.values, [](double value) { return std::isnan(value); }, 0);
  return image;
}

template <class Real>
struct Pattern {
  ComplexOf<Real>* field;
  const Real* wanted;
  const Real* weights;  // 0 where the light is free

  COLDFIELD_HD Sums<4> operator()(Index i) const {
    const double intensity = abs2(field[i]);
    const double weight = weights[i];
    return {{weight * intensity * intensity, weight * intensity * wanted[i], weight * wanted[i] * wanted[i],
             weight > 0 ? intensity : 0}};
  }
};

// dloss/dI = gain w (scale I - T) - push, in the signal region of a plane.
enum Slope { scale, gain, push };

// Works out the loss, and replaces each plane's sums by its Slope.
struct Score {
  Sums<4>* planes;
  Index count;
  double efficiency;
  double* loss;

  COLDFIELD_HD void operator()(Index) const {
    const double share = 1 / static_cast<double>(count);
    double error = error_floor * error_floor;
    for (Index k = 0; k < count; ++k) {
      // The least of sum w (scale I - T)^2/sum w T^2
      error += share * (1 - square(planes[k][w_i_t]) / (planes[k][w_i_i] * planes[k][w_t_t]));
    }
    *loss = 1 + log(error / (error_floor * error_floor));
    for (Index k = 0; k < count; ++k) {
      const Sums<4> sums = planes[k];
      const double shortfall = fmax(efficiency - sums[power], 0.0);
      *loss += share * shortfall_weight * square(shortfall);
      planes[k][scale] = sums[w_i_t] / sums[w_i_i];
      planes[k][gain] = 2 * share * planes[k][scale] / (sums[w_t_t] * error);
      planes[k][push] = 2 * share * shortfall_weight * shortfall;
    }
  }
};

// Replaces the field by the loss's derivative by its conjugate.
template <class Real>
struct Differentiate {
  Pattern<Real> pattern;
  const Sums<4>* slopes;

  COLDFIELD_HD void operator()(const Point& point) const {
    const Index i = point.index;
    const Sums<4>& slope = slopes[point.member];
    const double weight = pattern.weights[i];
    const double excess = slope[scale] * abs2(pattern.field[i]) - pattern.wanted[i];
    pattern.field[i] =
        pattern.field[i] * static_cast<Real>(weight > 0 ? slope[gain] * weight * excess - slope[push] : 0);
  }
};

// The target that point-like pixels must make, so that the real ones make the wanted one.
Image before_envelope(const Modulator& modulator, const Window& window, Image target) {
  for (int y = 0; y < window.size.y; ++y) {
    for (int x = 0; x < window.size.x; ++x)
      target(x, y) /= modulator.envelope(window.first.x + x, window.first.y + y);
  }
  return target;
}

// It aims at the mean of the planes' targets, in their mean plane.
std::vector<double> starting_phase(const Modulator& modulator, const SmoothTarget& target) {
  Image mean(target.window.size.x, target.window.size.y);
  for (const Image& plane : target.intensities) {
    const Image image = without_nan(plane);
    const double total = std::reduce(image.values.begin(), image.values.end());
    for (Index i = 0; i < mean.size(); ++i) mean.values[i] += image.values[i] / total;
  }
  std::vector<double> phase =
      ray_mapping_phase(modulator, before_envelope(modulator, target.window, mean), target.window);
  const double z =
      std::reduce(target.planes.begin(), target.planes.end()) / static_cast<double>(target.planes.size());
  const Index width = modulator.beam.width;
  for (Index i = 0; i < std::ssize(phase) && z != 0; ++i)
    phase[i] -= modulator.lens.defocus(i % width, i / width, z);
  return phase;
}

}  // namespace

SmoothQuality rate_pattern(const Image& target, const std::vector<Complex>& field) {
  const double bright = bright_share * std::ranges::max(without_nan(target).values);
  SmoothQuality quality{};
  double made = 0;
  double wanted = 0;
  double count = 0;
  for (Index i = 0; i < target.size(); ++i) {
    if (!std::isnan(target.values[i])) quality.efficiency += abs2(field[i]);
    if (!(target.values[i] > bright)) continue;
    made += abs2(field[i]);
    wanted += target.values[i];
    ++count;
  }
  for (Index i = 0; i < target.size(); ++i) {
    if (!(target.values[i] > bright)) continue;
    quality.error += square(abs2(field[i]) * wanted / made / target.values[i] - 1) / count;
    if (!target.contains(i % target.width + 1, i / target.width + 1)) continue;
    const std::array loop{i, i + 1, i + 1 + target.width, i + target.width, i};
    double winding = 0;
    for (int side = 0; side < 4; ++side) {
      const Complex turn = field[loop[side + 1]] * conj(field[loop[side]]);
      winding += target.values[loop[side]] > bright ? std::atan2(turn.im, turn.re) : NAN;
    }
    quality.vortices += std::abs(winding) > pi ? 1 : 0;
  }
  quality.error = std::sqrt(quality.error);
  return quality;
}

template <class Real>
PatternLoss<Real>::PatternLoss(Device device, const Modulator& modulator, const SmoothTarget& target,
                               const std::vector<double>& start)
    : efficiency_(target.efficiency),
      screen_(modulator.light<Real>(device, start, target.planes), modulator.beam),
      transform_(
          modulator.lens.transform<Real>(device, target.window, static_cast<int>(target.planes.size()))),
      focal_(device, area(target.window.size) * std::ssize(target.planes)),
      field_(device, screen_.pixels() * std::ssize(target.planes)),
      sums_(device, std::ssize(target.planes)) {
  std::vector<double> wanted;
  std::vector<double> weights;
  for (const Image& plane : target.intensities) {
    const Image image = without_nan(before_envelope(modulator, target.window, plane));
    const double peak = std::ranges::max(image.values);
    for (Index i = 0; i < image.size(); ++i) {
      wanted.push_back(image.values[i] / peak);
      weights.push_back(std::isnan(plane.values[i]) ? 0 : 1 / square(std::max(wanted.back(), bright_share)));
    }
  }
  wanted_ = to_device<Real>(device, wanted);
  weights_ = to_device<Real>(device, weights);
}

template <class Real>
void PatternLoss<Real>::operator()(const Real* variables, double* loss, Real* gradient) {
  const Device device = focal_.device();
  const Shape shape{{focal_.size() / sums_.size(), 1, 1}, sums_.size()};
  const Pattern<Real> pattern{focal_.data(), wanted_.data(), weights_.data()};
  screen_.shine(variables, field_.data());
  transform_.forward(field_.data(), focal_.data());
  reduce_groups(device, shape.members, shape.member_size(), pattern, sums_.data());
  for_each(device, 1, Score{sums_.data(), shape.members, efficiency_, loss});
  for_each_point(device, shape, Differentiate<Real>{pattern, sums_.data()});
  transform_.backward(focal_.data(), field_.data());
  screen_.gradient(variables, field_.data(), gradient);
}

template <class Real>
Hologram design_pattern(Device device, const Modulator& modulator, const SmoothTarget& target,
                        const optimize::Settings& settings) {
  const auto planes = static_cast<double>(target.planes.size());
  require_memory(
      device,
      sizeof(Real) * (static_cast<double>(modulator.beam.size()) * (optimize::work_arrays + 2 + 6 * planes) +
                      6 * planes * target.window.size.x * modulator.lens.padded.y),
      "the hologram");
  Hologram hologram{starting_phase(modulator, target)};
  PatternLoss<Real> loss(device, modulator, target, hologram.phase);
  Buffer<Real> variables = loss.screen().zero_variables();
  hologram.losses = optimize::minimize<Real>(std::ref(loss), variables, settings).losses;
  std::ranges::transform(hologram.phase, loss.screen().phase(variables), hologram.phase.begin(), std::plus());
  hologram.levels = modulator.quantise(hologram.phase);
  return hologram;
}

template class PatternLoss<float>;
template class PatternLoss<double>;
template Hologram design_pattern<float>(Device, const Modulator&, const SmoothTarget&,
                                        const optimize::Settings&);
template Hologram design_pattern<double>(Device, const Modulator&, const SmoothTarget&,
                                         const optimize::Settings&);

}  // namespace coldfield::optics
