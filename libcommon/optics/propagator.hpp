#pragma once

#include "optics/plane_transform.hpp"
#include "optics/transfer.hpp"

namespace coldfield::optics {

// Takes one field to several parallel planes through its spectrum. All pointers are on the device.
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
  // The sum of each plane, taken back by the adjoint. It forgets the source.
  void adjoint(const Value* planes, Value* field);
  // loss = sum (|G_k| - F_k)^2 over the propagated fields G_k, skipping NaN in F, and its derivative by the
  // conjugate source. With set_source, that is 2 + 2K transforms. It forgets the source.
  void compare(const Real* amplitudes, double* loss, Value* derivative);

 private:
  void spread_to_rows();
  void gather_from_rows(Value* field);
  // Rows start on a memory segment, and on the CPU not a power of two apart.
  Index pitch() const { return ceil_div(space_.padded.x, 16) * 16 + (device_ == Device::cpu ? 16 : 0); }
  template <class T>
  Planes<T> padded(T* values) const {
    return {values, pitch(), space_.padded.y};
  }
  template <class T>
  Planes<T> cropped(T* values) const {
    return {values, space_.field.size.x, space_.field.size.y};
  }
  Planes<const Value> transfer() const {
    return {transfer_.data(), space_.quadrant().x, space_.quadrant().y};
  }
  Lines forward_lines(int axis, int planes) const;

  Device device_;
  FreeSpace space_;
  int planes_;
  Buffer<Value> transfer_;
  Buffer<Value> spectrum_;
  Buffer<Value> work_;
  LinePass<RowTransform<Real>> source_rows_, source_rows_back_, rows_, rows_back_;
  LinePass<ColumnTransform<Real>> source_columns_, columns_;
  LinePass<FilterColumns<Real>> spread_, gather_;
  LinePass<CompareRows<Real>> compare_;
};

}  // namespace coldfield::optics
