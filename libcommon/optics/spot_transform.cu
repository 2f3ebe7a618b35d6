#include <algorithm>

#include "core/grid.hpp"
#include "core/text.hpp"
#include "device/for_each.hpp"
#include "optics/spot_transform.hpp"

namespace coldfield::optics {
namespace {

double spreading(double offset, int taps) {
  const double inside = 1 - square(2 * offset / taps);
  return inside > 0 ? std::exp(2.3 * taps * (std::sqrt(inside) - 1)) : 0;
}

// One over the kernel's Fourier transform at each pixel of an axis, which undoes the interpolation's damping.
std::vector<double> undamping(int width, int period, int taps) {
  constexpr int nodes = 64;
  std::vector<double> factors(width);
  for (int node = 0; node < nodes; ++node) {
    const double offset = (node + 0.5) * taps / (2 * nodes);
    const double weight = spreading(offset, taps) * taps / nodes;
    for (int x = 0, centre = width / 2; x < width; ++x)
      factors[x] += weight * unit_phase(2 * pi * offset * (x - centre) / period).re;
  }
  for (double& factor : factors) factor = 1 / factor;
  return factors;
}

Size twice(Size size, int taps) {
  const auto period = [taps](int side) {
    return static_cast<int>(next_fast_size(Index{2} * std::max(side, taps)));
  };
  return {period(size.x), period(size.y)};
}

// In the pixels of a transform of size `period`.
double place(const Spot& spot, const Lens& lens, Size period, int axis) {
  return (axis == 0 ? spot.x : spot.y) * period[axis] / lens.padded[axis];
}

int first_tap(double place, int taps) { return static_cast<int>(std::ceil(place - taps / 2.0)); }

Window window_of(const std::vector<Spot>& spots, const Lens& lens, Size period, int taps) {
  Window window{};
  for (int axis = 0; axis < 2; ++axis) {
    const auto first = [&](const Spot& spot) { return first_tap(place(spot, lens, period, axis), taps); };
    const auto [low, high] = std::ranges::minmax(spots, {}, first);
    window.first[axis] = first(low);
    window.size[axis] = std::min(first(high) + taps - first(low), period[axis]);
  }
  return window;
}

// Only a window as wide as the period is ever passed.
COLDFIELD_HD Index index_in(Size window, Pixel first, int right, int up) {
  const int x = first.x + right;
  const int y = first.y + up;
  return (Index{first.plane} * window.y + (y < window.y ? y : y - window.y)) * window.x +
         (x < window.x ? x : x - window.x);
}

template <class Real>
struct Modulate {
  const ComplexOf<Real>* light;
  const ComplexOf<Real>* pixels;
  ComplexOf<Real>* field;
  COLDFIELD_HD void operator()(Index i) const { field[i] = light[i] * pixels[i]; }
};

template <class Real>
struct Demodulate {
  const ComplexOf<Real>* light;
  const ComplexOf<Real>* field;
  const ComplexOf<Real>* earlier;
  ComplexOf<Real>* pixels;

  COLDFIELD_HD void operator()(Index i) const {
    const ComplexOf<Real> part = conj(light[i]) * field[i];
    pixels[i] = earlier != nullptr ? earlier[i] + part : part;
  }
};

template <class Real>
struct Interpolate {
  const ComplexOf<Real>* focal;
  Size window;
  const typename SpotTransform<Real>::Patch* patches;
  ComplexOf<Real>* amplitudes;

  COLDFIELD_HD void operator()(Index spot) const {
    const auto& patch = patches[spot];
    ComplexOf<Real> sum{};
    for (int up = 0; up < SpotTransform<Real>::taps; ++up) {
      for (int right = 0; right < SpotTransform<Real>::taps; ++right) {
        sum +=
            focal[index_in(window, patch.first, right, up)] * (patch.weights[right].x * patch.weights[up].y);
      }
    }
    amplitudes[spot] = sum;
  }
};

// The first share of each pixel adds up all of them.
template <class Real>
struct Spread {
  const ComplexOf<Real>* amplitudes;
  const typename SpotTransform<Real>::Share* shares;
  Index count;
  ComplexOf<Real>* focal;

