#include "fft/line_bundles.hpp"

#include <omp.h>

#include <algorithm>

namespace coldfield::fft {

template <class Real>
LineBundles<Real>::LineBundles(Device device, const Shape& shape) : device_(device), shape_(shape) {
  for (int axis = 0; axis < 3; ++axis) {
    if (shape.points[axis] > 1) capacity_ = std::max(capacity_, lines_per_bundle(axis) * pitch(axis));
  }
  capacity_ = ceil_div(capacity_, 16) * 16 + 16;  // keeps every array aligned, and on other cache sets
}

// On the CPU, lines a power of two apart would share cache sets.
template <class Real>
Index LineBundles<Real>::pitch(int axis) const {
  return device_ == Device::gpu ? shape_.points[axis] : ceil_div(shape_.points[axis], 16) * 16 + 8;
}

template <class Real>
Index LineBundles<Real>::lines_per_bundle(int axis) const {
  const Index points = shape_.points[axis];
  // The GPU's two arrays stay in its second-level cache, and under 8 bytes a point of a large grid.
  // The CPU's stay near its first, but a strided axis should use whole pairs of cache lines.
  const Index gpu_points = std::clamp<Index>(shape_.size() / 6, Index{1} << 19, Index{1} << 20);
  const Index most = device_ == Device::gpu ? gpu_points / points
                     : axis == 0            ? std::min(1024 / points, max_cpu_lines)
                                            : std::min<Index>(512 / sizeof(ComplexOf<Real>), 65536 / points);
  const Index lines = shape_.lines(axis);
  return ceil_div(lines, ceil_div(lines, std::max<Index>(most, 1)));
}

template <class Real>
Index LineBundles<Real>::prepare(int axis) {
  const Index lines = lines_per_bundle(axis);
  workers_ =
      device_ == Device::cpu && shape_.size() > std::max<Index>(2048, shape_.points.x) ? cpu_threads() : 1;
  if (side_.size() < workers_ * capacity_) {
    values_ = Buffer<ComplexOf<Real>>(device_, 2 * capacity_ * workers_);
    values_.zero();  // a short last bundle transforms the unused lines too
    side_ = Buffer<Real>(device_, workers_ * capacity_);
  }
  if (!plans_[axis])
    plans_[axis] = std::make_unique<Plan<Real>>(device_, shape_.points[axis], lines, pitch(axis));
  return ceil_div(shape_.lines(axis), lines);
}

template <class Real>
Bundle<Real> LineBundles<Real>::take(int axis, Index number) {
  const Index lines = lines_per_bundle(axis);
  const Index offset = omp_get_thread_num() * capacity_;
  return {device_,
          shape_,
          axis,
          number * lines,
          std::min(lines, shape_.lines(axis) - number * lines),
          pitch(axis),
          values_.data() + 2 * offset,
          values_.data() + 2 * offset + capacity_,
          side_.data() + offset,
          plans_[axis].get()};
}

template class LineBundles<float>;
template class LineBundles<double>;

}  // namespace coldfield::fft
