#pragma once

#include <span>

#include "core/image.hpp"
#include "core/phase.hpp"
#include "optics/plane_transform.hpp"

namespace coldfield::optics {

// A lens takes the field u in its front focal plane to U(x) = sum u(xi) exp(-2 pi i xi x/(lambda f)).
struct Lens {
  Sampling front;
  Size padded;
  double focal_length;

  // A lens for which the unit of length behind it is one pixel, and so is the wavelength.
  static Lens in_pixels(Size size, Size padded) {
    return {{size, {1.0 / padded.x, 1.0 / padded.y}, 1}, padded, 1};
  }

  double focal_pixel(int axis) const {
    return front.wavelength * focal_length / (padded[axis] * front.pixel[axis]);
  }
  // The size of a diffraction spot, in focal pixels.
  double spot_pixels(int axis) const { return static_cast<double>(padded[axis]) / front.size[axis]; }
  // The phase, in radians, that a front pixel's plane wave gains on the carrier at z behind the focus.
  double defocus(Index x, Index y, double z) const {
    const Size centre = middle(front.size);
    const double frequency_squared = (square(static_cast<double>(x - centre.x) * front.pixel.x) +
                                      square(static_cast<double>(y - centre.y) * front.pixel.y)) /
                                     square(front.wavelength * focal_length);
    return z == 0 ? 0 : 2 * pi * z * axial_lag(frequency_squared, front.wavelength);
  }

  template <class Real>
  PlaneTransform<Real> transform(Device device, const Window& focal, int planes) const {
    return {device, padded, Window::centred(front.size), focal, planes};
  }

  // field(x, y) times each plane's defocus, on the device.
  template <class Real, class Field>
  Buffer<ComplexOf<Real>> defocused(Device device, std::span<const double> planes, const Field& field) const {
    const Size size = front.size;
    Buffer<ComplexOf<Real>> light(Device::cpu, area(size) * std::ssize(planes));
#pragma omp parallel for schedule(static) if (light.size() > 20000)
    for (Index row = 0; row < size.y * std::ssize(planes); ++row) {
      const Index y = row % size.y;
      const double z = planes[row / size.y];
      for (Index x = 0; x < size.x; ++x) {
        const Complex value = field(x, y);
        light[row * size.x + x] = (z == 0 ? value : value * unit_phase(defocus(x, y, z))).template as<Real>();
      }
    }
    return light.move_to(device);
  }
};

}  // namespace coldfield::optics