  COLDFIELD_HD void operator()(Index first) const {
    const Index pixel = shares[first].pixel;
    if (first > 0 && shares[first - 1].pixel == pixel) return;
    ComplexOf<Real> sum{};
    for (Index i = first; i < count && shares[i].pixel == pixel; ++i)
      sum += amplitudes[shares[i].spot] * shares[i].weight;
    focal[pixel] = sum;
  }
};

}  // namespace

std::vector<double> planes_of(const std::vector<Spot>& spots) {
  std::vector<double> planes(spots.size());
  std::ranges::transform(spots, planes.begin(), &Spot::z);
  std::ranges::sort(planes);
  planes.erase(std::unique(planes.begin(), planes.end()), planes.end());
  return planes;
}

template <class Real>
SpotTransform<Real>::SpotTransform(Device device, const Modulator& modulator, const std::vector<Spot>& spots)
    : device_(device),
      pixels_(modulator.beam.size()),
      planes_(static_cast<int>(planes_of(spots).size())),
      period_(twice(modulator.lens.front.size, taps)),
      window_(window_of(spots, modulator.lens, period_, taps)),
      transform_(device, period_, Window::centred(modulator.lens.front.size), window_, planes_) {
  const Lens& lens = modulator.lens;
  require_memory(device, 2.0 * sizeof(Value) * planes_ * static_cast<double>(pixels_ + area(window_.size)),
                 cat("spots in ", planes_, " planes"));
  const std::vector<double> planes = planes_of(spots);
  const Pair<std::vector<double>> factors{undamping(lens.front.size.x, period_.x, taps),
                                          undamping(lens.front.size.y, period_.y, taps)};
  light_ = lens.defocused<Real>(device, planes, [&](Index x, Index y) {
    return Complex{modulator.beam(x, y) * factors.x[x] * factors.y[y], 0};
  });
  field_ = Buffer<Value>(device, light_.size());
  focal_ = Buffer<Value>(device, area(window_.size) * planes_);

  std::vector<Patch> patches;
  for (const Spot& spot : spots) {
    Patch& patch = patches.emplace_back();
    patch.first.plane = static_cast<int>(std::ranges::lower_bound(planes, spot.z) - planes.begin());
    for (int axis = 0; axis < 2; ++axis) {
      const double centre = place(spot, lens, period_, axis);
      const int first = first_tap(centre, taps);
      (axis == 0 ? patch.first.x : patch.first.y) = (first - window_.first[axis]) % period_[axis];
      for (int tap = 0; tap < taps; ++tap)
        patch.weights[tap][axis] = static_cast<Real>(spreading(first + tap - centre, taps));
    }
  }
  patches_ = Buffer<Patch>(device, patches);
}

template <class Real>
void SpotTransform<Real>::list_shares() {
  std::vector<Share> shares;
  int spot = 0;
  for (const Patch& patch : patches_.to_vector()) {
    for (int i = 0; i < taps * taps; ++i) {
      shares.push_back({index_in(window_.size, patch.first, i % taps, i / taps), spot,
                        patch.weights[i % taps].x * patch.weights[i / taps].y});
    }
    ++spot;
  }
  std::ranges::sort(shares, {}, &Share::pixel);
  shares_ = Buffer<Share>(device_, shares);
  spread_ = Buffer<Value>(device_, focal_.size());
  spread_.zero();
}

template <class Real>
void SpotTransform<Real>::forward(const Value* pixels, Value* amplitudes) {
  for (Index start = 0; start < field_.size(); start += pixels_) {
    for_each(device_, pixels_, Modulate<Real>{light_.data() + start, pixels, field_.data() + start});
  }
  transform_.forward(field_.data(), focal_.data());
  for_each(device_, patches_.size(),
           Interpolate<Real>{focal_.data(), window_.size, patches_.data(), amplitudes});
}

template <class Real>
void SpotTransform<Real>::adjoint(const Value* amplitudes, Value* pixels) {
  if (shares_.empty()) list_shares();
  for_each(device_, shares_.size(), Spread<Real>{amplitudes, shares_.data(), shares_.size(), spread_.data()});
  transform_.backward(spread_.data(), field_.data());
  for (Index start = 0; start < field_.size(); start += pixels_) {
    for_each(
        device_, pixels_,
        Demodulate<Real>{light_.data() + start, field_.data() + start, start > 0 ? pixels : nullptr, pixels});
  }
}

template class SpotTransform<float>;
template class SpotTransform<double>;

}  // namespace coldfield::optics
