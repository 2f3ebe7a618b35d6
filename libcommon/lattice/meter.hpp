#pragma once

#include "core/complex.hpp"
#include "device/buffer.hpp"
#include "lattice/fields.hpp"
#include "lattice/record.hpp"

namespace coldfield::lattice {

// Measures every member of an ensemble. The order of its sums depends only on the device and the lattice.
class Meter {
 public:
  Meter(Device device, const Geometry& geometry, Index members, RecordLayout layout);
  static double bytes_per_member(const Geometry& geometry, RecordLayout layout);

  // Writes (member, entry of the record) to the device's memory, with J from step `step` of `steps`.
  template <class Real, int Dims>
  void measure(const Steps<Real>& steps, int step, const Fields<Real>& fields, double* records);

 private:
  Device device_;
  RecordLayout layout_;
  Buffer<Complex> roots_;  // exp(-2 pi i x/side) for each axis in turn
  Buffer<double> scratch_;
};

}  // namespace coldfield::lattice
