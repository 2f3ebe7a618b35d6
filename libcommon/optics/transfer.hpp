// What free space does to each plane wave of a sampled field.
#pragma once

#include <cstdint>
#include <span>

#include "core/complex.hpp"
#include "device/device.hpp"
#include "optics/sampling.hpp"

namespace coldfield::optics {

enum class Method : std::uint8_t { angular_spectrum, fresnel };

struct FreeSpace {
  Sampling field;
  Method method = Method::angular_spectrum;
  // The size of the transforms. Along an axis with no padding, the field is periodic.
  Size padded = field.size;

  Size quadrant() const { return {padded.x / 2 + 1, padded.y / 2 + 1}; }
};

// The padding with which no light wraps round over these distances. An axis of one pixel stays uniform.
Size padding_for(const Sampling& field, Method method, std::span<const double> distances);

// Writes H(|fx|, |fy|)/area(padded) on the quadrant, with the carrier. It is worked out in double precision.
template <class Real>
void fill_transfer(Device device, const FreeSpace& space, double distance, ComplexOf<Real>* table);

}  // namespace coldfield::optics
