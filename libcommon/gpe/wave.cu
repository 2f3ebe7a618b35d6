#include "gpe/wave.hpp"

#include "device/for_each.hpp"

namespace coldfield::gpe {
namespace {

template <class From, class To>
struct Convert {
  const ComplexOf<From>* from;
  ComplexOf<To>* to;
  COLDFIELD_HD void operator()(Index i) const { to[i] = from[i].template as<To>(); }
};

template <class To, class From>
Buffer<ComplexOf<To>> converted(const Buffer<ComplexOf<From>>& from) {
  Buffer<ComplexOf<To>> to(from.device(), from.size());
  for_each(from.device(), from.size(), Convert<From, To>{from.data(), to.data()});
  return to;
}

template <class Real>
struct Scale {
  ComplexOf<Real>* values;
  const double* factors;
  COLDFIELD_HD void operator()(const Point& point) const {
    values[point.index] =
        (values[point.index].template as<double>() * factors[point.member]).template as<Real>();
  }
};

template <class Real>
void scale_members(Buffer<ComplexOf<Real>>& values, const std::vector<double>& factors) {
  const Buffer<double> on_device(values.device(), factors);
  for_each_point(values.device(), Shape{{values.size() / on_device.size(), 1, 1}, on_device.size()},
                 Scale<Real>{values.data(), on_device.data()});
  synchronize(values.device());
}

}  // namespace

Wave::Wave(Buffer<Complex> values, Device device, Precision precision) {
  if (precision == Precision::float64) {
    doubles_ = values.move_to(device);
  } else {
    floats_ = converted<float>(values).move_to(device);
  }
}

void Wave::scale(const std::vector<double>& factors) {
  floats_.empty() ? scale_members(doubles_, factors) : scale_members(floats_, factors);
}

Buffer<Complex> Wave::take() {
  return floats_.empty() ? doubles_.move_to(Device::cpu) : converted<double>(floats_.move_to(Device::cpu));
}

}  // namespace coldfield::gpe
