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

struct Scale {
  ComplexOf<float>* values;
  const double* factors;
  COLDFIELD_HD void operator()(const Point& point) const {
    values[point.index] = (values[point.index].as<double>() * factors[point.member]).as<float>();
  }
};

}  // namespace

Wave::Wave(Buffer<Complex> values, Device device, Precision precision) {
  if (precision == Precision::float64) {
    doubles_ = values.move_to(device);
  } else {
    floats_ = converted<float>(values).move_to(device);
  }
}

void Wave::scale(const std::vector<double>& factors) {
  if (factors_.empty()) factors_ = Buffer<double>(floats_.device(), std::ssize(factors));
  factors_.upload(factors.data());
  for_each_point(floats_.device(), Shape{{floats_.size() / factors_.size(), 1, 1}, factors_.size()},
                 Scale{floats_.data(), factors_.data()});
}

Buffer<Complex> Wave::take() {
  return floats_.empty() ? doubles_.move_to(Device::cpu) : converted<double>(floats_.move_to(Device::cpu));
}

}  // namespace coldfield::gpe
