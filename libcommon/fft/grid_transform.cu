#include "fft/grid_transform.hpp"

#include "fft/bundle_kernels.hpp"

namespace coldfield::fft {
namespace {

template <class Real>
struct Gather {
  const ComplexOf<Real>* data;
  const void* address(Index index) const { return data + index; }
  COLDFIELD_HD void operator()(const Site& site, ComplexOf<Real>& value) const { value = data[site.index]; }
};

template <class Real>
struct Scatter {
  ComplexOf<Real>* data;
  const void* address(Index index) const { return data + index; }
  COLDFIELD_HD void operator()(const Site& site, ComplexOf<Real>& value) const { data[site.index] = value; }
};

// A Nyquist mode has no sign, so it is shared between +k and -k going up, and dropped going down.
struct CopyModes {
  const Complex* source;
  Shape from;
  Triple<Index> to;
  Complex* target;

  COLDFIELD_HD void operator()(const Point& point) const {
    double weight = 1 / static_cast<double>(from.size());
    Index index = 0;
    for (int axis = 0; axis < 3; ++axis) {
      const Index count = from.points[axis];
      const Index mode = signed_mode(point.at[axis], to[axis]);
      const Index twice = 2 * (mode < 0 ? -mode : mode);
      if (count != to[axis]) weight *= twice > count || twice == to[axis] ? 0 : twice == count ? 0.5 : 1;
      index += (mode < 0 ? mode + count : mode) * from.stride(axis);
    }
    target[point.index] = weight == 0 ? Complex{0, 0} : source[index] * weight;
  }
};

}  // namespace

template <class Real>
GridTransform<Real>::GridTransform(Device device, const Shape& shape)
    : shape_(shape), bundles_(device, shape) {
  if (device == Device::cpu) return;
  std::vector<Index> extents;
  for (int axis = 2; axis >= 0; --axis) {
    if (shape.points[axis] > 1) extents.push_back(shape.points[axis]);
  }
  whole_ = std::make_unique<Plan<Real>>(device, extents, shape.members);
}

template <class Real>
void GridTransform<Real>::run(Direction direction, ComplexOf<Real>* data) {
  if (whole_) return whole_->run(direction, data);
  for (int axis = 0; axis < 3; ++axis) {
    if (shape_.points[axis] == 1) continue;
    bundles_.run(axis, [&](Bundle<Real>& bundle) {
      visit_array(bundle, Gather<Real>{data});
      bundle.transform(direction);
      visit_array(bundle, Scatter<Real>{data});
    });
  }
}

template class GridTransform<float>;
template class GridTransform<double>;

Buffer<Complex> resample(Buffer<Complex> values, const Triple<Index>& from, const Triple<Index>& to) {
  if (from == to) return values;
  const Device device = values.device();
  GridTransform<double>(device, Shape{from}).run(Direction::forward, values.data());
  Buffer<Complex> result(device, Shape{to}.size());
  for_each_point(device, Shape{to}, CopyModes{values.data(), Shape{from}, to, result.data()});
  GridTransform<double>(device, Shape{to}).run(Direction::backward, result.data());
  return result;
}

}  // namespace coldfield::fft
