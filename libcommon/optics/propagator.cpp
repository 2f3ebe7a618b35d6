#include "optics/propagator.hpp"

namespace coldfield::optics {

template <class Real>
Lines Propagator<Real>::forward_lines(int axis, int planes) const {
  const Size size = space_.field.size;
  const int period = space_.padded[axis];
  return {period, {0, size[axis]}, {0, period}, axis == 0 ? size.y : space_.padded.x, planes, false};
}

template <class Real>
Propagator<Real>::Propagator(Device device, const FreeSpace& space, std::span<const double> distances)
    : device_(device),
      space_(space),
      planes_(static_cast<int>(distances.size())),
      transfer_(device, area(space.quadrant()) * planes_),
      spectrum_(device, pitch() * space.padded.y),
      work_(device, pitch() * space.padded.y * planes_),
      source_rows_(device, forward_lines(0, 1)),
      source_rows_back_(device, reversed(forward_lines(0, 1))),
      rows_(device, forward_lines(0, planes_)),
      rows_back_(device, reversed(forward_lines(0, planes_))),
      source_columns_(device, forward_lines(1, 1)),
      columns_(device, forward_lines(1, planes_)),
      spread_(device, reversed(forward_lines(1, planes_))),
      gather_(device, reversed(forward_lines(1, 1))),
      compare_(device, reversed(forward_lines(0, planes_))) {
  set_distances(distances);
}

template <class Real>
double Propagator<Real>::bytes(const FreeSpace& space, int planes) {
  const double response = space.padded == space.field.size ? 0 : 1.5 * sizeof(Complex);
  return static_cast<double>(area(space.padded)) * ((1 + 1.25 * planes) * sizeof(Value) + response);
}

template <class Real>
void Propagator<Real>::set_distances(std::span<const double> distances) {
  for (int k = 0; k < planes_; ++k) {
    fill_transfer(device_, space_, distances[k], transfer_.data() + k * area(space_.quadrant()));
  }
}

template <class Real>
void Propagator<Real>::set_source(const Value* field) {
  source_rows_.run({cropped(field), padded(spectrum_.data())});
  source_columns_.run({padded<const Value>(spectrum_.data()), padded(spectrum_.data())});
}

template <class Real>
void Propagator<Real>::spread_to_rows() {
  spread_.run(
      {padded<const Value>(spectrum_.data()), padded(work_.data()), transfer(), space_.padded.x, 1, 1});
}

template <class Real>
void Propagator<Real>::gather_from_rows(Value* field) {
  columns_.run({padded<const Value>(work_.data()), padded(work_.data())});
  gather_.run({padded<const Value>(work_.data()), padded(spectrum_.data()), transfer(), space_.padded.x,
               planes_, -1});
  source_rows_back_.run({padded<const Value>(spectrum_.data()), cropped(field)});
}

template <class Real>
void Propagator<Real>::propagate(Value* planes) {
  spread_to_rows();
  rows_back_.run({padded<const Value>(work_.data()), cropped(planes)});
}

template <class Real>
void Propagator<Real>::adjoint(const Value* planes, Value* field) {
  rows_.run({cropped(planes), padded(work_.data())});
  gather_from_rows(field);
}

template <class Real>
void Propagator<Real>::compare(const Real* amplitudes, double* loss, Value* derivative) {
  spread_to_rows();
  compare_.run({padded(work_.data()), cropped(amplitudes)}, loss);
  gather_from_rows(derivative);
}

template class Propagator<float>;
template class Propagator<double>;

}  // namespace coldfield::optics
