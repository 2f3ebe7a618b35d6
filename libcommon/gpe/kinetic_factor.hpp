#pragma once

#include <complex>
#include <functional>
#include <map>
#include <utility>
#include <vector>

#include "core/complex.hpp"
#include "core/grid.hpp"
#include "device/buffer.hpp"

namespace coldfield::gpe {

using PreciseFactor = std::vector<std::complex<long double>>;

// exp(-i duration k^2/2) for each mode of an axis, in extended precision: an error here repeats at every
// step.
PreciseFactor kinetic_factor(const Box& box, int axis, double duration);
// The same over the axis's point count, so that it also normalises a pair of transforms.
std::vector<Complex> normalised_kinetic_factor(const Box& box, int axis, double duration);

template <class Real>
Buffer<ComplexOf<Real>> uploaded(Device device, const std::vector<Complex>& table) {
  Buffer<ComplexOf<Real>> host(Device::cpu, std::ssize(table));
  for (Index i = 0; i < host.size(); ++i) host[i] = table[i].as<Real>();
  return host.move_to(device);
}

// A table on the device for each axis and duration, made on first use.
template <class Real>
class KineticTables {
 public:
  using Make = std::function<std::vector<Complex>(int axis, double duration)>;

  KineticTables(Device device, Make make) : device_(device), make_(std::move(make)) {}
  KineticTables(Device device, const Box& box)
      : KineticTables(device, std::bind_front(normalised_kinetic_factor, box)) {}

  const ComplexOf<Real>* get(int axis, double duration) {
    auto& table = tables_[{axis, duration}];
    if (table.empty()) table = uploaded<Real>(device_, make_(axis, duration));
    return table.data();
  }

 private:
  Device device_;
  Make make_;
  std::map<std::pair<int, double>, Buffer<ComplexOf<Real>>> tables_;
};

}  // namespace coldfield::gpe
