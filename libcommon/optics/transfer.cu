// Near the source, H(f) is sampled, and waves that would leave the padding are faded out. Far from it, H
// turns too fast to be sampled but the impulse response does not, so that is sampled and transformed instead.
#include <algorithm>

#include "core/grid.hpp"
#include "core/phase.hpp"
#include "device/for_each.hpp"
#include "optics/plane_transform.hpp"
#include "optics/transfer.hpp"

namespace coldfield::optics {
namespace {

// A ray that moves sideways by more than the window cannot land in it. It is faded out by twice that.
constexpr double widest_margin = 2;
// Closer than this many pixels, the impulse response is too narrow to be sampled.
constexpr double nearest_response = 12;

COLDFIELD_HD Complex turns(double count) { return quarter_turn_phase(4 * (count - rint(count))); }

COLDFIELD_HD Complex carrier(double distance, double wavelength) {
  return turns(fmod(distance, wavelength) / wavelength);
}

// How many pixels a ray of frequency f moves along an axis.
COLDFIELD_HD double sideways(const FreeSpace& space, Pair<double> f, double distance, int axis) {
  const double lambda = space.field.wavelength;
  const double cosine_squared =
      space.method == Method::fresnel ? 1 : 1 - square(lambda) * (square(f.x) + square(f.y));
  return fabs(distance) * lambda * f[axis] / sqrt(fmax(cosine_squared, 1e-30)) / space.field.pixel[axis];
}

Pair<double> nyquist(const Sampling& field) {
  return {field.size.x > 1 ? 0.5 / field.pixel.x : 0, field.size.y > 1 ? 0.5 / field.pixel.y : 0};
}

// Whether the fringes of the impulse response are resolved all across the window.
bool response_is_resolved(const FreeSpace& space, double distance) {
  const Sampling& field = space.field;
  const Pair<double> limit = nyquist(field);
  return fabs(distance) >= nearest_response * std::max(field.pixel.x, field.pixel.y) &&
         sideways(space, {limit.x, 0}, distance, 0) >= field.size.x &&
         sideways(space, {0, limit.y}, distance, 1) >= field.size.y;
}

// exp(2 pi i z sqrt(1/lambda^2 - f^2)), or exp(2 pi i z/lambda - i pi lambda z f^2)
template <class Real>
struct PlaneWave {
  FreeSpace space;
  double distance;
  Complex factor;
  Pair<bool> fades;
  ComplexOf<Real>* table;

  COLDFIELD_HD void operator()(const Point& point) const {
    const Sampling& field = space.field;
    const Pair<double> f{point.at.x / (space.padded.x * field.pixel.x),
                         point.at.y / (space.padded.y * field.pixel.y)};
    const double f2 = square(f.x) + square(f.y);
    const bool exact = space.method == Method::angular_spectrum;
    const double beyond = exact ? f2 - 1 / square(field.wavelength) : 0;
    double size = beyond > 0 ? exp(-2 * pi * fabs(distance) * sqrt(beyond)) : 1;
    for (int axis = 0; axis < 2; ++axis) {
      if (!fades[axis] || beyond > 0) continue;
      const double margin = space.padded[axis] - field.size[axis];
      const double share = 2 * sideways(space, f, distance, axis) / margin - 1;
      if (share > 0) size *= share < 1 ? square(turns(share / 4).re) : 0;
    }
    const double lag = exact ? axial_lag(f2, field.wavelength) : -0.5 * field.wavelength * f2;
    table[point.index] = (turns(distance * lag) * factor * size).template as<Real>();
  }
};

// Rayleigh and Sommerfeld's z (1/R - ik) exp(ikR)/(2 pi R^2), or exp(ikz + i pi r^2/(lambda z))/(i lambda z)
struct ImpulseResponse {
  FreeSpace space;
  double distance;
  Complex factor;
  Complex* response;

  COLDFIELD_HD void operator()(const Point& point) const {
    const Sampling& field = space.field;
    const double z = fabs(distance);
    const double lambda = field.wavelength;
    const double r2 = square(signed_mode<Index>(point.at.x, space.padded.x) * field.pixel.x) +
                      square(signed_mode<Index>(point.at.y, space.padded.y) * field.pixel.y);
    const double range = sqrt(r2 + z * z);
    const Complex value = space.method == Method::fresnel
                              ? turns(r2 / (2 * lambda * z)) * Complex{0, -1 / (lambda * z)}
                              : turns(r2 / (range + z) / lambda) *
                                    Complex{1 / (2 * pi * range), -1 / lambda} * (z / square(range));
    response[point.index] = (distance < 0 ? conj(value) : value) * factor * (field.pixel.x * field.pixel.y);
  }
};

template <class Real>
struct Narrow {
  const Complex* from;
  ComplexOf<Real>* to;
  COLDFIELD_HD void operator()(Index i) const { to[i] = from[i].as<Real>(); }
};

}  // namespace

Size padding_for(const Sampling& field, Method method, std::span<const double> distances) {
  const FreeSpace space{field, method};
  Size padded = field.size;
  for (int axis = 0; axis < 2; ++axis) {
    const double size = field.size[axis];
    double margin = size;
    for (const double distance : distances) {
      if (response_is_resolved(space, distance)) continue;
      margin = std::clamp(sideways(space, nyquist(field), distance, axis), margin, widest_margin * size);
    }
    if (size > 1)
      padded[axis] = static_cast<int>(next_fast_size(static_cast<Index>(std::ceil(size + margin))));
  }
  return padded;
}

template <class Real>
void fill_transfer(Device device, const FreeSpace& space, double distance, ComplexOf<Real>* table) {
  const Size size = space.field.size;
  const Size padded = space.padded;
  const Size quadrant = space.quadrant();
  const Complex factor = carrier(distance, space.field.wavelength) * (1 / static_cast<double>(area(padded)));
  if (padded.x >= 2 * size.x && padded.y >= 2 * size.y && response_is_resolved(space, distance)) {
    Buffer<Complex> response(device, area(padded));
    for_each_point(device, Shape{{padded.x, padded.y, 1}},
                   ImpulseResponse{space, distance, factor, response.data()});
    PlaneTransform<double> transform(device, padded, {{0, 0}, padded}, {{0, 0}, quadrant}, 1);
    transform.forward(response.data(), response.data());
    for_each(device, area(quadrant), Narrow<Real>{response.data(), table});
    return synchronize(device);
  }
  Pair<bool> fades{};
  for (int axis = 0; axis < 2; ++axis) {
    const int margin = padded[axis] - size[axis];
    fades[axis] = margin > 0 && sideways(space, nyquist(space.field), distance, axis) > margin;
  }
  for_each_point(device, Shape{{quadrant.x, quadrant.y, 1}},
                 PlaneWave<Real>{space, distance, factor, fades, table});
}

template void fill_transfer(Device, const FreeSpace&, double, ComplexOf<float>*);
template void fill_transfer(Device, const FreeSpace&, double, Complex*);

}  // namespace coldfield::optics
