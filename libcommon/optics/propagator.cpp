#include "optics/propagator.hpp"

namespace coldfield::optics {

template <class Real>
Lines Propagator<Real>::lines(int axis) const {
  const Size size = space_.field.size;
  const int period = space_.padded[axis];
  return {period, {0, size[axis]}, {0, period}, axis == 0 ? size.y : space_.padded.x, 1, false};
}

template <class Real>
Propagator<Real>::Propagator(Device device, const FreeSpace& space, std::span<const double> distances)
    : device_(device),
      space_(space),
      planes_(static_cast<int>(distances.size())),
      transfer_(device, area(space.quadrant()) * planes_),
      spectrum_(device, pitch() * space.padded.y),
      work_(device, spectrum_.size()),
      rows_(device, lines(0)),
      rows_back_(device, reversed(lines(0))),
      columns_(device, lines(1)),
      columns_back_(device, reversed(lines(1))),
      spread_(device, reversed(lines(1))),
      collect_(device, lines(1)),
      screen_rows_(device, lines(0)),
      compare_(device, reversed(lines(0))),
      gradient_rows_(device, reversed(lines(0))) {
  set_distances(distances);
}

template <class Real>
double Propagator<Real>::bytes(const FreeSpace& space, int planes) {
  const double response = space.padded == space.field.size ? 0 : 1.5 * sizeof(Complex);
  return static_cast<double>(area(space.padded)) * ((3 + 0.25 * planes) * sizeof(Value) + response);
}

template <class Real>
void Propagator<Real>::set_distances(std::span<const double> distances) {
  for (int k = 0; k < planes_; ++k) {
    fill_transfer(device_, space_, distances[k], transfer_.data() + k * area(space_.quadrant()));
  }
}

template <class Real>
void Propagator<Real>::set_source(const Value* field) {
  rows_.run({cropped(field), padded(spectrum_)});
  columns_.run({padded(spectrum_), padded(spectrum_)});
}

template <class Real>
void Propagator<Real>::spread(int plane) {
  spread_.run({{padded(spectrum_), padded(work_)}, transfer(plane)});
}

template <class Real>
void Propagator<Real>::collect(int plane) {
  if (collected_.empty()) collected_ = Buffer<Value>(device_, work_.size());
  collect_.run({{padded(work_), padded(collected_)}, transfer(plane), plane > 0});
}

template <class Real>
void Propagator<Real>::propagate(Value* planes) {
  for (int plane = 0; plane < planes_; ++plane) {
    spread(plane);
    rows_back_.run({padded(work_), cropped(planes, plane)});
  }
}

template <class Real>
void Propagator<Real>::adjoint(const Value* planes, Value* field) {
  for (int plane = 0; plane < planes_; ++plane) {
    rows_.run({cropped(planes, plane), padded(work_)});
    collect(plane);
  }
  columns_back_.run({padded(collected_), padded(collected_)});
  rows_back_.run({padded(collected_), cropped(field)});
}

template <class Real>
void Propagator<Real>::compare(const Screen<Real>& screen, const Real* amplitudes, double* loss,
                               Real* gradient) {
  const Planes<Value> pixels{nullptr, space_.field.size.x, space_.field.size.y};
  screen_rows_.run({{pixels, padded(spectrum_)}, screen});
  columns_.run({padded(spectrum_), padded(spectrum_)});
  for (int plane = 0; plane < planes_; ++plane) {
    spread(plane);
    compare_.run({{padded(work_), padded(work_)}, cropped(amplitudes, plane)});
    collect(plane);
  }
  columns_back_.run({padded(collected_), padded(collected_)});
  gradient_rows_.run({{padded(collected_), pixels}, screen, gradient});
  compare_.take_sum(loss);
}

template class Propagator<float>;
template class Propagator<double>;

}  // namespace coldfield::optics
