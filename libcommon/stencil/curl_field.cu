#include <cmath>

#include "device/reduce.hpp"
#include "stencil/curl_field.hpp"
#include "stencil/operator.hpp"

namespace coldfield::stencil {
namespace {

struct Extremes {
  Maximum negated_magnitude;
  Maximum magnitude;
  Maximum divergence;

  COLDFIELD_HD Extremes& operator+=(const Extremes& other) {
    negated_magnitude += other.negated_magnitude;
    magnitude += other.magnitude;
    divergence += other.divergence;
    return *this;
  }
};

struct Finish {
  Box box;
  bool cylindrical;
  Triple<double*> field;  // null where a component is absent
  double* magnitude;
  const double* divergence;

  COLDFIELD_HD Extremes operator()(const Point& point) const {
    const Index i = point.index;
    const auto component = [i](const double* values) { return values == nullptr ? 0 : values[i]; };
    const Triple<double> b{component(field.x), component(field.y), component(field.z)};
    const double size = magnitude[i] = sqrt(b.x * b.x + b.y * b.y + b.z * b.z);
    if (cylindrical) {
      const double x = box.position(0, point.at.x);
      const double y = box.position(1, point.at.y);
      // On the axis, theta is 0.
      if (const double r = sqrt(x * x + y * y); r > 0) {
        field.x[i] = (x * b.x + y * b.y) / r;
        field.y[i] = (x * b.y - y * b.x) / r;
      }
    }
    return {{-size}, {size}, {fabs(divergence[i])}};
  }
};

}  // namespace

CurlField curl_field(const Box& box, std::vector<Buffer<double>> potential, const CurlSettings& settings) {
  const Device device = potential.front().device();
  const Scheme scheme{.order = settings.order};
  Mesh mesh = Mesh::of(box);
  for (int axis = 0; axis < box.dims; ++axis) mesh.spacing[axis] /= settings.scale;
  std::vector<const double*> inputs;
  inputs.reserve(potential.size());
  for (const Buffer<double>& component : potential) inputs.push_back(component.data());

  CurlField result{.divergence = {device, box.size()}};
  Operator(device, mesh, {Kind::divergence}, scheme).apply(inputs, {result.divergence.data()});
  Triple<double*> field{};
  if (box.dims > 1) {
    std::vector<double*> outputs;
    for (int axis = box.dims == 2 ? 2 : 0; axis < 3; ++axis) {
      outputs.push_back(field[axis] = result.components.emplace_back(device, box.size()).data());
    }
    Operator(device, mesh, {Kind::curl}, scheme).apply(inputs, outputs);
  }
  result.magnitude = std::move(potential.front());  // fresh memory is slow
  const Finish finish{box, settings.cylindrical && box.dims == 3, field, result.magnitude.data(),
                      result.divergence.data()};
  const Extremes extremes = member_totals(device, box.shape(), finish).front();
  result.least_magnitude = -extremes.negated_magnitude.value;
  result.greatest_magnitude = extremes.magnitude.value;
  result.greatest_divergence = extremes.divergence.value;
  return result;
}

}  // namespace coldfield::stencil
