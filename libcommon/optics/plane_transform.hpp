#pragma once

#include "optics/line_pass.hpp"
#include "optics/sampling.hpp"

namespace coldfield::optics {

// A rectangle of a periodic plane. `first` is its corner, in pixels from the origin, and may be negative.
struct Window {
  Size first;
  Size size;

  static Window centred(Size size) { return {{-(size.x / 2), -(size.y / 2)}, size}; }
  Span span(int axis, Size period) const { return {(first[axis] + period[axis]) % period[axis], size[axis]}; }
};

// The unnormalised 2D transform of size `period`, from a window of each plane to a window of its spectrum.
// Lines that hold only padding, or that nobody wants, are not transformed.
template <class Real>
class PlaneTransform {
 public:
  using Value = ComplexOf<Real>;

  PlaneTransform(Device device, Size period, const Window& near, const Window& far, int planes)
      : near_(near.size),
        far_(far.size),
        pitch_((ceil_div(far_.x, 16) | 1) * 16),
        halfway_(device, pitch_ * near_.y * planes),
        rows_(device, {period.x, near.span(0, period), far.span(0, period), near_.y, planes, false}),
        columns_(device, {period.y, near.span(1, period), far.span(1, period), far_.x, planes, false}),
        rows_back_(device, reversed(rows_.lines())),
        columns_back_(device, reversed(columns_.lines())) {}

  void forward(const Value* near, Value* far) {
    rows_.run({{near, near_.x, near_.y}, {halfway_.data(), pitch_, near_.y}});
    columns_.run({{halfway_.data(), pitch_, near_.y}, {far, far_.x, far_.y}});
  }
  // The adjoint.
  void backward(const Value* far, Value* near) {
    columns_back_.run({{far, far_.x, far_.y}, {halfway_.data(), pitch_, near_.y}});
    rows_back_.run({{halfway_.data(), pitch_, near_.y}, {near, near_.x, near_.y}});
  }

 private:
  Size near_;
  Size far_;
  Index pitch_;  // never a power of two, for the caches
  Buffer<Value> halfway_;
  LinePass<RowTransform<Real>> rows_;
  LinePass<ColumnTransform<Real>> columns_;
  LinePass<RowTransform<Real>> rows_back_;
  LinePass<ColumnTransform<Real>> columns_back_;
};

}  // namespace coldfield::optics
