#include "gpe/frames.hpp"

#include "device/for_each.hpp"

namespace coldfield::gpe {
namespace {

struct Extract {
  WaveView psi;
  Shape source;
  Triple<Index> stride;
  Index first;
  Index layers;  // that are summed
  Index layer_stride;
  bool density;
  double scale;
  double* frame;

  COLDFIELD_HD void operator()(const Point& point) const {
    Index index = first + point.member * source.member_size();
    for (int axis = 0; axis < 3; ++axis) index += point.at[axis] * stride[axis] * source.stride(axis);
    if (!density) {
      reinterpret_cast<Complex*>(frame)[point.index] = psi[index] * scale;
      return;
    }
    double total = 0;
    for (Index layer = 0; layer < layers; ++layer) total += abs2(psi[index + layer * layer_stride]);
    frame[point.index] = total * scale;
  }
};

}  // namespace

Triple<Index> FrameFormat::points(const Box& box) const {
  Triple<Index> kept{};
  for (int axis = 0; axis < 3; ++axis)
    kept[axis] = axis == removed_axis ? 1 : ceil_div(box.points[axis], stride[axis]);
  return kept;
}

void extract_frame(Device device, WaveView psi, const Box& box, Index members, const FrameFormat& format,
                   double scale, double* frame) {
  const int axis = std::max(format.removed_axis, 0);
  const Index layer_stride = box.shape().stride(axis);
  const bool integrates = format.integrates();
  for_each_point(device, Shape{format.points(box), members},
                 Extract{psi, box.shape(), format.stride, format.slice.value_or(0) * layer_stride,
                         integrates ? box.points[axis] : 1, layer_stride, format.density,
                         scale * (integrates ? box.spacing(axis) : 1), frame});
}

}  // namespace coldfield::gpe
