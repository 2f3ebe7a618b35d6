#pragma once

#include "optics/plane_transform.hpp"
#include "optics/transfer.hpp"

namespace coldfield::optics {

// Takes one field to several parallel planes through its spectrum, one plane at a time so that the work stays
// in the cache. All pointers are on the device.
template <class Real>
class Propagator {
 public:
  using Value = ComplexOf<Real>;

  Propagator(Device device, const FreeSpace& space, std::span<const double> distances);
  // An upper bound on what it allocates.
  static double bytes(const FreeSpace& space, int planes);

  // As many as at first.
  void set_distances(std::span<const double> distances);
  void set_source(const Value* field);
  // The source, in each plane.
  void propagate(Value* planes);
  // The sum of each plane, taken back by the adjoint.
  void adjoint(const Value* planes, Value* field);
  // loss = sum (|G_k| - F_k)^2, where G_k is the screen's field in plane k, and its gradient by the screen's
  // variables, in 2 + 2K transforms. NaN in F is skipped. The screen's field becomes the source.
  void compare(const Screen<Real>& screen, const Real* amplitudes, double* loss, Real* gradient);

 private:
  // Rows start on a memory segment, and on the CPU not a power of two apart.
  Index pitch() const { return ceil_div(space_.padded.x, 16) * 16 + (device_ == Device::cpu ? 16 : 0); }
  Planes<Value> padded(Buffer<Value>& values) const { return {values.data(), pitch(), space_.padded.y}; }
  template <class T>
  Planes<T> cropped(T* values, int plane = 0) const {
    return {values + plane * area(space_.field.size), space_.field.size.x, space_.field.size.y};
  }
  Transfer<Real> transfer(int plane) const {
    return {transfer_.data() + plane * area(space_.quadrant()), space_.padded.x, space_.padded.y};
  }
  Lines lines(int axis) const;
  // From the source's spectrum to a plane's rows in work_, and from those into collected_.
  void spread(int plane);
  void collect(int plane);

  Device device_;
  FreeSpace space_;
  int planes_;
  Buffer<Value> transfer_;
  Buffer<Value> spectrum_;
  Buffer<Value> work_;
  Buffer<Value> collected_;
  LinePass<RowTransform<Real>> rows_, rows_back_;
  LinePass<ColumnTransform<Real>> columns_, columns_back_;
  LinePass<FilterColumns<Real>> spread_;
  LinePass<CollectColumns<Real>> collect_;
  LinePass<ScreenRows<Real>> screen_rows_;
  LinePass<CompareRows<Real>> compare_;
  LinePass<GradientRows<Real>> gradient_rows_;
};

}  // namespace coldfield::optics
