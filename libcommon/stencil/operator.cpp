#include "stencil/operator.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "core/error.hpp"

namespace coldfield::stencil {
namespace {

int radius_of(Kind kind, const Scheme& scheme) {
  if (kind == Kind::dissipation) {
    const int radius = scheme.dissipation_radius;
    if (radius < 2 || radius > max_radius)
      fail("the dissipation radius is ", radius, "; use 2 to ", max_radius);
    return radius;
  }
  if (scheme.order < 2 || scheme.order > 8 || scheme.order % 2 != 0) {
    fail("the order is ", scheme.order, "; use 2, 4, 6 or 8");
  }
  return scheme.order / 2;
}

Layout layout_of(const Mesh& mesh) {
  Layout layout{.parts = mesh.is_complex ? 2 : 1};
  for (int axis = 0; axis < mesh.dims; ++axis) {
    if (mesh.points[axis] < 1 || mesh.points[axis] > Mesh::max_axis_points) {
      fail("the ", axis_names[axis], " axis has ", mesh.points[axis], " points; use 1 to ",
           Mesh::max_axis_points);
    }
    const double step = std::abs(mesh.spacing[axis]);
    if (!(step >= 1e-100 && step <= 1e100)) {
      fail("the ", axis_names[axis], " spacing is ", mesh.spacing[axis], "; use 1e-100 to 1e100");
    }
    layout.points[axis] = static_cast<int>(mesh.points[axis]);
  }
  return layout;
}

template <class AnyPass>
void run([[maybe_unused]] Device device, const AnyPass& pass) {
#if COLDFIELD_CUDA
  if (device == Device::gpu) return run_on_gpu(pass);
#endif
  run_on_cpu(pass);
}

}  // namespace

Mesh Mesh::of(const Box& box) {
  return {box.dims, box.points, {box.spacing(0), box.spacing(1), box.spacing(2)}};
}

Operation Operation::named(const std::string& name) {
  constexpr std::array<std::string_view, 7> names{"gradient", "hessian",   "laplacian",  "divergence",
                                                  "curl",     "advection", "dissipation"};
  if (const auto* found = std::ranges::find(names, name); found != names.end()) {
    return {static_cast<Kind>(found - names.begin() + 1), {}};
  }
  if (name.size() < 2 || name.size() > 3 || name[0] != 'd' ||
      name.find_first_not_of("xyz", 1) != std::string::npos) {
    fail("unknown operator '", name, "'; use dx, dy, dz, dxx, dxy and the like, or ", join(names, ", "));
  }
  Operation partial;
  for (const char letter : name.substr(1)) partial.axes.push_back(letter - 'x');
  return partial;
}

int Operation::degree() const {
  return kind == Kind::hessian || kind == Kind::laplacian || axes.size() == 2 ? 2 : 1;
}

Operator::Operator(Device device, const Mesh& mesh, const Operation& operation, const Scheme& scheme,
                   std::vector<Boundary> boundaries)
    : device_(device), mesh_(mesh), kind_(operation.kind), boundaries_(std::move(boundaries)) {
  pass_.layout = layout_of(mesh);
  pass_.radius = radius_of(kind_, scheme);
  const auto add_sum = [&](Formula formula, double factor = 1) {
    add_output("");
    for (int axis = 0; axis < mesh.dims; ++axis)
      add_term(formula, axis, operation.takes_vector() ? axis : 0, factor);
  };
  switch (kind_) {
    case Kind::partial: add_partial("", operation.axes); break;
    case Kind::gradient:
      for (int a = 0; a < mesh.dims; ++a) add_partial(axis_names[a], {a});
      break;
    case Kind::hessian:
      for (int a = 0; a < mesh.dims; ++a) {
        for (int b = a; b < mesh.dims; ++b) add_partial(cat(axis_names[a], axis_names[b]), {a, b});
      }
      break;
    case Kind::laplacian: add_sum(Formula::second); break;
    case Kind::divergence: add_sum(Formula::first); break;
    case Kind::curl: add_curl(); break;
    case Kind::dissipation: add_sum(Formula::dissipation, scheme.dissipation_strength); break;
    case Kind::advection:
      add_sum(Formula::lean_up);
      add_sum(Formula::lean_down);
      components_.pop_back();
      break;
  }
}

void Operator::add_output(const std::string& name) {
  components_.push_back(name);
  ++pass_.count;
}

void Operator::add_term(Formula formula, int axis, int input, double factor) {
  if (axis >= mesh_.dims)
    fail(mesh_.dims, "D data has no ", axis_names[axis], " axis; x is the array's last axis");
  const double step = mesh_.spacing[axis];
  // On a descending axis, larger coordinates lie at lower indices.
  if (step < 0 && (formula == Formula::lean_up || formula == Formula::lean_down)) {
    formula = formula == Formula::lean_up ? Formula::lean_down : Formula::lean_up;
  }
  const Rule rule{formula, pass_.radius, boundaries_.at(boundaries_.size() == 1 ? 0 : input)[axis]};
  if ((rule.faces.low == Edge::periodic) != (rule.faces.high == Edge::periodic)) {
    fail("only one face of the ", axis_names[axis], " axis is periodic; make both periodic, or neither");
  }
  const int points = pass_.layout.points[axis];
  if (points < rule.least_points()) {
    fail("the ", axis_names[axis], " axis has ", points, points == 1 ? " point" : " points",
         ", but the stencil needs ", rule.least_points(), "; use more points or a lower ",
         formula == Formula::dissipation ? "radius" : "order");
  }
  const double divisor = formula == Formula::second        ? step * step
                         : formula == Formula::dissipation ? std::abs(step)
                                                           : step;
  const std::vector<Row> rows = rule.rows(points, factor / divisor);
  rows_.emplace_back(device_, rows);
  pass_.outputs[pass_.count - 1].term(axis).band = {points, rows.front(), rows_.back().data()};
  bindings_.push_back({pass_.count - 1, axis, input});
}

void Operator::add_partial(const std::string& name, const std::vector<int>& axes) {
  add_output(name);
  if (axes.size() == 2 && axes[0] == axes[1]) return add_term(Formula::second, axes[0]);
  for (const int axis : axes) add_term(Formula::first, axis);
  pass_.outputs[pass_.count - 1].is_product = axes.size() == 2;
}

// (curl A)_a = d_b A_c - d_c A_b, for cyclic a, b, c
void Operator::add_curl() {
  if (mesh_.dims == 1) fail("a curl needs 2D or 3D data");
  for (int a = mesh_.dims == 2 ? 2 : 0; a < 3; ++a) {
    const int b = (a + 1) % 3;
    const int c = (a + 2) % 3;
    add_output(mesh_.dims == 2 ? "" : axis_names[a]);
    add_term(Formula::first, b, c);
    add_term(Formula::first, c, b, -1);
  }
}

void Operator::apply(const std::vector<const double*>& inputs, const std::vector<double*>& outputs) const {
  Pass pass = pass_;
  for (const auto& [output, axis, input] : bindings_)
    pass.outputs[output].term(axis).input = inputs.at(input);
  for (std::size_t k = 0; k < components_.size(); ++k) pass.outputs[k].values = outputs.at(k);
  if (kind_ != Kind::advection) return run(device_, pass);
  AdvectionPass advection{pass.layout, mesh_.dims, pass.outputs[0], pass.outputs[1]};
  for (int axis = 0; axis < mesh_.dims; ++axis) advection.beta[axis] = inputs.at(1 + axis);
  run(device_, advection);
}

}  // namespace coldfield::stencil
